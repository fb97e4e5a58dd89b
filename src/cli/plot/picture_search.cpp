// The scores of a search.
#include <algorithm>
#include <cmath>

#include "cli/plot/pictures.hpp"
#include "cli/report/search.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

// One option's values as an axis, with numbers in ascending order.
struct Dimension {
  Dimension(const Tuning& tuning, const std::string& option) : axis{option} {
    for (const Trial& trial : tuning.results) {
      if (std::ranges::count(values, trial.options.at(option)) == 0) values.push_back(trial.options.at(option));
    }
    if (std::holds_alternative<double>(values[0])) std::ranges::sort(values);
    for (const auto& value : values) axis.names.push_back(setting({{{option, value}}, 0, 0, {}}, option));
    axis.from = -0.5;
    axis.to = static_cast<double>(size()) - 0.5;
  }

  [[nodiscard]] Index size() const { return std::ssize(values); }
  [[nodiscard]] Index place(const Trial& trial) const {
    return std::ranges::find(values, trial.options.at(axis.label)) - values.begin();
  }

  Axis axis;
  std::vector<std::variant<double, std::string>> values;
};

std::string score_name(const Tuning& tuning) {
  return fmt::format("{} over {}", name_of(tuning.metric), counted(tuning.folds, "fold"));
}

Figure score_curve(const Tuning& tuning, const Dimension& across) {
  std::vector trials = tuning.results;
  std::ranges::sort(trials, {}, [&](const Trial& trial) { return across.place(trial); });
  Layer curve{Shape::line, class_colour(0)};
  Layer dots{Shape::dots, class_colour(0), "mean"};
  Layer spreads{Shape::line, grey, "± spread"};
  for (const Trial& trial : trials) {
    const auto x = static_cast<double>(across.place(trial));
    curve.add(x, trial.score);
    if (std::isnan(trial.score)) continue;
    dots.add(x, trial.score);
    for (const double y : {trial.score - trial.spread, trial.score + trial.spread, double{NAN}}) spreads.add(x, y);
  }
  const Trial& best = tuning.results[tuning.best];
  const Layer ring{Shape::rings, ink, "best", {static_cast<double>(across.place(best))}, {best.score}};
  return {fmt::format("{}: cross-validation", tuning.model.kind()),
          across.axis,
          axis_around(score_name(tuning), spreads.y),
          {spreads, curve, dots, ring}};
}

// Greater is better, and a trial that failed is the worst.
double merit(const Tuning& tuning, double score) {
  return std::isnan(score) ? -HUGE_VAL : is_loss(tuning.metric) ? -score : score;
}

// A cell's shade goes by its rank: by value, one hopeless corner would make all the good ones look alike.
Figure heat_map(const Tuning& tuning, const Dimension& across, const Dimension& up, bool has_more) {
  constexpr Colour darkest = 0x08519C;
  std::vector<double> scores(across.size() * up.size(), NAN);
  for (const Trial& trial : tuning.results) {
    double& cell = scores[(across.place(trial) * up.size()) + up.place(trial)];
    if (merit(tuning, trial.score) > merit(tuning, cell)) cell = trial.score;
  }
  Figure figure{fmt::format("{}: {}{}", tuning.model.kind(), score_name(tuning),
                            has_more ? ", at the best of the other options" : ""),
                across.axis, up.axis};
  const auto cell = [](Index k, Index height, Shape shape) {
    Layer layer{shape};
    const auto [x, y] = std::div(k, height);
    for (const auto& [dx, dy] : {std::pair{-1, -1}, {1, -1}, {1, 1}, {-1, 1}, {-1, -1}}) {
      layer.add(static_cast<double>(x) + (0.5 * dx), static_cast<double>(y) + (0.5 * dy));
    }
    return layer;
  };
  // One point draws nothing, and gives the legend its entry.
  figure.layers.push_back({Shape::area, darkest, "darker is better", {0}, {0}});
  for (Index k = 0; const double score : scores) {
    const auto worse = std::ranges::count_if(scores, [&](double s) { return merit(tuning, s) < merit(tuning, score); });
    const double rank = static_cast<double>(worse) / static_cast<double>(scores.size() - 1);
    Layer area = cell(k++, up.size(), Shape::area);
    area.colour = std::isnan(score) ? 0xDDDDDD : blend(0xF4F9FD, darkest, rank);
    figure.layers.push_back(area);
    if (across.size() > 14 || up.size() > 24) continue;
    const std::string text = std::isnan(score) ? "failed" : fmt::format("{:.{}g}", score, across.size() > 9 ? 3 : 4);
    figure.layers.push_back({Shape::text,
                             rank > 0.6 ? white : ink,
                             text,
                             {area.x[0] + 0.5},
                             {area.y[0] + 0.5},
                             across.size() > 8 ? 0.7 : 1});
  }
  const Trial& best = tuning.results[tuning.best];
  Layer outline = cell((across.place(best) * up.size()) + up.place(best), up.size(), Shape::line);
  outline.colour = class_colour(4);
  outline.text = "best";
  outline.size = 2.5;
  figure.layers.push_back(outline);
  return figure;
}

}  // namespace

Figure search_picture(const Tuning& tuning) {
  std::vector<Dimension> dimensions;
  for (const std::string& option : searched_options(tuning)) dimensions.emplace_back(tuning, option);
  if (dimensions.empty()) fail("no option was searched, so there is nothing to draw");
  std::ranges::sort(dimensions, {}, [](const Dimension& one) { return std::pair{-one.size(), one.axis.label}; });
  const auto varied = std::ranges::count_if(dimensions, [](const Dimension& one) { return one.size() > 1; });
  return varied < 2 ? score_curve(tuning, dimensions[0]) : heat_map(tuning, dimensions[0], dimensions[1], varied > 2);
}

}  // namespace gramian::cli
