// The ways of scoring candidates. Each gets some that can share its work.
#pragma once

#include "tune/folds.hpp"
#include "tune/grid.hpp"

namespace gramian::detail {

struct Scoring {
  Context& context;
  const Features& x;
  const Targets& y;
  const Folds& folds;
  // It has the caller's stop token, and passes on that the work is alive.
  Control control;
  // Hears of each fold that is done. A fit that stopped short says why.
  std::function<void(Candidate& candidate, Index fold, const Answers& answers, std::string_view trouble)> record;
};

using Candidates = std::span<Candidate* const>;

// By a whole fit, for any kind.
void score_alone(const Scoring& scoring, Candidate& candidate, Index fold);
// SVMs that differ only in cost, ν and ε.
void score_machines(const Scoring& scoring, Candidates candidates);
// Least squares that differ only in their ridge.
void score_ridge_path(const Scoring& scoring, Candidates candidates);

}  // namespace gramian::detail
