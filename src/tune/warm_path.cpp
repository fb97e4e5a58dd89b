// The iterative engine walks a path. In each fold it starts at the strongest penalty, where the fit is quick, and each
// later fit goes on from the one before.
#include <algorithm>

#include "linear/iterative_fit.hpp"
#include "options/model_options.hpp"
#include "svm/task.hpp"
#include "tune/scoring.hpp"

namespace gramian::detail {
namespace {

// It grows with the option that a path varies.
double penalty_along_path(const Candidate* candidate) {
  const auto found = candidate->trial.options.find(candidate->path_option);
  if (found == candidate->trial.options.end()) return 0;
  return (candidate->path_option == "cost" ? -1 : 1) * std::get<double>(found->second);
}

}  // namespace

void find_paths(Training& training, std::span<Candidate> grid) {
  for (Candidate& candidate : grid) {
    const auto choose = [&]<class Options>(const Options& own) -> std::string {
      if constexpr (requires { own.lasso; }) {
        if (iterates(training, own))
          return own.lasso > 0 && candidate.trial.options.contains("lasso") ? "lasso" : "ridge";
      } else if constexpr (requires { own.loss; }) {
        const SvmOptions svm = svm_options(candidate.options);
        if (std::holds_alternative<Linear>(own.kernel) && chooses_iteration(training, svm, Outputs(training, svm)))
          return "cost";
      }
      return {};
    };
    candidate.path_option = std::visit(choose, candidate.options);
  }
}

void score_warm_path(const Scoring& scoring, Candidates candidates) {
  std::vector path(candidates.begin(), candidates.end());
  std::ranges::stable_sort(path, std::greater{}, penalty_along_path);
  for (Index fold = 0; fold < scoring.folds.count(); ++fold) {
    std::optional<Model> earlier;
    for (Candidate* candidate : path) {
      ModelOptions options = candidate->options;
      const auto prepare = [&](auto& own) {
        if constexpr (requires { own.start; }) own.start = earlier;
        if constexpr (requires { own.probability; }) own.probability = false;
      };
      std::visit(prepare, options);
      earlier = score_fit(scoring, *candidate, fold, options);
    }
  }
}

}  // namespace gramian::detail
