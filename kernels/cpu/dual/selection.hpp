#pragma once

#include <cstdint>
#include <vector>

#include "backend/backend.hpp"

namespace gramian::backend::cpu {

// Chooses working sets by the rule in common/smo.hpp. It only keeps work space from one round to the next.
class Selector {
 public:
  // Turns `positions` from the last working set into the next, which is empty if the problem has met its goal.
  // The report has the violation and the count of shrinkable variables.
  RoundReport select(const Variables& problem, const Sides& ends, Index capacity, std::vector<Index>& positions);

 private:
  void take(const Variables& problem, const Sides& ends, int pick, Index quota, std::vector<Index>& positions);

  std::vector<Index> kept_;
  // A flag for each variable. All are 0 between calls.
  std::vector<std::uint8_t> member_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace gramian::backend::cpu
