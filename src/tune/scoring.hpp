// The ways of scoring candidates. Each function is given candidates that can share some of their work.
#pragma once

#include "tune/folds.hpp"
#include "tune/grid.hpp"

namespace gramian::detail {

struct Scoring {
  Context& context;
  const Features& x;
  const Targets& y;
  const Folds& folds;
  // For the fits. It has the caller's stop token, and turns their progress into that of the search.
  Control control;
  // Called for each fold that is done. `trouble` says why a fit stopped short, and is empty if it converged.
  std::function<void(Candidate& candidate, Index fold, const Answers& answers, std::string_view trouble)> record;
};

using Candidates = std::span<Candidate* const>;

// By a whole fit, for any kind.
void score_alone(const Scoring& scoring, Candidate& candidate, Index fold);
// The same with `options` in place of the candidate's. It returns the fold's model.
Model score_fit(const Scoring& scoring, Candidate& candidate, Index fold, const ModelOptions& options);
// Whether SVMs that differ in γ too are best scored together, in a search with so many values of it.
bool batches_gammas(const Scoring& scoring, const ModelOptions& options, Index gammas);
// SVMs that differ only in cost, ν and ε and, if that holds, in γ.
void score_machines(const Scoring& scoring, Candidates candidates);
// Least squares that differ only in their ridge.
void score_ridge_path(const Scoring& scoring, Candidates candidates);

// Sets the `path_option` of each candidate that the iterative engine fits.
void find_paths(Training& training, std::span<Candidate> grid);
// Candidates that differ only in that option.
void score_warm_path(const Scoring& scoring, Candidates candidates);

}  // namespace gramian::detail
