// The coefficients along a list of lassos.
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

}  // namespace

std::vector<double> searched_lassos(const Tuning& tuning) {
  std::set<double, std::greater<>> lassos;
  for (const Trial& trial : tuning.results) {
    const auto found = trial.options.find("lasso");
    if (found != trial.options.end() && std::get<double>(found->second) > 0)
      lassos.insert(std::get<double>(found->second));
  }
  return {lassos.begin(), lassos.end()};
}

Figure path_picture(Context& context, const Tuning& tuning, const Data& data, const Control& control) {
  const std::vector lassos = searched_lassos(tuning);
  std::vector<double> places(lassos.size());
  std::ranges::transform(lassos, places.begin(), [](double lasso) { return std::log10(lasso); });
  // In the order in which their terms enter.
  std::vector<Layer> curves;
  std::map<std::pair<Index, Index>, std::size_t> curve_of;
  std::vector<double> heights{0};
  ModelOptions options = tuning.best_options;
  std::optional<Model> model;
  for (std::size_t step = 0; step < lassos.size(); ++step) {
    const auto prepare = [&](auto& own) {
      if constexpr (requires { own.lasso; }) std::tie(own.lasso, own.start) = std::tie(lassos[step], model);
    };
    std::visit(prepare, options);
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
      fmt::format("{}: the coefficients along the lasso's path{}", tuning.model.kind(),
                  std::ssize(curves) < most_drawn_terms ? "" : fmt::format(", the first {}", most_drawn_terms)),
      axis_around("log₁₀ lasso", places), axis_around("coefficient", heights)};
  const Index named = std::min(std::ssize(curves), most_named_terms);
  for (Index k = named; k < std::ssize(curves); ++k) {
    std::tie(curves[k].text, curves[k].opacity) = std::pair{"", 0.4};
    figure.layers.push_back(curves[k]);
  }
  for (Index k = 0; k < named; ++k) {
    curves[k].colour = class_colour(k);
    figure.layers.push_back(curves[k]);
  }
  if (const double best = std::get<double>(tuning.results[tuning.best].options.at("lasso")); best > 0) {
    figure.layers.push_back({Shape::dashes,
                             ink,
                             fmt::format("best, {:g}", best),
                             std::vector(2, std::log10(best)),
                             {figure.y.from, figure.y.to}});
  }
  return figure;
}

}  // namespace gramian::cli
