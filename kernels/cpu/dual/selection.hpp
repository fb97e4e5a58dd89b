#pragma once

#include <cstdint>
#include <vector>

#include "backend/backend.hpp"

namespace gramian::backend::cpu {

// One problem's working set, from round to round, by the rule in common/smo.hpp.
class WorkingSet {
 public:
  // Fills in the report's violation and idle count. A problem that has met its goal gets an empty set.
  RoundReport select(const Variables& problem, const Sides& ends, Index capacity);
  // Takes these for the last set.
  void assign(std::span<const Index> positions);
  [[nodiscard]] const std::vector<Index>& positions() const { return positions_; }

 private:
  void take(const Variables& problem, const Sides& ends, int pick, Index quota);

  std::vector<Index> positions_;
  std::vector<Index> kept_;
  std::vector<std::uint8_t> member_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace gramian::backend::cpu
