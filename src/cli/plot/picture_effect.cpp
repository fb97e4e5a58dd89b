// The pictures that explain a model of any number of columns: the effect of one, and the ROC curve.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "cli/plot/pictures.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

// So many names fit beside an axis.
constexpr Index most_levels_drawn = 26;

std::string effect_label(const Model& model) {
  const std::span classes = model.classes();
  if (classes.empty()) return "mean predicted " + target_name(model);
  if (classes.size() > 2) return model.has_probabilities() ? "probability" : "share of the rows";
  if (!model.has_probabilities()) return fmt::format("mean f(x), positive for {}", class_name(model, 1));
  return fmt::format("probability that {} is {}", target_name(model), classes[1]);
}

std::string curve_name(const Model& model, const Effect& effect, Index curve) {
  if (effect.curves.size() == 1) return "";
  return model.classes().empty() ? fmt::format("y{}", curve + 1) : class_name(model, curve);
}

Colour curve_colour(const Effect& effect, Index curve) { return class_colour(effect.curves.size() == 1 ? 1 : curve); }

// Every number of the curves at these points.
std::vector<double> reach_of(const Effect& effect, std::span<const Index> points) {
  std::vector<double> reach;
  for (const std::vector<Interval>& curve : effect.curves) {
    for (const Index k : points) reach.insert(reach.end(), {curve[k].value, curve[k].lower, curve[k].upper});
  }
  return reach;
}

void add_effect_curves(Figure& figure, const Model& model, const Effect& effect, const std::string& band_name) {
  Layer band{.shape = Shape::area, .colour = curve_colour(effect, 0), .text = band_name, .opacity = 0.2};
  const std::vector<Interval>& first = effect.curves[0];
  const Index count = std::ssize(first);
  for (Index step = 0; step < 2 * count; ++step) {
    const Index k = step < count ? step : (2 * count) - 1 - step;
    const double edge = step < count ? first[k].lower : first[k].upper;
    if (std::isfinite(edge)) band.add(effect.at[k], edge);
  }
  figure.layers.push_back(band);
  for (Index c = 0; c < std::ssize(effect.curves); ++c) {
    Layer line{
        .shape = Shape::line, .colour = curve_colour(effect, c), .text = curve_name(model, effect, c), .size = 1.5};
    for (Index k = 0; k < count; ++k) line.add(effect.at[k], effect.curves[c][k].value);
    figure.layers.push_back(line);
    if (count == 1) figure.layers.push_back({Shape::dots, line.colour, "", line.x, line.y});
  }
}

// Levels that the model cannot tell apart, as those that factor(x, N) pools, have equal points. Of the largest such
// set, this leaves one in `order`, at its end, and renames it.
void merge_equal_levels(const Effect& effect, std::vector<Index>& order, std::vector<std::string>& names) {
  std::map<std::vector<double>, std::vector<Index>> by_values;
  for (const Index k : order) {
    std::vector<double> values;
    values.reserve(effect.curves.size());
    for (const std::vector<Interval>& curve : effect.curves) values.push_back(std::fmax(curve[k].value, -HUGE_VAL));
    by_values[values].push_back(k);
  }
  const std::vector<Index>& equal =
      std::ranges::max_element(by_values, {}, [](const auto& entry) { return entry.second.size(); })->second;
  if (equal.size() < 2) return;
  std::erase_if(order, [&](Index k) { return std::ranges::binary_search(equal, k); });
  order.push_back(equal[0]);
  names[equal[0]] = fmt::format("{} others", equal.size());
}

// The levels go down the side, where there is room for their names. Of too many, it keeps those at the two ends.
Figure level_picture(const Model& model, Index feature, const Effect& effect, std::vector<Index> order,
                     const std::string& band_name) {
  Figure figure{"", {}, {}};
  std::vector<std::string> names(model.levels(feature).begin(), model.levels(feature).end());
  if (std::ssize(order) > most_levels_drawn) merge_equal_levels(effect, order, names);
  if (std::ssize(order) > most_levels_drawn) {
    figure.title =
        fmt::format(": the {} highest and lowest of {}", most_levels_drawn / 2, counted(std::ssize(names), "level"));
    std::ranges::sort(order, std::greater{}, [&](Index k) { return std::fmax(effect.curves[0][k].value, -HUGE_VAL); });
    order.erase(order.begin() + (most_levels_drawn / 2), order.end() - (most_levels_drawn / 2));
  }
  std::ranges::reverse(order);
  figure.x = axis_around(effect_label(model), reach_of(effect, order));
  figure.y = {"", -0.6, static_cast<double>(order.size()) - 0.4};
  for (const Index k : order) figure.y.names.push_back(names[k]);
  Layer bars{.shape = Shape::line, .colour = curve_colour(effect, 0), .text = band_name};
  for (Index c = 0; c < std::ssize(effect.curves); ++c) {
    Layer marks{static_cast<Shape>(c % 4), curve_colour(effect, c), curve_name(model, effect, c)};
    for (Index place = 0; const Index k : order) {
      const auto height = static_cast<double>(place++);
      const auto [value, lower, upper] = effect.curves[c][k];
      if (std::isfinite(value)) marks.add(value, height);
      if (!std::isfinite(lower + upper)) continue;
      bars.add(lower, height);
      bars.add(upper, height);
      bars.add(upper, NAN);
    }
    figure.layers.push_back(marks);
  }
  figure.layers.push_back(bars);
  return figure;
}

}  // namespace

Figure effect_picture(const Model& model, Index feature, const Effect& effect, double level) {
  const std::string& name = model.features()[feature];
  const std::string band_name = fmt::format("{:g}% confidence", 100 * level);
  std::vector<Index> points(effect.at.size());
  std::iota(points.begin(), points.end(), 0);
  Figure figure;
  if (model.levels(feature).empty()) {
    figure = {"", axis_around(name, effect.at), axis_around(effect_label(model), reach_of(effect, points))};
    figure.x.has_dates = effect.are_dates;
    add_effect_curves(figure, model, effect, band_name);
  } else {
    figure = level_picture(model, feature, effect, std::move(points), band_name);
  }
  figure.title = fmt::format("the effect of {}{}", name, figure.title);
  return figure;
}

Figure roc_picture(const Outcome& outcome) {
  // Points that are closer than this fall on one pixel.
  constexpr double least_step = 0.001;
  const Model& model = outcome.model;
  if (!outcome.has_targets()) fail("the data have no target, so there is no ROC curve to draw");
  const std::vector points = roc_curve(model, outcome.decisions, outcome.data.y);
  const double area = scores(model, outcome.answers, outcome.data.y, outcome.decisions).auc;
  Layer curve{Shape::line, class_colour(1), fmt::format("model, AUC {:.3f}", area), {0}, {0}, 1.5};
  for (const auto& [threshold, false_rate, true_rate] : points) {
    if (false_rate - curve.x.back() + true_rate - curve.y.back() >= least_step) curve.add(false_rate, true_rate);
  }
  curve.add(1, 1);
  return {fmt::format("{}: ROC curve for {}", model.kind(), class_name(model, 1)),
          {"false positive rate", -0.02, 1.02},
          {"true positive rate", -0.02, 1.02},
          {{Shape::dashes, grey, "constant, AUC 0.5", {0, 1}, {0, 1}}, curve}};
}

}  // namespace gramian::cli
