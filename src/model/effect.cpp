// Partial dependence (Friedman 2001).
#include <algorithm>
#include <cmath>
#include <gramian/explanation.hpp>
#include <gramian/scores.hpp>
#include <random>
#include <set>

#include "backend/fault.hpp"
#include "common/rows.hpp"
#include "data/model_body.hpp"
#include "ranks/row_split.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

// The mean over so many rows is within about 3% of their spread of the mean over all.
constexpr Index rows_to_average = 1000;
// Enough for a smooth curve in a picture.
constexpr Index most_effect_points = 80;
// A curve leaves out this share of the rows at each end, where a long tail would squeeze all the rest.
constexpr double tail_share = 0.005;

// The same rows on every rank, row after row.
std::vector<double> sample_to_average(detail::Runtime& runtime, const backend::Matrix& x) {
  const detail::RowSplit split(runtime, true, x.rows());
  if (split.total() == 0) fail("an effect is a mean over some rows, and there are none");
  std::set<Index> chosen;
  std::mt19937_64 generator(runtime.seed());
  for (Index end = std::max<Index>(split.total() - rows_to_average, 0); end < split.total(); ++end) {
    // Floyd's way to draw without replacement.
    if (!chosen.insert(static_cast<Index>(generator() % (end + 1))).second) chosen.insert(end);
  }
  detail::require_memory(sizeof(double) * static_cast<double>(std::ssize(chosen) * x.columns()), "the rows to average");
  return host_copy(runtime, split.gather(runtime, x, std::vector(chosen.begin(), chosen.end())));
}

// The column's own values if they are few, and otherwise even steps. Those are whole numbers if its values are.
std::vector<double> values_to_try(std::vector<double> values) {
  std::ranges::sort(values);
  const auto tail = static_cast<std::size_t>(tail_share * static_cast<double>(values.size()));
  const double least = values[tail];
  const double most = values[values.size() - 1 - tail];
  const auto keep_distinct = [&] { values.erase(std::ranges::unique(values).begin(), values.end()); };
  keep_distinct();
  if (std::ssize(values) <= most_effect_points / 2) return values;
  const bool are_whole = std::ranges::all_of(values, [](double value) { return value == std::round(value); });
  values.clear();
  for (Index k = 0; k < most_effect_points; ++k) {
    const double value = std::lerp(least, most, static_cast<double>(k) / (most_effect_points - 1));
    values.push_back(are_whole ? std::round(value) : value);
  }
  keep_distinct();
  return values;
}

// A point of each curve.
std::vector<Interval> mean_answers(Context& context, const Model& model, const Features& x, double level,
                                   const Control& control) {
  const auto rows = static_cast<double>(x.rows());
  const std::size_t classes = model.classes().size();
  std::vector<Interval> points;
  if (classes > 2 && !model.has_probabilities()) {
    points.assign(classes, {0, NAN, NAN});
    for (const Index c : predicted_classes(model, predict(context, model, x, control))) points[c].value += 1 / rows;
    return points;
  }
  std::vector<double> means(model.outputs());
  const auto add = [&](std::span<const double> outputs) {
    for (std::size_t o = 0; o < means.size(); ++o) means[o] += outputs[o] / rows;
  };
  stream_decision_values(context, model, x, add, control);
  for (const double value : classes > 2 ? to_probabilities(model, means) : means) points.push_back({value, NAN, NAN});
  if (classes > 2) return points;

  const double reach = detail::ModelBody::of(model).half_width_of_mean(
      detail::Runtime::of(context), detail::DataAccess::store(x), level, {control.stop});
  Interval& first = points[0] = {means[0], means[0] - reach, means[0] + reach};
  for (double* number : {&first.value, &first.lower, &first.upper}) {
    if (model.has_probabilities() && !std::isnan(*number)) *number = to_probabilities(model, {number, 1})[1];
  }
  return points;
}

Effect find_effect(Context& context, const Model& model, const Features& x, Index feature, double level,
                   const Control& control) {
  if (!(level > 0 && level < 1))
    fail<OptionError>("the interval's level must lie between 0 and 1, as 0.95 does; got {}", level);
  const std::span levels = model.levels(feature);
  const detail::Schema& schema = detail::ModelBody::of(model).schema;
  schema.require_match(detail::DataAccess::store(x));
  std::vector cells = sample_to_average(detail::Runtime::of(context), detail::DataAccess::store(x).values);
  const Index rows = std::ssize(cells) / x.columns();
  const Features sample = MatrixView::by_rows(cells.data(), rows, x.columns());
  const Control quiet{.stop = control.stop};
  // A fault in the rows as they are is the caller's to hear of.
  const std::size_t curves = mean_answers(context, model, sample, level, quiet).size();

  Effect found{{}, std::vector<std::vector<Interval>>(curves), std::ranges::count(schema.layout.dates, feature) > 0};
  for (Index row = 0; row < rows && levels.empty(); ++row) found.at.push_back(cells[(row * x.columns()) + feature]);
  if (levels.empty()) found.at = values_to_try(std::move(found.at));
  for (std::size_t code = 0; code < levels.size(); ++code) found.at.push_back(static_cast<double>(code));
  const backend::Watch watch = detail::watch_stage(control, "effect");
  for (Index k = 0; k < std::ssize(found.at); ++k) {
    watch.reached(k, std::ssize(found.at));
    for (Index row = 0; row < rows; ++row) cells[(row * x.columns()) + feature] = found.at[k];
    std::vector<Interval> points;
    try {
      points = mean_answers(context, model, sample, level, quiet);
    } catch (const Cancelled&) {
      throw;
    } catch (const backend::DeviceFault&) {
      throw;
    } catch (const Error&) {
      points.assign(curves, {NAN, NAN, NAN});  // a term such as log(x − z) need not be defined away from the rows
    }
    for (std::size_t c = 0; c < curves; ++c) found.curves[c].push_back(points[c]);
  }
  return found;
}

}  // namespace

Effect effect(Context& context, const Model& model, const Features& x, Index feature, double level,
              const Control& control) {
  return detail::on_every_rank(context, [&] { return find_effect(context, model, x, feature, level, control); });
}

}  // namespace gramian
