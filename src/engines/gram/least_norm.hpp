// The ladder's last rung: the rank, and the inverse that gives the solution of least norm.
#pragma once

#include <string>
#include <vector>

#include "engines/gram/problem.hpp"

namespace gramian::detail {

struct ScaledTriangle {
  // RᵀR is H with its columns divided by `lengths`. R need not be square, nor a triangle.
  Dense r;
  std::vector<double> lengths;
  // How far rounding, of the raw data or of ours, could have moved each column of R.
  std::vector<double> noise;
};

struct RankRevealed {
  // For the scaled columns.
  Dense root;
  double condition = 0;
  std::vector<Index> dependent_terms = {};
};

// A direction that the noise explains is null. If there are any, a warning names their terms.
RankRevealed reveal_rank(const LinearProblem& problem, const ScaledTriangle& scaled,
                         std::vector<std::string>& warnings);

}  // namespace gramian::detail
