#include "cli/plot/pictures.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "support/text.hpp"

namespace gramian::cli {
namespace {

// Okabe and Ito's colours, which the colour-blind can tell apart.
constexpr std::array class_colours{0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9, 0x555555};
// More marks than this only hide each other, and make an SVG file slow to open.
constexpr Index most_marks = 4000;

std::vector<double> targets_of(const Outcome& outcome) {
  const VectorView y = outcome.data.y.values();
  std::vector<double> values(y.size());
  for (Index row = 0; row < y.size(); ++row) values[row] = y[row];
  return values;
}

Layer upright(Shape shape, const Figure& figure, double x, std::string text) {
  return {shape, ink, std::move(text), {x, x}, {figure.y.from, figure.y.to}};
}

// The band is empty where the model has no interval, as with no degrees of freedom.
Layer interval_band(Context& context, const Model& model, const std::vector<double>& x, double level) {
  Layer band{.shape = Shape::area,
             .colour = class_colour(1),
             .text = fmt::format("{:g}% prediction interval", 100 * level),
             .opacity = 0.2};
  try {
    const std::vector intervals =
        prediction_intervals(context, model, MatrixView::by_rows(x.data(), std::ssize(x), 1), level);
    if (!std::ranges::all_of(intervals, [](const Interval& at) { return std::isfinite(at.lower); })) return band;
    for (Index k = 0; k < std::ssize(x); ++k) band.add(x[k], intervals[k].lower);
    for (Index k = std::ssize(x) - 1; k >= 0; --k) band.add(x[k], intervals[k].upper);
  } catch (const Error&) {
    return band;
  }
  return band;
}

Figure curve_picture(Context& context, const Outcome& outcome, double level) {
  const Model& model = outcome.model;
  const std::vector x = feature_column(outcome, 0);
  const std::vector y = outcome.has_targets() ? targets_of(outcome) : outcome.answers;
  Layer curve{.shape = Shape::line, .colour = class_colour(1), .text = "fit", .size = 1.5};
  RowPredictor predictor(model);
  for (const double at : evenly_spaced(std::ranges::min(x), std::ranges::max(x), 400)) {
    try {
      curve.add(at, predictor.predict({&at, 1}));
    } catch (const Error&) {
      curve.add(at, NAN);  // a term such as 1/x need not be defined between the rows
    }
  }
  const Layer band = kind_of(model) == Kind::least_squares ? interval_band(context, model, curve.x, level) : Layer{};

  // A curve that shoots off between the rows may leave the frame, so that the rows stay readable.
  const Axis of_rows = axis_around("", y);
  const double room = of_rows.to - of_rows.from;
  std::vector heights = y;
  for (const std::vector<double>& more : {curve.y, band.y}) {
    for (const double height : more) heights.push_back(std::clamp(height, of_rows.from - room, of_rows.to + room));
  }
  Figure figure{std::string(model.kind()),
                axis_around(model.features()[0], x),
                axis_around(target_name(outcome.model), heights),
                {band}};
  add_rows(figure, outcome, x, y, true);
  figure.layers.push_back(curve);
  return figure;
}

Figure residual_picture(const Outcome& outcome) {
  if (!outcome.has_targets()) fail("the data have no target, so there are no residuals to draw");
  std::vector residuals = targets_of(outcome);
  for (Index row = 0; row < std::ssize(residuals); ++row) residuals[row] -= outcome.answers[row];
  std::vector heights = residuals;
  heights.push_back(0);
  Figure figure{fmt::format("{}: residuals", outcome.model.kind()),
                axis_around("predicted " + target_name(outcome.model), outcome.answers),
                axis_around("actual − predicted", heights)};
  add_rows(figure, outcome, outcome.answers, residuals, false);
  figure.layers.push_back({Shape::line, ink, "", {figure.x.from, figure.x.to}, {0, 0}});
  return figure;
}

// For one f(x): its histogram in each class.
Figure histogram_picture(const Outcome& outcome) {
  const Model& model = outcome.model;
  std::vector reach = outcome.decisions;
  reach.insert(reach.end(), {has_margin(model) ? -1.0 : 0.0, has_margin(model) ? 1.0 : 0.0});
  Figure figure{fmt::format("{}: decision values by class", model.kind()), axis_around("f(x)", reach), {"rows"}};
  // Zero is an edge, so that no bar mixes right and wrong.
  const double width = (figure.x.to - figure.x.from) / std::clamp(2 * std::sqrt(outcome.data.x.rows()), 16.0, 70.0);
  const double first = std::floor(figure.x.from / width);
  const auto bins = static_cast<Index>(std::ceil(figure.x.to / width) - first) + 1;
  std::vector counts(3, std::vector<double>(bins));
  for (Index row = 0; row < outcome.data.x.rows(); ++row) {
    const auto bin = static_cast<Index>(std::ceil(outcome.f(row) / width) - 1 - first);
    figure.y.to = std::max(figure.y.to, 1.08 * ++counts[outcome.classes[row]][std::clamp<Index>(bin, 0, bins - 1)]);
  }
  for (Index c = 0; c < std::ssize(counts); ++c) {
    if (std::ranges::max(counts[c]) == 0) continue;
    Layer bars{.shape = Shape::area, .colour = class_colour(c), .text = class_name(model, c), .opacity = 0.55};
    for (Index edge = 0; edge <= bins; ++edge) {
      const double at = (first + static_cast<double>(edge)) * width;
      bars.add(at, edge == 0 ? 0 : counts[c][edge - 1]);
      bars.add(at, edge == bins ? 0 : counts[c][edge]);
    }
    figure.layers.push_back(bars);
  }
  figure.layers.push_back(upright(Shape::line, figure, 0, "boundary"));
  if (has_margin(model)) {
    figure.layers.push_back(upright(Shape::dashes, figure, -1, "margin"));
    figure.layers.push_back(upright(Shape::dashes, figure, 1, ""));
  }
  return figure;
}

// For many classes: how far each row's own class is ahead of its closest rival.
Figure lead_picture(Context& context, const Outcome& outcome) {
  const Model& model = outcome.model;
  const Index classes = std::ssize(model.classes());
  const std::vector pairs = class_pairs(model);
  const bool scores = has_class_scores(model);
  std::vector<double> leads;
  std::vector<double> heights;
  std::minstd_rand generator;
  stream_decision_values(context, model, outcome.data.x, [&](std::span<const double> values) {
    const Index own = outcome.classes[leads.size()];
    double lead = HUGE_VAL;
    for (Index output = 0; const auto& [a, b] : pairs) {
      if (own == a || own == b) {
        const double f = scores ? values[b] - values[a] : values[output];
        lead = std::min(lead, own == b ? f : -f);
      }
      ++output;
    }
    leads.push_back(lead);
    heights.push_back(static_cast<double>(own) + std::uniform_real_distribution(-0.3, 0.3)(generator));
  });
  std::vector reach = leads;
  reach.insert(reach.end(), {0.0, has_margin(model) ? 1.0 : 0.0});
  Figure figure{fmt::format("{}: decision values by class", model.kind()),
                axis_around("lead of the row's class over its closest rival", reach),
                {"", -0.6, static_cast<double>(classes) - 0.4, {model.classes().begin(), model.classes().end()}}};
  add_rows(figure, outcome, leads, heights, false);
  // The axis names the classes.
  for (Layer& layer : figure.layers) layer.text.clear();
  figure.layers.push_back(upright(Shape::line, figure, 0, "boundary"));
  if (has_margin(model)) figure.layers.push_back(upright(Shape::dashes, figure, 1, "margin"));
  return figure;
}

}  // namespace

Axis axis_around(std::string label, std::span<const double> values) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const double value : values) {
    if (std::isfinite(value)) std::tie(least, most) = std::pair{std::min(least, value), std::max(most, value)};
  }
  if (least > most) least = most = 0;
  const double size = std::max(std::abs(least), std::abs(most));
  if (size > 1e300) fail("{} reaches {:g}, which is too large to draw", quote(label), size);
  const double room = most - least > 1e-12 * size ? 0.06 * (most - least) : size > 0 ? 0.1 * size : 1;
  return {std::move(label), least - room, most + room};
}

