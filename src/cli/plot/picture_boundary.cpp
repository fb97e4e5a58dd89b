// A classifier in the plane of its two features.
#include <algorithm>
#include <cmath>

#include "cli/plot/pictures.hpp"

namespace gramian::cli {
namespace {

// Where the features are of like sizes, a unit is as long on both axes, so that right angles look right.
void square_up(Axis& x, Axis& y) {
  const double across = (x.to - x.from) / frame_width;
  const double up = (y.to - y.from) / frame_height;
  if (across > 2 * up || up > 2 * across) return;
  Axis& axis = across < up ? x : y;
  const double more = std::abs(across - up) * (across < up ? frame_width : frame_height) / 2;
  axis.from -= more;
  axis.to += more;
}

// The model at every other pixel: the class that it predicts, its first output, and where it is not defined.
struct Survey {
  Survey(const Model& model, const Figure& figure) {
    regions.x = evenly_spaced(figure.x.from, figure.x.to, static_cast<Index>(frame_width) / 2);
    regions.y = evenly_spaced(figure.y.from, figure.y.to, static_cast<Index>(frame_height) / 2);
    holes.x = f.x = regions.x;
    holes.y = f.y = regions.y;
    for (Index c = 0; c < std::ssize(model.classes()); ++c)
      regions.palette.push_back(blend(white, class_colour(c), 0.13));
    RowPredictor predictor(model);
    std::vector<double> outputs(model.outputs());
    std::vector<double> answers;
    for (const double x : f.x) {
      for (const double y : f.y) {
        // A term such as log(x) may end within the frame. The last values stand in there, and `holes` covers them.
        try {
          std::ranges::copy(predictor.decision_values(std::array{x, y}), outputs.begin());
          holes.field.push_back(-1);
        } catch (const Error&) {
          holes.field.push_back(0);
        }
        f.field.push_back(outputs[0]);
        answers.push_back(decide(model, outputs)[0]);
      }
    }
    for (const Index c : predicted_classes(model, answers)) regions.field.push_back(static_cast<double>(c));
    widen_holes();
  }

  // A contour runs along the edge of the stand-in values, so the cover reaches a cell further.
  void widen_holes() {
    const std::vector narrow = holes.field;
    const Index height = std::ssize(holes.y);
    for (Index k = 0; k < std::ssize(narrow); ++k) {
      if (narrow[k] < 0) continue;
      for (const Index next : {k - height, k + height, k % height > 0 ? k - 1 : k, (k + 1) % height > 0 ? k + 1 : k}) {
        if (next >= 0 && next < std::ssize(narrow)) holes.field[next] = 0;
      }
    }
  }

  [[nodiscard]] Layer contour(Shape shape, double level, std::string text) const {
    Layer layer = f;
    layer.shape = shape;
    layer.level = level;
    layer.text = std::move(text);
    layer.size = level == 0 ? 1.5 : 1;
    return layer;
  }

  Layer regions{.shape = Shape::cells};
  Layer f;
  Layer holes{.shape = Shape::cells, .palette = {0xE8E8E8}};
};

// Andrew's monotone chain. The last point is the first again.
void add_hull(Layer& layer, std::vector<std::pair<double, double>> points) {
  std::ranges::sort(points);
  for (int half = 0; half < 2; ++half, std::ranges::reverse(points)) {
    std::vector<std::pair<double, double>> chain;
    for (const auto& [x, y] : points) {
      while (chain.size() >= 2) {
        const auto [ax, ay] = chain[chain.size() - 2];
        const auto [bx, by] = chain.back();
        if ((bx - ax) * (y - ay) > (by - ay) * (x - ax)) break;
        chain.pop_back();
      }
      chain.emplace_back(x, y);
    }
    for (const auto& [x, y] : chain) layer.add(x, y);
  }
}

void add_hulls(Figure& figure, const Outcome& outcome) {
  const MatrixView x = outcome.data.x.values();
  for (Index c = 0; c < 2; ++c) {
    std::vector<std::pair<double, double>> points;
    for (Index row = 0; row < x.rows(); ++row) {
      if (outcome.classes[row] == c) points.emplace_back(x(row, 0), x(row, 1));
    }
    Layer hull{.shape = Shape::area,
               .colour = class_colour(c),
               .text = "hull of " + class_name(outcome.model, c),
               .opacity = 0.25};
    add_hull(hull, points);
    figure.layers.push_back(hull);
  }
}

// Each end is the mean of a class's support vectors, weighted by α.
Layer shortest_segment(const Outcome& outcome) {
  const MatrixView x = outcome.data.x.values();
  const auto [vectors, coefficients] = outcome.model.dual();
  double total = 0;
  for (const double coefficient : coefficients) total += std::abs(coefficient) / 2;
  Layer segment{Shape::line, class_colour(2), "shortest segment", {0, 0}, {0, 0}, 2};
  for (Index k = 0; k < std::ssize(vectors); ++k) {
    const Index row = outcome.model.support_rows()[vectors[k]];
    const Index end = coefficients[k] > 0 ? 1 : 0;
    segment.x[end] += std::abs(coefficients[k]) / total * x(row, 0);
    segment.y[end] += std::abs(coefficients[k]) / total * x(row, 1);
  }
  return segment;
}

}  // namespace

Figure boundary_picture(const Outcome& outcome) {
  const Model& model = outcome.model;
  const std::vector x = feature_column(outcome, 0);
  const std::vector y = feature_column(outcome, 1);
  Figure figure{std::string(model.kind()), axis_around(model.features()[0], x), axis_around(model.features()[1], y)};
  square_up(figure.x, figure.y);
  const Survey survey(model, figure);
  figure.layers.push_back(survey.regions);
  // With a kernel or a basis, the hulls lie in another space.
  const bool hulls = kind_of(model) == Kind::hard_margin && model.outputs() == 1 &&
                     std::ranges::equal(model.terms(), model.features());
  if (hulls) add_hulls(figure, outcome);
  if (model.outputs() == 1) {
    figure.layers.push_back(survey.contour(Shape::line, 0, "boundary"));
    if (has_margin(model)) {
      figure.layers.push_back(survey.contour(Shape::dashes, -1, "margin"));
      figure.layers.push_back(survey.contour(Shape::dashes, 1, ""));
    }
  }
  if (std::ranges::count(survey.holes.field, 0) > 0) figure.layers.push_back(survey.holes);
  if (hulls && outcome.is_training_data()) figure.layers.push_back(shortest_segment(outcome));
  add_rows(figure, outcome, x, y, true);
  return figure;
}

}  // namespace gramian::cli
