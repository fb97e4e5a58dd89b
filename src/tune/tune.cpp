#include <algorithm>
#include <cmath>
#include <gramian/predict.hpp>
#include <numeric>
#include <utility>

#include "backend/fault.hpp"
#include "options/model_options.hpp"
#include "options/search_lists.hpp"
#include "options/svm_options.hpp"
#include "support/text.hpp"
#include "tune/gamma_copies.hpp"
#include "tune/scoring.hpp"

namespace gramian {
namespace detail {
namespace {

Folds::Task task_of(Kind kind) {
  return regresses(kind) ? Folds::Task::regression : classifies(kind) ? Folds::Task::classes : Folds::Task::outliers;
}

bool is_better(Metric metric, double a, double b) { return is_loss(metric) ? a < b : a > b; }

// Some folds do not define the score, as one with a constant target has no R². That is so for every combination alike,
// so such a fold is left out of the mean.
void add_up(Trial& trial) {
  std::vector defined = trial.fold_scores;
  std::erase_if(defined, [](double score) { return std::isnan(score); });
  const auto count = static_cast<double>(defined.size());
  trial.score = std::accumulate(defined.begin(), defined.end(), 0.0) / count;
  double squares = 0;
  for (const double score : defined) squares += std::pow(score - trial.score, 2);
  trial.spread = std::sqrt(squares / count);
}

class Searcher {
 public:
  Searcher(Context& context, const Features& x, const Targets& y, const Control& control, const Folds& folds,
           std::span<Candidate> grid)
      : control_(control), grid_(grid), scoring_{context, x, y, folds, {.stop = control.stop}, {}} {
    if (control.on_progress) scoring_.control.on_progress = [this](const Progress& /*progress*/) { report(); };
    scoring_.record = [this](Candidate& candidate, Index fold, const Answers& answers, std::string_view trouble) {
      candidate.trial.fold_scores[fold] = scoring_.folds.score(fold, answers);
      if (scoring_.folds.pools()) {
        std::vector<Answers>& by_fold = pooled_[&candidate];
        by_fold.resize(scoring_.folds.count());
        by_fold[fold] = {answers.predictions,
                         scoring_.folds.metric() == Metric::auc ? answers.decisions : std::vector<double>{}};
      }
      if (!trouble.empty()) std::tie(unconverged_, last_trouble_) = std::pair{unconverged_ + 1, trouble};
      ++done_;
      report();
    };
    for (Candidate& candidate : grid) candidate.trial.fold_scores.assign(folds.count(), NAN);
  }

  void run(std::vector<std::string>& warnings) {
    std::vector<Candidate*> all;
    for (Candidate& candidate : grid_) all.push_back(&candidate);
    const Index gammas = is_batched(grid_[0].options) ? std::ssize(gammas_of(all)) : 0;
    batches_gammas_ = gammas > 1 && std::ranges::all_of(grid_, [&](const Candidate& candidate) {
                        return batches_gammas(scoring_, candidate.options, gammas);
                      });
    std::vector<std::vector<Candidate*>> groups;
    for (Candidate& candidate : grid_) {
      const auto group =
          std::ranges::find_if(groups, [&](const auto& members) { return can_share(*members[0], candidate); });
      (group == groups.end() ? groups.emplace_back() : *group).push_back(&candidate);
    }
    for (const std::vector<Candidate*>& group : groups) score(group);
    if (failures_ == std::ssize(grid_)) fail("no combination could be fitted: {}", last_failure_);
    if (failures_ > 0)
      warnings.push_back(fmt::format("{} could not be fitted: {}", counted(failures_, "combination"), last_failure_));
    if (unconverged_ > 0)
      warnings.push_back(
          fmt::format("{} of the search did not converge: {}", counted(unconverged_, "fit"), last_trouble_));
  }

 private:
  static bool has_ridge(const Candidate& candidate) {
    const auto* options = std::get_if<LeastSquares>(&candidate.options);
    return options != nullptr && options->ridge > 0;
  }

  // A limit on time is meant for each fit alone, so SVMs that have one are not solved together.
  [[nodiscard]] bool is_batched(const ModelOptions& options) const {
    return !scoring_.folds.refills_holes() && is_svm(kind_of(options)) && !svm_options(options).max_seconds;
  }

  [[nodiscard]] bool can_share(const Candidate& a, const Candidate& b) const {
    if (!a.path_option.empty() || !b.path_option.empty())
      return a.path_option == b.path_option && a.is_like(b, {a.path_option});
    if (scoring_.folds.refills_holes()) return false;
    if (batches_gammas_) return a.is_like(b, {"cost", "nu", "epsilon", "gamma"});
    return is_batched(a.options) ? a.is_like(b, {"cost", "nu", "epsilon"})
                                 : has_ridge(a) && has_ridge(b) && a.is_like(b, {"ridge"});
  }

