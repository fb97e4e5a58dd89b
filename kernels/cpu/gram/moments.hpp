#pragma once

#include <map>
#include <optional>
#include <vector>

#include "common/plans.hpp"
#include "cpu/gram/design_chunk.hpp"

namespace gramian::backend::cpu {

// The Gram matrix of a full polynomial holds few distinct numbers: the 41,041 entries of a cubic in 10 variables are
// 8,008 moments. A moment is its first D factors, the head, times the rest, which start no earlier than the head ends.
// So the heads that end in one variable, times the terms that start from it, give each moment once.
class Moments {
 public:
  // Nothing, unless the terms are every monomial up to some degree, and the rows repay the bookkeeping.
  static std::optional<Moments> of(const Design& design);

  // The terms again, the latest first factor first, and then the heads, by their last factor.
  [[nodiscard]] const BasisPlan& plan() const { return plan_; }
  // The sums have a row for each term and each target, and a column for each head, then the constant and each target.
  [[nodiscard]] Dense zeros(Index targets) const { return {terms_ + targets, plan_.terms() - terms_ + 1 + targets}; }
  void add(const DesignChunk& chunk, Dense& sums) const;
  void write_gram(const Design& design, const Dense& sums, double* out) const;

 private:
  struct Block {
    Index first_head;
    Index heads;
    Index tails;
  };

  BasisPlan plan_;
  Index terms_ = 0;
  Index degree_ = 0;
  std::vector<Block> blocks_;
  std::map<std::vector<Index>, Index> tails_;
  std::map<std::vector<Index>, Index> heads_;
};

}  // namespace gramian::backend::cpu
