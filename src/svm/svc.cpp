// The soft-margin classifier: a dual problem for each pair of classes, and the model read back from them.
#include <algorithm>
#include <cmath>
#include <gramian/svm.hpp>

#include "common/parallel.hpp"
#include "common/rows.hpp"
#include "data/statistics.hpp"
#include "support/text.hpp"
#include "svm/dual_solver.hpp"
#include "svm/svm_model.hpp"

namespace gramian {
namespace {

using detail::DualProblem;
using detail::ModelParts;
using detail::Stop;

// With βᵢ = yᵢαᵢ, the linear term is −y, and 0 ≤ α ≤ C.
DualProblem pair_problem(const std::vector<Index>& negatives, const std::vector<Index>& positives,
                         const std::vector<Index>& class_of, double cost) {
  DualProblem problem;
  problem.rows.resize(negatives.size() + positives.size());
  std::ranges::merge(negatives, positives, problem.rows.begin());
  for (const Index row : problem.rows) {
    const bool positive = class_of[row] == class_of[positives[0]];
    problem.linear.push_back(positive ? -1 : 1);
    problem.lower.push_back(positive ? 0 : -cost);
    problem.upper.push_back(positive ? cost : 0);
  }
  return problem;
}

// Gathers the solved pairs into a model and its summary.
class Results {
 public:
  Results(ModelParts& parts, SvmSummary& summary) : parts_(parts), summary_(summary) {}

  void add(const DualProblem& problem) {
    const double intercept = problem.intercept();
    parts_.intercepts.push_back(intercept);
    for (Index i = 0; i < problem.size(); ++i) {
      if (problem.beta[i] == 0) continue;
      parts_.dual.points.push_back(problem.rows[i]);
      parts_.dual.weights.push_back(problem.beta[i]);
    }
    parts_.dual.starts.push_back(std::ssize(parts_.dual.points));

    summary_.objective += problem.objective();
    summary_.iterations += problem.iterations;
    summary_.kkt_violation = std::max(summary_.kkt_violation, problem.violation);
    gap_ += problem.duality_gap(intercept);
    if (parts_.schema.classes.size() == 2 && problem.quadratic_term() > 0) {
      summary_.margin = 1 / std::sqrt(problem.quadratic_term());
    }
    if (problem.stop != Stop::converged && problem.violation >= worst_violation_) {
      std::tie(stop_, worst_violation_) = std::pair{problem.stop, problem.violation};
    }
  }

  void finish(const MatrixView& x, const detail::ResolvedKernel& kernel, double tol, int threads) {
    keep_support_vectors(x, threads);
    if (kernel.is_linear()) collapse(kernel.centre);
    summary_.support_vectors = std::ssize(parts_.support_rows);
    summary_.duality_gap = gap_ > 0 ? gap_ / std::abs(gap_ - summary_.objective) : 0;
    summary_.converged = stop_ == Stop::converged;
    if (!summary_.converged) summary_.warnings.push_back(detail::describe_stop(stop_, summary_.kkt_violation, tol));
  }

 private:
  // The expansion's points turn from training rows into rows of the support vectors.
  void keep_support_vectors(const MatrixView& x, int threads) {
    std::vector<Index> place(x.rows(), -1);
    for (const Index row : parts_.dual.points) place[row] = 0;
    for (Index row = 0; row < x.rows(); ++row) {
      if (place[row] < 0) continue;
      place[row] = std::ssize(parts_.support_rows);
      parts_.support_rows.push_back(row);
    }
    for (Index& point : parts_.dual.points) point = place[point];
    parts_.support_vectors.resize(parts_.support_rows.size() * x.columns());
    parallel_runs(threads, std::ssize(parts_.support_rows), rows_per_task(x.columns()), [&](Index first, Index count) {
      for (Index k = first; k < first + count; ++k) {
        double* vector = &parts_.support_vectors[k * x.columns()];
        for_each_in_row(x, parts_.support_rows[k], [=](Index c, double value) { vector[c] = value; });
      }
    });
  }

