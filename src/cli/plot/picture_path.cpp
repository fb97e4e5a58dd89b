// The coefficients along a list of penalties.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "cli/plot/pictures.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

// The terms that enter first get a colour and a name, and some more are drawn in grey.
constexpr Index most_named_terms = 6;
constexpr Index most_drawn_terms = 200;

std::string curve_name(const Model& model, Index output, Index term) {
  const std::string& name = model.terms()[term];
  if (model.outputs() == 1) return name;
  return fmt::format("{} ({})", name, model.classes().empty() ? fmt::to_string(output + 1) : model.classes()[output]);
}

bool has_squared_hinge(const ModelOptions& options) {
  const auto has_it = [](const auto& own) {
    if constexpr (requires { own.loss; }) return own.loss == Loss::squared_hinge;
    return false;
  };
  return std::visit(has_it, options);
}

void move_along(ModelOptions& options, double value, const std::optional<Model>& start) {
  const auto set = [&](auto& own) {
    if constexpr (requires { own.lasso; }) std::tie(own.lasso, own.start) = std::tie(value, start);
    if constexpr (requires { own.loss; }) std::tie(own.cost, own.start) = std::tie(value, start);
  };
  std::visit(set, options);
}

}  // namespace

std::optional<PenaltyPath> searched_path(const Tuning& tuning) {
  const bool by_cost = has_squared_hinge(tuning.best_options);
  PenaltyPath path{by_cost ? "cost" : "lasso", {}};
  std::set<double> tried;
  for (const Trial& trial : tuning.results) {
    const auto found = trial.options.find(path.option);
    if (found != trial.options.end() && std::get<double>(found->second) > 0)
      tried.insert(std::get<double>(found->second));
  }
  path.values.assign(tried.begin(), tried.end());
  if (!by_cost) std::ranges::reverse(path.values);
  return tried.size() > 1 ? std::optional(path) : std::nullopt;
}

Figure path_picture(Context& context, const Tuning& tuning, const PenaltyPath& path, const Data& data,
                    const Control& control) {
  std::vector<double> places(path.values.size());
  std::ranges::transform(path.values, places.begin(), [](double value) { return std::log10(value); });
  // In the order in which their terms enter.
  std::vector<Layer> curves;
  std::map<std::pair<Index, Index>, std::size_t> curve_of;
  std::vector<double> heights{0};
  ModelOptions options = tuning.best_options;
  std::optional<Model> model;
  for (std::size_t step = 0; step < places.size(); ++step) {
    move_along(options, path.values[step], model);
    model = fit(context, options, data.x, data.y, control).model;
    for (Index output = 0; output < model->outputs(); ++output) {
      for (Index term = 0; const double value : model->coefficients(output)) {
        const std::pair key{output, term++};
        if (value != 0 && std::ssize(curves) < most_drawn_terms && curve_of.emplace(key, curves.size()).second)
          curves.push_back(
              {Shape::line, grey, curve_name(*model, output, key.second), places, std::vector(places.size(), 0.0)});
        if (const auto found = curve_of.find(key); found != curve_of.end())
          heights.push_back(curves[found->second].y[step] = value);
      }
    }
  }

  Figure figure{
      fmt::format("{}: the coefficients along the {}'s path{}", tuning.model.kind(), path.option,
                  std::ssize(curves) < most_drawn_terms ? "" : fmt::format(", the first {}", most_drawn_terms)),
      axis_around("log₁₀ " + path.option, places), axis_around("coefficient", heights)};
  const Index named = std::min(std::ssize(curves), most_named_terms);
  for (Index k = named; k < std::ssize(curves); ++k) {
    std::tie(curves[k].text, curves[k].opacity) = std::pair{"", 0.4};
    figure.layers.push_back(curves[k]);
  }
  for (Index k = 0; k < named; ++k) {
    curves[k].colour = class_colour(k);
    figure.layers.push_back(curves[k]);
  }
  if (const double best = std::get<double>(tuning.results[tuning.best].options.at(path.option)); best > 0) {
    figure.layers.push_back({Shape::dashes,
                             ink,
                             fmt::format("best, {:g}", best),
                             std::vector(2, std::log10(best)),
                             {figure.y.from, figure.y.to}});
  }
  return figure;
}

}  // namespace gramian::cli
