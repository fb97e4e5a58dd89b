// What a fit reports.
#pragma once

#include <gramian/model.hpp>
#include <gramian/views.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace gramian {

/// Why a solver stopped. The first two mean that the fit converged. The list may grow, with other tests of convergence
/// too, so ask Summary::converged whether a fit succeeded.
enum class StopReason {
  /// A direct method ran to its end.
  solved,
  /// An iterative method came within `tol`, or within `gap` where that was given.
  tolerance,
  /// The time limit was reached.
  max_seconds,
  /// The limit on steps was reached.
  max_iterations,
  /// The steps no longer made progress.
  stalled,
  /// Rounding errors are larger than the tolerance asked for.
  rounding,
  /// The classes are separable, so logistic regression has no finite answer.
  separable
};

/// What the iterative engine reports. With several targets or pairs of classes, it covers them all.
struct IterativeSummary {
  /// The minimised sum, with its penalties. For an SVM it is the dual's, as in SvmSummary.
  double objective = 0;
  /// A bound on how far the objective is from the optimum, as a share of it. With no penalty there is no such bound,
  /// and this is the relative size of the gradient.
  double duality_gap = 0;
  /// The number of passes over the rows.
  Index iterations = 0;
  /// The number of coefficients that are not 0. Intercepts do not count.
  Index nonzeros = 0;
};

/// What every fit reports. The summary of each kind adds to it.
struct Summary {
  /// The kind of model, as Model::kind() names it.
  std::string kind;
  /// The device that did the work, as Context::device() names it.
  std::string device;
  /// The method that found the answer, such as "cholesky" or "decomposition".
  std::string solver;
  /// The number of training rows of positive weight.
  Index rows = 0;
  /// The number of input columns, before the basis.
  Index features = 0;
  /// If false, the model is usable but short of its tolerance, and `warnings` says why.
  bool converged = false;
  /// What the caller should know about the data or the answer, in sentences.
  std::vector<std::string> warnings;
  /// The time taken, from data in host memory to a model in host memory.
  double seconds = 0;
  /// The seconds of each phase of the fit, in order. The phases' names may change between releases.
  std::vector<std::pair<std::string, double>> phases = {};
  /// Why the solver stopped. Where several problems were solved, it is the reason of the one that ended worst.
  StopReason stop_reason = StopReason::solved;
  /// It is empty unless the iterative engine solved the problem.
  std::optional<IterativeSummary> iterative = {};
};

/// What fit() returns.
template <class KindSummary>
struct Fit {
  /// The fitted model, ready to predict or to save.
  Model model;
  /// How the fit went.
  KindSummary summary;
};

}  // namespace gramian