  // w = Σβ(x − centre), and the intercept moves from the centre to the origin.
  void collapse(const std::vector<double>& centre) {
    const Index features = std::ssize(centre);
    const backend::Expansion& dual = parts_.dual;
    parts_.coefficients.resize(dual.outputs() * features);
    for (Index o = 0; o < dual.outputs(); ++o) {
      double* w = &parts_.coefficients[o * features];
      for (Index k = dual.starts[o]; k < dual.starts[o + 1]; ++k) {
        const double* vector = &parts_.support_vectors[dual.points[k] * features];
        for (Index c = 0; c < features; ++c) w[c] += dual.weights[k] * (vector[c] - centre[c]);
      }
      for (Index c = 0; c < features; ++c) parts_.intercepts[o] -= w[c] * centre[c];
    }
  }

  ModelParts& parts_;
  SvmSummary& summary_;
  double gap_ = 0;
  Stop stop_ = Stop::converged;
  double worst_violation_ = 0;
};

void require_positive(std::string_view name, double value) {
  if (!(value > 0 && value < HUGE_VAL)) fail<OptionError>("{} must be a positive number; got {}", name, value);
}

}  // namespace

void Svc::check() const {
  detail::check_kernel(kernel);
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
  const detail::Stopwatch clock;
  detail::Runtime& runtime = detail::Runtime::of(context);
  options.check();
  detail::require_training_shape(x, y, "svc");

  ModelParts parts;
  parts.schema = detail::Schema::of(x, y);
  const std::vector<Index> class_of = parts.schema.find_classes(y, "svc");
  std::vector<std::vector<Index>> members(parts.schema.classes.size());
  for (Index row = 0; row < x.rows(); ++row) members[class_of[row]].push_back(row);
  std::vector<std::pair<Index, Index>> pairs;
  std::vector<Index> sizes;
  double kernel_values = 0;
  for (Index a = 0; a < std::ssize(members); ++a) {
    for (Index b = a + 1; b < std::ssize(members); ++b) {
      pairs.emplace_back(a, b);
      sizes.push_back(std::ssize(members[a]) + std::ssize(members[b]));
      kernel_values += std::pow(static_cast<double>(sizes.back()), 2) / 2;
    }
  }

  const backend::Watch watch = detail::watch_stage(control, "solving");
  auto kernel = detail::ResolvedKernel::of(options.kernel, x.values(), runtime.threads(), watch);
  const backend::KernelPlan plan = kernel.plan();
  const std::vector<double> norms = detail::point_norms(plan, x.values(), runtime.threads(), watch);
  backend::Backend& device = runtime.backend_for(2 * kernel_values * static_cast<double>(x.columns() + 16));

  SvmSummary summary;
  summary.kind = "svc";
  summary.device = device.name();
  summary.solver = "decomposition";
  summary.rows = x.rows();
  summary.features = x.columns();
  summary.warnings.assign(x.warnings().begin(), x.warnings().end());
  if (const Index classes = std::ssize(members); classes > 20 && 2 * classes > x.rows()) {
    summary.warnings.push_back(
        fmt::format("{} classes in {} rows; if the target is a quantity, use least-squares", classes, x.rows()));
  }
  if (!kernel.is_linear()) summary.gamma = kernel.gamma;

  Results results(parts, summary);
  detail::solve_duals(
      {device, plan, x.values(), norms, options.tol, options.max_seconds, clock, watch}, sizes,
      [&](Index k) { return pair_problem(members[pairs[k].first], members[pairs[k].second], class_of, options.cost); },
      [&](const DualProblem& problem) { results.add(problem); });
  results.finish(x.values(), kernel, options.tol, runtime.threads());
  Model model = detail::ModelBody::wrap(detail::make_svc_model(std::move(parts), std::move(kernel), options.tol));
  summary.seconds = clock.seconds();
  return {std::move(model), std::move(summary)};
}

}  // namespace gramian