std::vector<double> evenly_spaced(double from, double to, Index count) {
  std::vector<double> values(count);
  for (Index k = 0; k < count; ++k)
    values[k] = std::lerp(from, to, static_cast<double>(k) / static_cast<double>(count - 1));
  return values;
}

std::vector<double> feature_column(const Outcome& outcome, Index column) {
  const MatrixView x = outcome.data.x.values();
  std::vector<double> values(x.rows());
  for (Index row = 0; row < x.rows(); ++row) values[row] = x(row, column);
  return values;
}

std::string class_name(const Model& model, Index c) {
  if (c == std::ssize(model.classes())) return "other labels";
  return kind_of(model) == Kind::one_class ? (c == 0 ? "outside" : "inside") : model.classes()[c];
}

Colour class_colour(Index c) { return class_colours[c % class_colours.size()]; }

void add_rows(Figure& figure, const Outcome& outcome, std::span<const double> x, std::span<const double> y, bool ring) {
  const Model& model = outcome.model;
  std::vector<Index> rows(x.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (std::ssize(rows) > most_marks) {
    std::ranges::shuffle(rows, std::minstd_rand());
    rows.resize(most_marks);
    figure.title += fmt::format(" ({} of {} rows)", most_marks, x.size());
  }
  const bool crowded = rows.size() > 400;
  std::vector<Layer> marks;
  for (Index c = 0; c <= std::ssize(model.classes()); ++c) {
    const std::string name = !model.classes().empty() ? class_name(model, c) : outcome.has_targets() ? "rows" : "";
    marks.push_back({static_cast<Shape>(c % 4), class_colour(c), name, {}, {}, crowded ? 0.55 : 1, crowded ? 0.5 : 1});
  }
  Layer rings{Shape::rings, ink, "support vectors", {}, {}, crowded ? 0.5 : 1, crowded ? 0.5 : 1};
  const std::span supports = ring && outcome.is_training_data() ? model.support_rows() : std::span<const Index>{};
  for (const Index row : rows) {
    if (!std::isfinite(x[row]) || std::isnan(y[row])) continue;
    marks[outcome.classes.empty() ? 0 : outcome.classes[row]].add(x[row], y[row]);
    if (std::ranges::binary_search(supports, row)) rings.add(x[row], y[row]);
  }
  figure.layers.insert(figure.layers.end(), marks.begin(), marks.end());
  figure.layers.push_back(rings);
}

Figure model_picture(Context& context, const Outcome& outcome, double level) {
  const Model& model = outcome.model;
  if (outcome.data.x.rows() == 0) fail("there are no rows to draw");
  // Whether the features can be the axes.
  const auto has_axes = [&](Index count) {
    return std::ssize(model.features()) == count && model.levels(0).empty() && model.levels(count - 1).empty() &&
           outcome.data.x.sparse() == nullptr &&
           !std::holds_alternative<Precomputed>(model.kernel().value_or(Linear{}));
  };
  if (model.classes().empty()) {
    if (model.outputs() > 1) fail("a picture shows one target, and the model has {}", model.outputs());
    return has_axes(1) ? curve_picture(context, outcome, level) : residual_picture(outcome);
  }
  if (has_axes(2)) return boundary_picture(outcome);
  return model.outputs() == 1 ? histogram_picture(outcome) : lead_picture(context, outcome);
}

}  // namespace gramian::cli
