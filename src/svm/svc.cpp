// The soft-margin classifier: a dual problem for each pair of classes, and the model read back from them.
#include <algorithm>
#include <cmath>
#include <gramian/svm.hpp>

#include "basis/specification.hpp"
#include "support/text.hpp"
#include "svm/dual_solver.hpp"
#include "svm/kernel_model.hpp"
#include "svm/rounding.hpp"

namespace gramian {
namespace {

using detail::DualProblem;
using detail::Stop;

class Pairs {
 public:
  explicit Pairs(detail::Training& training)
      : class_of_(training.find_classes()),
        weights_(training.host_weights()),
        members_(training.schema.classes.size()) {
    for (Index row = 0; row < std::ssize(weights_); ++row) {
      if (weights_[row] > 0) members_[class_of_[row]].push_back(row);
    }
    for (Index a = 0; a < std::ssize(members_); ++a) {
      for (Index b = a + 1; b < std::ssize(members_); ++b) {
        classes_.emplace_back(a, b);
        sizes_.push_back(std::ssize(members_[a]) + std::ssize(members_[b]));
        kernel_values_ += std::pow(static_cast<double>(sizes_.back()), 2) / 2;
      }
    }
  }

  [[nodiscard]] std::span<const Index> sizes() const { return sizes_; }
  [[nodiscard]] double kernel_values() const { return kernel_values_; }
  [[nodiscard]] bool is_present(Index row) const { return weights_[row] > 0; }

  // With βᵢ = yᵢαᵢ, the linear term is −y, and 0 ≤ αᵢ ≤ C · weightᵢ.
  [[nodiscard]] DualProblem problem(Index pair, double cost) const {
    const auto [negative, positive] = classes_[pair];
    DualProblem problem;
    problem.rows.resize(sizes_[pair]);
    std::ranges::merge(members_[negative], members_[positive], problem.rows.begin());
    for (const Index row : problem.rows) {
      const double sign = class_of_[row] == positive ? 1 : -1;
      problem.linear.push_back(-sign);
      problem.lower.push_back(std::min(sign * cost * weights_[row], 0.0));
      problem.upper.push_back(std::max(sign * cost * weights_[row], 0.0));
    }
    return problem;
  }

 private:
  std::vector<Index> class_of_;
  std::vector<double> weights_;
  std::vector<std::vector<Index>> members_;
  std::vector<std::pair<Index, Index>> classes_;
  std::vector<Index> sizes_;
  double kernel_values_ = 0;
};

// Gathers the solved pairs. They were solved without the kernel's gain and at `gain` times the cost, which has the
// same gradient, and `gain` times the β.
struct Results {
  double gain;
  backend::Expansion dual = {};
  std::vector<double> intercepts = {};
  SvmSummary summary = {};
  double gap = 0;
  Stop stop = Stop::converged;
  double worst_violation = 0;

  void add(const DualProblem& problem) {
    intercepts.push_back(problem.intercept());
    for (Index i = 0; i < problem.size(); ++i) {
      if (problem.beta[i] == 0) continue;
      dual.points.push_back(problem.rows[i]);
      dual.weights.push_back(problem.beta[i] / gain);
    }
    dual.starts.push_back(std::ssize(dual.points));

    summary.objective += problem.objective() / gain;
    summary.iterations += problem.iterations;
    summary.kkt_violation = std::max(summary.kkt_violation, problem.violation);
    gap += problem.duality_gap(intercepts.back()) / gain;
    summary.margin.reset();
    if (intercepts.size() == 1 && problem.quadratic_term() > 0)
      summary.margin = std::sqrt(gain / problem.quadratic_term());
    if (problem.stop != Stop::converged && problem.violation >= worst_violation) {
      std::tie(stop, worst_violation) = std::pair{problem.stop, problem.violation};
    }
  }
};

}  // namespace

void Svc::check() const {
  detail::check_kernel(kernel);
  detail::check_basis(basis);
  require_positive("cost", cost);
  require_positive("tol", tol);
  if (max_seconds) require_positive("max-seconds", *max_seconds);
}

std::string SvmSummary::brief() const {
  return fmt::format("{} on {}: {}, KKT violation {:.3g}, {}, {:.3g} s", kind, device,
                     converged ? "converged" : "not converged", kkt_violation,
                     counted(support_vectors, "support vector"), seconds);
}

Fit<SvmSummary> fit(Context& context, const Svc& options, const Features& x, const Targets& y, const Control& control) {
  options.check();
  detail::Training training(context, "svc", x, y, control);
  const Pairs pairs(training);
  const detail::KernelRows rows(training, options.basis, options.scale, options.kernel,
                                detail::ResolvedKernel::Weights::sum_to_zero, pairs.kernel_values());
  const backend::KernelPlan plan = rows.kernel.plan();
  std::vector norms = detail::point_norms(training.runtime.holder(rows.x.on_device), plan, rows.x, training.quiet());
  for (Index row = 0; row < x.rows(); ++row) norms[row] = pairs.is_present(row) ? norms[row] : 0;

  Results results{rows.kernel.gain};
  detail::solve_duals(
      {rows.device, plan, rows.x, norms, options.tol, options.max_seconds, training.clock,
       detail::watch_stage(control, "solving")},
      pairs.sizes(), [&](Index pair) { return pairs.problem(pair, options.cost * results.gain); },
      [&](const DualProblem& problem) { results.add(problem); });
  Model model = make_kernel_model(training, rows, std::move(results.dual), std::move(results.intercepts), options.tol);

  SvmSummary& summary = results.summary;
  if (!rows.kernel.is_linear()) summary.gamma = rows.kernel.gamma;
  summary.support_vectors = std::ssize(model.support_rows());
  summary.duality_gap = results.gap > 0 ? results.gap / std::abs(results.gap - summary.objective) : 0;
  summary.converged = results.stop == Stop::converged;
  if (!summary.converged)
    training.warnings.push_back(detail::describe_stop(results.stop, summary.kkt_violation, options.tol));
  training.describe(summary, rows.device, "decomposition");
  return {std::move(model), std::move(summary)};
}

}  // namespace gramian
