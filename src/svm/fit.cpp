// Fitting an SVM: its problems, the folds that calibrate them, and the model and the summary that they add up to.
#include "svm/fit.hpp"

#include <algorithm>
#include <cmath>

#include "basis/specification.hpp"
#include "engines/dual/checkpoint.hpp"
#include "engines/dual/dealing.hpp"
#include "engines/dual/dual_solver.hpp"
#include "kernel_model/machine.hpp"
#include "support/text.hpp"
#include "svm/calibration.hpp"
#include "svm/hulls.hpp"
#include "training/folds.hpp"

namespace gramian::detail {
namespace {

constexpr Index calibration_folds = 5;

// A step of the interior point costs rows · terms², and it takes some thirty, however the data are scaled.
KernelRows::Use choose_use(const Training& training, const SvmOptions& settings, const Outputs& outputs) {
  const double terms = count_terms(settings.basis, training.schema);
  double rows = 0;
  double squares = 0;
  for (Index o = 0; o < outputs.count(); ++o) {
    rows += static_cast<double>(outputs.rows_of(o));
    squares += std::pow(outputs.rows_of(o), 2);
  }
  const bool repays = terms <= 128 || (terms <= 5000 && 2 * terms <= squares / rows);
  const bool streams =
      settings.solver == SvmSolver::interior_point ||
      (settings.solver == SvmSolver::automatic && std::holds_alternative<Linear>(settings.kernel) && repays);
  return {settings.kind == Kind::one_class ? ResolvedKernel::Weights::any : ResolvedKernel::Weights::sum_to_zero,
          (settings.probability ? 4 : 1) * (streams ? 30 * rows * terms : squares), streams};
}

RowCoefficients coefficients_of(const Model& model, Index output) {
  const auto [vectors, values] = model.dual(output);
  RowCoefficients earlier{{}, {values.begin(), values.end()}};
  for (const Index vector : vectors) earlier.rows.push_back(model.support_rows()[vector]);
  return earlier;
}

class Fitter {
 public:
  Fitter(Training& training, const SvmOptions& settings) : settings_(settings), set_up_(training, settings) {
    if (settings.start && settings.start->outputs() != outputs_.count()) {
      fail("{}: the model to start from has {}, and this fit has {}", training.kind,
           counted(settings.start->outputs(), "output"), outputs_.count());
    }
    if (settings.probability)
      fold_of_ = deal_folds(outputs_.members(), training.split.total(), calibration_folds, training.runtime.seed());
  }

  Fit<SvmSummary> fit() && {
    ProblemList list{{},
                     [&](Index k) { return pose(jobs_[k]); },
                     [&](Index /*k*/, const DualProblem& problem) { return formulation_.read(problem); },
                     [&](Index k, const Solution& solution) { take(jobs_[k], solution); }};
    for (Index output = 0; output < outputs_.count(); ++output) {
      for (Index fold = has_folds(output) ? 0 : whole; fold <= whole; ++fold) {
        jobs_.push_back({output, fold});
        list.sizes.push_back(formulation_.variables(outputs_.rows_of(output)));
      }
    }
    const Training& training = set_up_.training;
    solve(list);
    if (settings_.kind == Kind::hard_margin && outputs_.count() == 1 &&
        std::holds_alternative<Linear>(settings_.kernel)) {
      summary_.closest_points = closest_points(training, set_up_.rows, is_plain(settings_.basis), learnt_.dual);
    }
    Model model = make_kernel_model(training, set_up_.rows, std::move(learnt_), settings_.tol);
    finish_summary(model);
    return {std::move(model), std::move(summary_)};
  }

 private:
  // An output's folds come before its whole problem.
  static constexpr Index whole = calibration_folds;
  struct Job {
    Index output;
    Index fold;
  };

  // A class with fewer rows than folds is calibrated on the fit itself.
  [[nodiscard]] bool has_folds(Index output) const {
    const auto [a, b] = outputs_.classes_of(output);
    return settings_.probability &&
           std::min(std::ssize(outputs_.members()[a]), std::ssize(outputs_.members()[b])) >= calibration_folds;
  }

  void solve(const ProblemList& list) {
    const Training& training = set_up_.training;
    std::optional<SolverCheckpoint> checkpoint;
    if (training.control.checkpoint) {
      checkpoint.emplace(*training.control.checkpoint, training, settings_);
    } else {
      set_up_.deal_if_faster(settings_.probability ? calibration_folds + 1 : 1);
    }
    DualSetting setting = set_up_.dual_setting(settings_);
    setting.checkpoint = checkpoint ? &*checkpoint : nullptr;
    HeldPoints held;
    solve_duals(setting, set_up_.rows, list, held);
  }

  [[nodiscard]] DualProblem pose(Job job) const {
    const auto is_held_out = [&](Index row) { return job.fold != whole && fold_of_[row] == job.fold; };
    Examples examples = outputs_.examples(job.output);
    std::vector<Index> held_out;
    std::ranges::copy_if(examples.rows, std::back_inserter(held_out), is_held_out);
    if (job.fold != whole) examples.leave_out(fold_of_, job.fold);
    DualProblem problem = formulation_.pose(examples);
    problem.held_out = std::move(held_out);
    if (settings_.start) formulation_.start_from(coefficients_of(*settings_.start, job.output), problem);
    return problem;
  }

