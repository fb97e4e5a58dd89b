// Loops over vectors that have a number for each coefficient, of which there can be millions.
#pragma once

#include <array>
#include <vector>

#include "common/parallel.hpp"

namespace gramian::detail {

class VectorLoops {
 public:
  explicit VectorLoops(int threads) : threads_(threads) {}

  // Calls body(e) for e from `first` up to `end`.
  template <class Body>
  void each(Index first, Index end, const Body& body) const {
    parallel_runs(threads_, end - first, grain, [&](Index from, Index count) {
      for (Index e = first + from; e < first + from + count; ++e) body(e);
    });
  }

  // The sums of the arrays that body(e) returns. They do not depend on the threads, so every rank gets the same.
  template <class Body>
  [[nodiscard]] auto sums(Index first, Index end, const Body& body) const {
    using Sums = decltype(body(first));
    const auto add = [](Sums& total, const Sums& more) {
      for (std::size_t k = 0; k < total.size(); ++k) total[k] += more[k];
    };
    std::vector<Sums> parts(ceil_div(end - first, grain));
    parallel_runs(threads_, end - first, grain, [&](Index from, Index count) {
      Sums part{};
      for (Index e = first + from; e < first + from + count; ++e) add(part, body(e));
      parts[from / grain] = part;
    });
    Sums total{};
    for (const Sums& part : parts) add(total, part);
    return total;
  }

  template <class Body>
  [[nodiscard]] double sum(Index first, Index end, const Body& body) const {
    return sums(first, end, [&](Index e) { return std::array{body(e)}; })[0];
  }

  [[nodiscard]] int threads() const { return threads_; }

 private:
  static constexpr Index grain = Index{1} << 15;
  int threads_;
};

}  // namespace gramian::detail
