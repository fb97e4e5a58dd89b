// Support vector machines. docs/svm.md has the formulations. These options mean the same in each kind:
//
//   tol             the largest KKT violation allowed
//   basis, scale    the kernel compares the rows after these
//   max_seconds, max_iterations
//                   stop early, with a usable model and `converged` false; the second counts each problem's steps
//   start           an earlier model of the same rows and classes, from which decomposition goes on
#pragma once

#include <gramian/basis.hpp>
#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/summary.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gramian {

/// The interior point takes only the linear kernel. `automatic` chooses it there, unless the terms are very many.
enum class SvmSolver { automatic, decomposition, interior_point };

/// Multiplies the weight of each row by its class's. A class of weight 0 is left out of the model.
struct ClassWeights {
  /// N / (classes · the class's N), where a row counts as its weight.
  bool balanced = false;
  std::map<std::string, double> by_label = {};
};

/// The soft-margin classifier. With more than two classes it fits every pair, and they vote.
struct GRAMIAN_API Svc {
  Kernel kernel = Rbf{};
  /// C, the price of a unit of margin violation. A row's weight multiplies it.
  double cost = 1;
  ClassWeights class_weights = {};
  /// Calibrates by cross-validation. The model then gives probabilities, and predicts its likeliest class.
  bool probability = false;
  double tol = 1e-3;
  Basis basis = {};
  Scale scale = Scale::none;
  SvmSolver solver = SvmSolver::automatic;
  std::optional<double> max_seconds = {};
  std::optional<Index> max_iterations = {};
  std::optional<Model> start = {};

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

/// The same, where ν bounds the share of margin errors from above, and that of support vectors from below.
struct GRAMIAN_API NuSvc {
  Kernel kernel = Rbf{};
  double nu = 0.5;
  ClassWeights class_weights = {};
  bool probability = false;
  double tol = 1e-3;
  Basis basis = {};
  Scale scale = Scale::none;
  SvmSolver solver = SvmSolver::automatic;
  std::optional<double> max_seconds = {};
  std::optional<Index> max_iterations = {};
  std::optional<Model> start = {};

  void check() const;
};

/// The widest band between the classes, with no row inside it. Where their convex hulls meet, fit() throws an Error.
struct GRAMIAN_API HardMargin {
  Kernel kernel = Linear{};
  double tol = 1e-3;
  Basis basis = {};
  Scale scale = Scale::none;
  SvmSolver solver = SvmSolver::automatic;
  std::optional<double> max_seconds = {};
  std::optional<Index> max_iterations = {};
  std::optional<Model> start = {};

  void check() const;
};

/// Regression in which errors up to ε cost nothing.
struct GRAMIAN_API Svr {
  Kernel kernel = Rbf{};
  double cost = 1;
  double epsilon = 0.1;
  double tol = 1e-3;
  Basis basis = {};
  Scale scale = Scale::none;
  SvmSolver solver = SvmSolver::automatic;
  std::optional<double> max_seconds = {};
  std::optional<Index> max_iterations = {};
  std::optional<Model> start = {};

  void check() const;
};

/// The same, with the ε that leaves a share ν of the rows outside the tube.
struct GRAMIAN_API NuSvr {
  Kernel kernel = Rbf{};
  double cost = 1;
  double nu = 0.5;
  double tol = 1e-3;
  Basis basis = {};
  Scale scale = Scale::none;
  SvmSolver solver = SvmSolver::automatic;
  std::optional<double> max_seconds = {};
  std::optional<Index> max_iterations = {};
  std::optional<Model> start = {};

  void check() const;
};

/// A region that holds all but a share ν of the rows. Its classes are -1, outside, and 1.
struct GRAMIAN_API OneClass {
  Kernel kernel = Rbf{};
  double nu = 0.5;
  double tol = 1e-3;
  Basis basis = {};
  Scale scale = Scale::none;
  SvmSolver solver = SvmSolver::automatic;
  std::optional<double> max_seconds = {};
  std::optional<Index> max_iterations = {};
  std::optional<Model> start = {};

  void check() const;
};

/// How the problem behind one output was solved.
struct DualSummary {
  /// The minimised dual.
  double objective = 0;
  Index support_vectors = 0;
  /// Those whose coefficient is at its bound.
  Index bounded_vectors = 0;
  /// Recomputed in float64.
  double kkt_violation = 0;
  /// Two-variable steps, or the interior point's.
  Index iterations = 0;
  /// 1 / ‖w‖, for a pair of classes and ‖w‖² > 0.
  std::optional<double> margin;
  /// What ν came to: the C at which Svc, or the ε at which Svr, has the same answer.
  std::optional<double> cost;
  std::optional<double> epsilon;
};

/// With several problems, the fields of DualSummary here are their sums, but for the largest violation and the distinct
/// support vectors, and the optional ones are empty.
struct GRAMIAN_API SvmSummary : Summary, DualSummary {
  /// One for each output.
  std::vector<DualSummary> problems;
  /// (primal − dual) / primal
  double duality_gap = 0;
  /// γ as a number, for the kernels that have one.
  std::optional<double> gamma;
  /// For a linear hard margin between two classes: the ends of the shortest segment between their hulls, in the
  /// model's terms.
  std::vector<std::vector<double>> closest_points;

  /// One line.
  [[nodiscard]] std::string brief() const;
};

GRAMIAN_API Fit<SvmSummary> fit(Context& context, const Svc& options, const Features& x, const Targets& y,
                                const Control& control = {});
GRAMIAN_API Fit<SvmSummary> fit(Context& context, const NuSvc& options, const Features& x, const Targets& y,
                                const Control& control = {});
GRAMIAN_API Fit<SvmSummary> fit(Context& context, const HardMargin& options, const Features& x, const Targets& y,
                                const Control& control = {});
GRAMIAN_API Fit<SvmSummary> fit(Context& context, const Svr& options, const Features& x, const Targets& y,
                                const Control& control = {});
GRAMIAN_API Fit<SvmSummary> fit(Context& context, const NuSvr& options, const Features& x, const Targets& y,
                                const Control& control = {});
/// Of `y` it uses only the weights: Targets().with_weights(weights).
GRAMIAN_API Fit<SvmSummary> fit(Context& context, const OneClass& options, const Features& x, const Targets& y = {},
                                const Control& control = {});

}  // namespace gramian
