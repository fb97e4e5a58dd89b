// The collective operations, such as sums and broadcasts. Every rank of a group must make the same calls in the same
// order. In a group of one, each call returns at once.
//
// Every operation begins with a short note from each rank to all. A rank that has failed sends its error as its next
// note, so the others throw it too, wherever they are waiting.
#pragma once

#include <functional>
#include <gramian/communicator.hpp>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include "ranks/collective/packet.hpp"

namespace gramian::detail {

class Group {
 public:
  Group() = default;
  // It borrows the communicator, which may be null.
  explicit Group(Communicator* communicator)
      : communicator_(communicator != nullptr && communicator->rank().count > 1 ? communicator : nullptr) {}

  [[nodiscard]] int rank() const { return is_alone() ? 0 : communicator_->rank().index; }
  [[nodiscard]] int size() const { return is_alone() ? 1 : communicator_->rank().count; }
  [[nodiscard]] bool is_alone() const { return communicator_ == nullptr; }
  [[nodiscard]] bool is_first() const { return rank() == 0; }

  // Runs work that makes calls on the group. If it throws on any rank, it throws on all: the lowest such rank's error.
  template <class Work>
  auto together(const Work& work) const {  // NOLINT(modernize-use-nodiscard): the work may return nothing
    if constexpr (std::is_void_v<decltype(work())>) {
      guard(work);
    } else {
      std::optional<decltype(work())> result;
      guard([&] { result.emplace(work()); });
      return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): guard() has thrown, if it is empty
    }
  }

  // Returns once every rank has come this far.
  void meet() const;

  // Every rank's value, by rank.
  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& own) const {
    return is_alone() ? std::vector<T>{own} : deliver<T>(packed(own), everyone);
  }
  // The same for the first rank only. The others get none.
  template <class T>
  [[nodiscard]] std::vector<T> collect(T own) const {
    std::vector<T> all;
    if (!is_alone()) all = deliver<T>(is_first() ? Bytes{} : packed(own), is_first() ? nobody : 0);
    if (is_first()) all.insert(all.begin(), std::move(own));
    return all;
  }
  // Every rank's list, end to end.
  template <Plain T>
  [[nodiscard]] std::vector<T> join(std::vector<T> own) const {
    if (is_alone()) return own;
    std::vector<T> all;
    exchange(std::as_bytes(std::span(own)), everyone, [&](Index bytes) {
      if (bytes % sizeof(T) != 0) out_of_step();
      all.resize(bytes / sizeof(T));
      return std::as_writable_bytes(std::span(all));
    });
    return all;
  }
  template <class T>
    requires(!Plain<T>)
  [[nodiscard]] std::vector<T> join(std::vector<T> own) const {
    reduce(own, [](std::vector<T>& all, std::vector<T>& later) { std::ranges::move(later, std::back_inserter(all)); });
    return own;
  }
  // Gives every rank the values of rank `from`.
  template <class... T>
  void broadcast(int from, T&... values) const {
    if (is_alone()) return;
    const Bytes bytes = receive(rank() == from ? packed(values...) : Bytes{}, rank() == from ? everyone : nobody);
    if (rank() != from) unpack_all(bytes, values...);
  }

  // For small values: each rank combines them all, in their order.
  template <class T, class Combine>
  [[nodiscard]] T fold(const T& own, const Combine& combine) const {
    if (is_alone()) return own;
    const std::vector<T> all = gather(own);
    return std::accumulate(all.begin() + 1, all.end(), T(all[0]), combine);
  }
  template <class T>
  [[nodiscard]] T sum(T own) const {
    return fold(own, std::plus{});
  }
  template <class T>
  [[nodiscard]] T least(T own) const {
    return fold(own, [](T a, T b) { return std::min(a, b); });
  }
  template <class T>
  [[nodiscard]] T greatest(T own) const {
    return fold(own, [](T a, T b) { return std::max(a, b); });
  }
  [[nodiscard]] bool any(bool own) const { return sum(own ? 1 : 0) > 0; }
  [[nodiscard]] bool all(bool own) const { return !any(!own); }
  // The lowest rank for which it holds, or size().
  [[nodiscard]] int first_with(bool own) const { return least(own ? rank() : size()); }
  // The sum over the ranks before this one.
  [[nodiscard]] Index before(Index own) const;

  // For large values: merge(value, later) runs up a binary tree, in a fixed order, and every rank gets the result.
  template <class T, class Merge>
  void reduce(T& value, const Merge& merge) const {
    for (int step = 1; step < size(); step *= 2) {
      const bool sends = rank() % (2 * step) == step;
      for (T& later : deliver<T>(sends ? packed(value) : Bytes{}, sends ? rank() - step : nobody)) merge(value, later);
    }
    broadcast(0, value);
  }
  // The same for a type that has its own merge(later).
  template <class T>
  [[nodiscard]] T merged(T own) const {
    reduce(own, std::mem_fn(&T::merge));
    return own;
  }
  // The same for lists of one length, where merge(item, later) joins a pair of items.
  template <Plain T, class Merge>
  void reduce_each(std::span<T> items, const Merge& merge) const {
    if (is_alone()) return;
    std::vector<T> all(items.begin(), items.end());
    reduce(all, [&](std::vector<T>& own, const std::vector<T>& later) {
      if (later.size() != own.size()) out_of_step();
      for (std::size_t k = 0; k < own.size(); ++k) merge(own[k], later[k]);
    });
    if (all.size() != items.size()) out_of_step();
    std::ranges::copy(all, items.begin());
  }
  template <PlainList List>
  void add_up(List&& items) const {  // NOLINT(cppcoreguidelines-missing-std-forward): it may be a span
    using T = std::ranges::range_value_t<List>;
    reduce_each(std::span<T>(items), [](T& item, const T& later) { item = item + later; });
  }

 private:
  static constexpr int everyone = -1;
  static constexpr int nobody = -2;
  struct Note;
  using Room = std::function<std::span<std::byte>(Index bytes)>;

  void guard(const std::function<void()>& work) const;
  [[nodiscard]] std::vector<Note> pass_notes(const Note& own) const;
  // With the failure of this rank, if it has one.
  [[noreturn]] void throw_first_failure(std::span<const Note> notes, std::exception_ptr own, const char* message) const;

  // Sends bytes to a rank, or to everyone. What is sent to this rank lands in room(), by rank.
  void exchange(std::span<const std::byte> own, int to, const Room& room) const;
  [[nodiscard]] Bytes receive(const Bytes& own, int to) const;
  // The values that are sent to this rank.
  template <class T>
  [[nodiscard]] std::vector<T> deliver(const Bytes& own, int to) const {
    const Bytes bytes = receive(own, to);
    std::vector<T> values;
    for (std::span<const std::byte> rest = bytes; !rest.empty();) unpack(rest, values.emplace_back());
    if (to == everyone && std::ssize(values) != size()) out_of_step();
    return values;
  }

  Communicator* communicator_ = nullptr;
};

}  // namespace gramian::detail