  // If a group fails, its members try alone, and only those at fault go without a score. A wrong option, a fault of
  // the device, or an error from the caller's on_progress, is no fault of theirs, and ends the search.
  void score(Candidates group) {
    const Index before = done_;
    try {
      on_every_rank(scoring_.context, [&] {
        if (!group[0]->path_option.empty()) return score_warm_path(scoring_, group);
        if (is_batched(group[0]->options)) return score_machines(scoring_, group);
        if (group.size() > 1) return score_ridge_path(scoring_, group);
        for (Index fold = 0; fold < scoring_.folds.count(); ++fold) score_alone(scoring_, *group[0], fold);
      });
    } catch (const Cancelled&) {
      throw;
    } catch (const OptionError&) {
      throw;
    } catch (const Error& error) {
      // Only the rank that met a fault knows it for one.
      const bool is_fault = dynamic_cast<const backend::DeviceFault*>(&error) != nullptr;
      if (scoring_.folds.split().any(caller_threw_ || is_fault)) throw;
      done_ = before;
      pooled_.clear();
      if (group.size() > 1) {
        for (Candidate* const& candidate : group) score({&candidate, 1});
        return;
      }
      std::ranges::fill(group[0]->trial.fold_scores, NAN);
      std::tie(failures_, last_failure_) = std::pair{failures_ + 1, error.what()};
      done_ += scoring_.folds.count();
    }
    for (Candidate* candidate : group) add_up(candidate->trial);
    for (const auto& [candidate, by_fold] : std::exchange(pooled_, {})) {
      candidate->trial.score = scoring_.folds.pooled_score(by_fold);
      if (std::isnan(candidate->trial.spread)) candidate->trial.spread = 0;
    }
  }

  void report() {
    shown_ =
        std::max(shown_, static_cast<double>(done_) / static_cast<double>(std::ssize(grid_) * scoring_.folds.count()));
    caller_threw_ = true;
    if (control_.on_progress) control_.on_progress({"searching", shown_});
    caller_threw_ = false;
  }

  const Control& control_;
  std::span<Candidate> grid_;
  Scoring scoring_;
  // The held-out answers of the candidates that are being scored, where the folds are pooled.
  std::map<Candidate*, std::vector<Answers>> pooled_;
  bool batches_gammas_ = false;
  bool caller_threw_ = false;
  Index done_ = 0;
  double shown_ = 0;
  Index failures_ = 0;
  Index unconverged_ = 0;
  std::string last_failure_;
  std::string last_trouble_;
};

}  // namespace

void score_alone(const Scoring& scoring, Candidate& candidate, Index fold) {
  score_fit(scoring, candidate, fold, candidate.options);
}

Model score_fit(const Scoring& scoring, Candidate& candidate, Index fold, const ModelOptions& options) {
  const Features x = scoring.folds.training_features(fold);
  const auto [model, summary] = fit(scoring.context, options, x, scoring.folds.training_targets(fold), scoring.control);
  std::vector values =
      decision_values(scoring.context, model, scoring.folds.held_out_features(fold, x), scoring.control);
  values = scoring.folds.split().join(std::move(values));
  const Answers answers{decide(model, values), std::move(values)};
  scoring.record(candidate, fold, answers, summary.converged ? "" : summary.warnings.back());
  return model;
}

namespace {

Tuning search_and_fit(Context& context, const ModelOptions& options, const Search& search, const Features& x,
                      const Targets& y, const Control& control) {
  if (search.folds < 2) fail<OptionError>("`folds` must be 2 or more; got {}", search.folds);
  std::vector grid = make_grid(options, search);
  Training training(context, name_of(kind_of(options)), x, y, control);
  training.warnings.clear();  // the last fit has the reader's
  const Folds folds(training, search, task_of(kind_of(options)));
  if (!has_lists(search)) grid = make_grid(options, suggest_lists(training, options));
  find_paths(training, grid);
  Searcher(context, training.share.x, training.share.y, control, folds, grid).run(training.warnings);

  std::vector<Trial> results;
  Index best = -1;
  for (const Candidate& candidate : grid) {
    const double score = results.emplace_back(candidate.trial).score;
    if (std::isfinite(score) && (best < 0 || is_better(folds.metric(), score, results[best].score)))
      best = std::ssize(results) - 1;
  }
  if (best < 0) fail("the metric is not defined on any fold; use fewer folds, or another `metric`");
  const double searched = training.clock.seconds();

  auto [model, summary] = fit(context, grid[best].options, x, y, {control.on_progress, control.stop});
  for (const std::vector<std::string>& more : {training.warnings, edge_warnings(grid, results[best])}) {
    summary.warnings.insert(summary.warnings.end(), more.begin(), more.end());
  }
  summary.phases.insert(summary.phases.begin(), {"search", searched});
  summary.seconds = training.clock.seconds();
  return {model, grid[best].options, std::move(summary), folds.metric(), folds.count(), std::move(results), best};
}

}  // namespace
}  // namespace detail

Tuning tune(Context& context, const ModelOptions& options, const Search& search, const Features& x, const Targets& y,
            const Control& control) {
  return detail::on_every_rank(context,
                               [&] { return detail::search_and_fit(context, options, search, x, y, control); });
}

}  // namespace gramian