  void take(Job job, const Solution& solution) {
    if (solution.stop != Stop::converged && solution.summary.kkt_violation >= worst_violation_) {
      std::tie(stop_, worst_violation_) = std::pair{solution.stop, solution.summary.kkt_violation};
    }
    if (job.fold != whole) {
      unseen_.resize(fold_of_.size());
      for (auto f = solution.held_out.begin(); const Index row : outputs_.examples(job.output).rows) {
        if (fold_of_[row] == job.fold) unseen_[row] = *f++;
      }
      return;
    }
    set_up_.require_separation(settings_, job.output, solution);
    learnt_.add(solution.dual.rows, solution.dual.values, solution.intercept, solution.plane);
    if (settings_.probability) add_calibration(job.output, solution);
    summary_.problems.push_back(solution.summary);
    gap_ += solution.gap;
  }

  // On little data the folds can come out reversed, since leaving a row out tips the balance against its class.
  void add_calibration(Index output, const Solution& solution) {
    Examples examples = outputs_.examples(output);
    std::ranges::transform(examples.rows, examples.weights.begin(), [&](Index row) { return outputs_.weight(row); });
    Calibration found;
    if (has_folds(output)) {
      std::vector<double> f(examples.rows.size());
      std::ranges::transform(examples.rows, f.begin(), [&](Index row) { return unseen_[row]; });
      found = calibrate(f, examples.y, examples.weights);
    } else {
      found = calibrate(solution.fitted, examples.y, examples.weights);
    }
    if (found.slope < 0) found = calibrate(std::vector(examples.y.size(), 0.0), examples.y, examples.weights);
    learnt_.sigmoids.insert(learnt_.sigmoids.end(), {found.slope, found.offset});
  }

  void finish_summary(const Model& model) {
    Training& training = set_up_.training;
    if (summary_.problems.size() == 1) static_cast<DualSummary&>(summary_) = summary_.problems[0];
    double most_cost = 0;
    for (const DualSummary& problem : summary_.problems) {
      most_cost = std::max(most_cost, problem.cost.value_or(0));
      if (summary_.problems.size() == 1) break;
      summary_.objective += problem.objective;
      summary_.bounded_vectors += problem.bounded_vectors;
      summary_.iterations += problem.iterations;
      summary_.kkt_violation = std::max(summary_.kkt_violation, problem.kkt_violation);
    }
    if (set_up_.rows.has_gamma()) summary_.gamma = set_up_.rows.kernel.gamma;
    summary_.support_vectors = std::ssize(model.support_rows());
    summary_.duality_gap = std::isinf(gap_) ? 1 : gap_ > 0 ? gap_ / std::abs(gap_ - summary_.objective) : 0;
    summary_.converged = stop_ == Stop::converged;
    if (!summary_.converged) training.warnings.push_back(describe_stop(stop_, worst_violation_, settings_.tol));
    if (most_cost * settings_.tol > 0.5) {
      training.warnings.push_back(
          fmt::format("at nu {:g} the margin is within tol of 0, so the answer means little; raise nu, or lower tol",
                      settings_.nu));
    }
    training.describe(summary_, set_up_.rows.device, set_up_.rows.streams ? "interior-point" : "decomposition");
  }

  const SvmOptions& settings_;
  SvmSetUp set_up_;
  const Outputs& outputs_ = set_up_.outputs;
  const Formulation formulation_{settings_, set_up_.rows.kernel.gain};
  std::vector<Job> jobs_;
  std::vector<Index> fold_of_;
  // For each row of the output in hand, f by the fold that left it out.
  std::vector<double> unseen_;

  Learnt learnt_;
  SvmSummary summary_;
  double gap_ = 0;
  Stop stop_ = Stop::converged;
  double worst_violation_ = 0;
};

[[noreturn]] void refuse_margin(const std::string& cause) {
  fail("hard-margin: {}, so no margin separates them; fit svc, which allows errors", cause);
}

}  // namespace

SvmSetUp::SvmSetUp(Training& data, const SvmOptions& settings)
    : training(data),
      outputs(data, settings),
      rows(data, settings.basis, settings.scale, settings.kernel, choose_use(data, settings, outputs)) {
  if (settings.kind != Kind::hard_margin) return;
  if (const auto twins = find_twins(training, outputs.members())) {
    refuse_margin(
        fmt::format("rows {} and {} are equal, and of different classes", twins->first + 1, twins->second + 1));
  }
}

DualSetting SvmSetUp::dual_setting(const SvmOptions& settings) const {
  return {training.runtime, settings.tol,          settings.max_seconds,         settings.max_iterations,
          training.clock,   training.control.stop, training.control.on_progress, rows.split.group};
}

void SvmSetUp::deal_if_faster(Index repeats) {
  if (rows.split.group.is_alone()) return;
  std::vector<Index> sizes;
  for (Index o = 0; o < outputs.count(); ++o) sizes.insert(sizes.end(), repeats, outputs.rows_of(o));
  if (should_deal(rows, sizes)) rows.replicate();
}

void SvmSetUp::require_separation(const SvmOptions& settings, Index output, const Solution& solution) const {
  if (settings.kind != Kind::hard_margin) return;
  if (solution.stop != Stop::hulls_meet && (is_cut_short(solution.stop) || solution.summary.kkt_violation < 1)) return;
  refuse_margin(fmt::format("the convex hulls of {} overlap or touch, to within {:g} of the data's radius",
                            outputs.name(output), least_separation));
}

Fit<SvmSummary> fit_svm(Context& context, const SvmOptions& settings, const Features& x, const Targets& y,
                        const Control& control) {
  return on_every_rank(context, [&] {
    settings.check();
    Training training(context, name_of(settings.kind), x, y, control,
                      settings.kind == Kind::one_class ? Training::Needs::rows : Training::Needs::targets);
    return Fitter(training, settings).fit();
  });
}

}  // namespace gramian::detail
