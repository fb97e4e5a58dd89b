#include "svm/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "basis/specification.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// The limits below are judgements, set far enough out that an ordinary fit gives no warning.

// K acts as the identity if this share of the support vectors, and at least this many for each output, feel no other
// row.
constexpr double most_isolated_share = 0.9;
constexpr Index least_isolated = 10;
// Few rows in many columns are often all support vectors, so that is remarked on only from this many rows an output.
constexpr double most_support_share = 0.98;
constexpr Index least_rows = 100;
// A regression is as good as constant if its predictions span less than this share of the targets' spread.
constexpr double least_range_share = 0.02;
// A column swamps the others if its variance is this many times the sum of theirs.
constexpr double swamping_ratio = 100;
// Wider data, such as pixels or word counts, have columns in the same units, and are spared the pass over them.
constexpr Index most_mixed_columns = 200;

// The linear kernel is left alone, since its weights can make up for a column's units.
std::string describe_columns(const SvmTask& task, const SvmOptions& options) {
  const Training& training = task.training;
  const Index columns = training.x.values.columns();
  if (!task.space.has_gamma() || options.scale != Scale::none || !is_plain(options.basis) ||
      columns > most_mixed_columns)
    return {};
  std::vector variance = training.feature_statistics(Variance::find).variance;
  // A category becomes indicators, whose variances sum to less than 1 whatever its codes are.
  for (const auto& [column, levels] : training.schema.categories) variance[column] = std::min(variance[column], 1.0);
  const Index widest = std::ranges::max_element(variance) - variance.begin();
  const double own = std::exchange(variance[widest], 0);
  const double rest = std::accumulate(variance.begin(), variance.end(), 0.0);
  if (rest == 0 || own < swamping_ratio * rest) return {};
  return fmt::format(
      "column {} varies {:.3g} times as much as all the others together, so the kernel sees little else; use `scale`",
      quote(training.schema.features[widest]), std::sqrt(own / rest));
}

}  // namespace

void Diagnosis::add(const OutputFit& fit, Index rows) {
  ++outputs_;
  rows_ += rows;
  support_vectors_ += fit.summary.support_vectors;
  bounded_ += fit.summary.bounded_vectors;
  isolated_ += fit.isolated;
  one_sided_outputs_ += fit.least_f > 0 || fit.greatest_f <= 0 ? 1 : 0;
  tol_in_margins_ = std::max(tol_in_margins_, fit.summary.cost.value_or(0) * fit.tol);
  range_of_f_ = fit.greatest_f - fit.least_f;
  tol_ = fit.tol;
  scale_ = fit.scale;
}

std::string Diagnosis::describe_model(const SvmTask& task, const SvmOptions& options) const {
  const auto share = [](Index part, Index whole) { return static_cast<double>(part) / static_cast<double>(whole); };
  const Kind kind = options.kind;
  if (tol_in_margins_ > 0.5) {
    return fmt::format(
        "at nu {:g} the margin is within tol of 0, so the answer means little; raise `nu`, or lower `tol`", options.nu);
  }
  if (options.as_libsvm) return {};
  if (task.space.has_gamma() && isolated_ >= least_isolated * outputs_ &&
      share(isolated_, support_vectors_) >= most_isolated_share) {
    return fmt::format(
        "at gamma {:g} the kernel is nearly 0 between any two rows, so the model only memorises them, and gives new "
        "rows "
        "the same prediction; lower `gamma`, or use `scale`",
        task.space.kernel.gamma);
  }
  if (kind == Kind::svr && support_vectors_ == 0) {
    return fmt::format("every target lies within epsilon {:g} of one value, so the model is constant; lower `epsilon`",
                       options.epsilon);
  }
  if (regresses(kind) && range_of_f_ < least_range_share * scale_) {
    return fmt::format(
        "the model is nearly constant: its predictions span {:.3g}, and the targets about {:.3g}; raise `cost`, or "
        "rescale "
        "the target or the features",
        range_of_f_, scale_);
  }
  if (classifies(kind) && !options.probability && one_sided_outputs_ == outputs_) {
    return fmt::format("the model gives every row the same class; raise {}, use `class_weights`, or try another kernel",
                       kind == Kind::nu_svc ? "`nu`" : "`cost`");
  }
  if (kind == Kind::one_class && std::holds_alternative<Linear>(options.kernel) && range_of_f_ <= 2 * tol_) {
    return "the model gives every row the same value: a linear kernel separates the rows from the origin, which lies "
           "among them; use the rbf kernel";
  }
  if (kind == Kind::svc && rows_ >= least_rows * outputs_ && share(support_vectors_, rows_) >= most_support_share) {
    return 2 * bounded_ > support_vectors_
               ? "nearly every row is a support vector at its bound, so the model underfits; raise `cost`"
               : "nearly every row is a support vector, so the model may only memorise them; try a lower `gamma`";
  }
  return {};
}

void Diagnosis::warn(SvmTask& task, const SvmOptions& options) const {
  for (const std::string& finding :
       {describe_model(task, options), options.as_libsvm ? "" : describe_columns(task, options)}) {
    if (!finding.empty()) task.training.warnings.push_back(finding);
  }
}

}  // namespace gramian::detail
