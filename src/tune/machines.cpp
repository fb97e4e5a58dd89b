// Folds, pairs of classes and values of ν and ε are one batch, which then moves along the costs, starting warm.
#include <algorithm>
#include <map>

#include "basis/specification.hpp"
#include "engines/dual/dual_solver.hpp"
#include "svm/fit.hpp"
#include "tune/scoring.hpp"

namespace gramian::detail {
namespace {

SvmOptions machine_settings(const ModelOptions& options) {
  SvmOptions settings = svm_options(options);
  settings.probability = false;
  settings.start.reset();
  return settings;
}

// A solution at a lower cost.
struct Earlier {
  double cost = 0;
  std::vector<double> beta;
  std::vector<double> gradient;
  double travel = 0;
  // βᵀKβ and pᵀβ
  double quadratic = 0;
  double linear = 0;

  // It is feasible as it is, or grown with the cost. Either way the gradient follows with no kernel value.
  void start(double new_cost, DualProblem& problem) const {
    const double ratio = new_cost / cost;
    const bool grows = problem.is_split() || ((ratio + 1) * quadratic / 2) + linear < 0;
    const double scale = grows ? ratio : 1;
    problem.gradient.resize(problem.size());
    for (Index i = 0; i < problem.size(); ++i) {
      const double bound = problem.lower[i] + problem.upper[i];
      problem.beta[i] = std::abs(scale * beta[i]) > (1 - 1e-12) * std::abs(bound) ? bound : scale * beta[i];
      problem.gradient[i] = (scale * (gradient[i] - problem.linear[i])) + problem.linear[i];
    }
    problem.travel = scale * scale * travel;
  }
};

class Batch {
 public:
  Batch(const Scoring& scoring, const SvmSetUp& set_up, std::vector<Index> folds)
      : scoring_(scoring), set_up_(set_up), folds_(std::move(folds)) {}

  // With `warm`, candidate k goes on from candidate k of the call before.
  void solve(Candidates candidates, bool warm) {
    std::vector<SvmOptions> settings;
    ProblemList list;
    for (const Candidate* candidate : candidates) {
      settings.push_back(machine_settings(candidate->options));
      for (Index k = 0; k < std::ssize(folds_) * outputs_; ++k)
        list.sizes.push_back(formulation(settings.back()).variables(set_up_.outputs.rows_of(k % outputs_)));
    }
    const Index each = std::ssize(folds_) * outputs_;
    earlier_.resize(warm ? list.sizes.size() : 0);
    list.make = [&](Index k) {
      const Index fold = folds_[k % each / outputs_];
      Examples examples = set_up_.outputs.examples(k % outputs_);
      examples.leave_out(scoring_.folds.fold_of(), fold);
      DualProblem problem = formulation(settings[k / each]).pose(examples);
      problem.held_out = scoring_.folds.held_out(fold);
      if (warm && earlier_[k].cost > 0) earlier_[k].start(settings[k / each].cost, problem);
      return problem;
    };
    list.read = [&](Index k, DualProblem& problem) {
      const SvmOptions& own = settings[k / each];
      Solution solution = formulation(own).read(problem);
      if (!warm) return solution;
      const double quadratic = problem.quadratic_term();
      const double linear = problem.objective() - (quadratic / 2);
      earlier_[k] = {own.cost, std::move(problem.beta), std::move(problem.gradient), problem.travel, quadratic, linear};
      return solution;
    };
    list.use = [&](Index k, const Solution& solution) {
      take(*candidates[k / each], settings[k / each], folds_[k % each / outputs_], k % outputs_, solution);
    };
    solve_duals(set_up_.dual_setting(settings[0]), set_up_.rows, list, held_);
  }

 private:
  [[nodiscard]] Formulation formulation(const SvmOptions& settings) const {
    return {settings, set_up_.rows.kernel.gain};
  }

  // A fold's outputs arrive together, in order.
  void take(Candidate& candidate, const SvmOptions& settings, Index fold, Index output, const Solution& solution) {
    set_up_.require_separation(settings, output, solution);
    const std::vector<double>& f = solution.held_out;
    const std::vector<double>& classes = set_up_.training.schema.class_values;
    const Index count = std::ssize(classes);
    if (output == 0) {
      votes_.assign(f.size() * count, 0);
      trouble_.clear();
    }
    if (solution.stop != Stop::converged)
      trouble_ = describe_stop(solution.stop, solution.summary.kkt_violation, settings.tol);
    const auto [a, b] = classifies(settings.kind) ? set_up_.outputs.classes_of(output) : std::pair<Index, Index>{0, 1};
    for (Index i = 0; i < std::ssize(f) && count > 0; ++i) ++votes_[(i * count) + (f[i] > 0 ? b : a)];
    if (output + 1 < outputs_) return;
    Answers answers{f, f};
    for (Index i = 0; i < std::ssize(f) && count > 0; ++i) {
      const std::span own = std::span(votes_).subspan(i * count, count);
      answers.predictions[i] = classes[std::ranges::max_element(own) - own.begin()];
    }
    scoring_.record(candidate, fold, answers, trouble_);
  }

  const Scoring& scoring_;
  const SvmSetUp& set_up_;
  std::vector<Index> folds_;
  Index outputs_ = set_up_.outputs.count();
  std::vector<Earlier> earlier_;
  HeldPoints held_;
  std::vector<int> votes_;
  std::string trouble_;
};

void score_folds(const Scoring& scoring, Candidates candidates, const Targets& y, const std::vector<Index>& folds) {
  std::map<double, std::vector<Candidate*>> by_cost;
  SvmOptions settings = machine_settings(candidates[0]->options);
  for (Candidate* candidate : candidates) {
    const SvmOptions own = machine_settings(candidate->options);
    by_cost[own.cost].push_back(candidate);
    settings.nu = std::max(settings.nu, own.nu);  // for the set-up to refuse, if it is infeasible
  }
  Training training(scoring.context, name_of(settings.kind), scoring.x, y, scoring.control);
  SvmSetUp set_up(training, settings);
  // A few problems gain more from each other's company than from a warm start.
  const std::size_t abreast = candidates.size() / by_cost.size();
  const bool even = std::ranges::all_of(by_cost, [&](const auto& link) { return link.second.size() == abreast; });
  const bool warm = even && !set_up.rows.streams && abreast * folds.size() * set_up.outputs.count() >= 4;
  set_up.deal_if_faster(static_cast<Index>((warm ? abreast : candidates.size()) * folds.size()));
  Batch batch(scoring, set_up, folds);
  if (!warm) return batch.solve(candidates, false);
  for (const auto& [cost, link] : by_cost) batch.solve(link, by_cost.size() > 1);
}

}  // namespace

void score_machines(const Scoring& scoring, Candidates candidates) {
  const SvmOptions settings = machine_settings(candidates[0]->options);
  // Where nothing is learnt from the rows before the solver, the folds share their points.
  const bool alike = is_plain(settings.basis) && settings.scale == Scale::none &&
                     variance_for(settings.kernel) == Variance::skip && !settings.class_weights.balanced &&
                     settings.kind != Kind::nu_svc && scoring.folds.keeps_every_class();
  if (alike) return score_folds(scoring, candidates, scoring.y, first_numbers(scoring.folds.count()));
  for (Index fold = 0; fold < scoring.folds.count(); ++fold)
    score_folds(scoring, candidates, scoring.folds.training_targets(fold), {fold});
}

}  // namespace gramian::detail
