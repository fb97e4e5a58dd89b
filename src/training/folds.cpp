#include "training/folds.hpp"

#include <random>

namespace gramian::detail {

// The shuffle is written out, because std::shuffle would give other folds under another standard library.
std::vector<Index> deal_folds(std::vector<std::vector<Index>> strata, Index rows, Index folds, std::uint64_t seed) {
  std::mt19937_64 generator(seed);
  std::vector fold_of(rows, no_fold);
  Index dealt = 0;
  for (std::vector<Index>& left : strata) {
    for (; !left.empty(); left.pop_back()) {
      std::swap(left[generator() % left.size()], left.back());
      fold_of[left.back()] = dealt++ % folds;
    }
  }
  return fold_of;
}

}  // namespace gramian::detail
