// A change of γ is the same as a change of the rows' scale. So copies of the rows, one for each γ, let problems of
// different γ share one kernel, and so one batch. That keeps a GPU busy in a search whose problems are small.
#pragma once

#include <vector>

#include "tune/scoring.hpp"

namespace gramian::detail {

// Whether a search of SVMs with these options and so many values of γ is best made on such copies.
bool suits_gamma_copies(const Scoring& scoring, const ModelOptions& options, Index gammas);

// The distinct values of γ among the candidates, in their order. A rule, such as "scale", is not counted.
std::vector<double> gammas_of(Candidates candidates);

// Copy k, under `kernel` with the first γ, is the rows under γ number k. The copies lie end to end.
Data make_gamma_copies(const Scoring& scoring, const Kernel& kernel, std::span<const double> gammas);

}  // namespace gramian::detail
