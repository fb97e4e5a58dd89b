#include "cli/report.hpp"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace gramian::cli {
namespace {

using Json = nlohmann::ordered_json;

// A readable report lists no more terms or classes than this.
constexpr std::size_t most_listed = 12;

template <class T>
Json list(std::span<const T> items) {
  return std::vector<T>(items.begin(), items.end());
}

// Numbers that are not finite become null, and file names that are not UTF-8 lose those bytes.
std::string dump(const Json& object) { return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

Json common_keys(const Summary& summary, double read_seconds) {
  return {{"kind", summary.kind},         {"device", summary.device},
          {"solver", summary.solver},     {"rows", summary.rows},
          {"features", summary.features}, {"converged", summary.converged},
          {"warnings", summary.warnings}, {"seconds", {{"read", read_seconds}, {"fit", summary.seconds}}}};
}

// Users' text as it is, unless a terminal would obey some of it.
std::string shown(const std::string& text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' '; }) ? quote(text) : text;
}

template <class... Args>
std::string line(std::string_view name, fmt::format_string<Args...> format, Args&&... args) {
  return fmt::format("  {:<16} {}\n", name, fmt::format(format, std::forward<Args>(args)...));
}

std::string heading(const Summary& summary, double read_seconds) {
  return fmt::format("{} on {}: {}, {}; read in {:.3f} s, fitted in {:.3f} s\n", summary.kind, summary.device,
                     counted(summary.rows, "row"), counted(summary.features, "feature"), read_seconds, summary.seconds);
}

std::string and_more(std::size_t count, std::size_t most) {
  return count > most ? fmt::format("  ... and {} more; --json lists them all\n", count - most) : "";
}

std::string equation(const Model& model) {
  std::string text = "\n";
  text += line("intercept", "{: .10g}", model.intercept());
  const std::size_t count = model.terms().size();
  for (std::size_t t = 0; t < std::min(count, most_listed); ++t)
    text += line(shown(model.terms()[t]), "{: .10g}", model.coefficients()[t]);
  return text + and_more(count, most_listed);
}

std::string class_line(const Model& model) {
  std::string classes;
  for (const std::string& name : model.classes().first(std::min(model.classes().size(), most_listed))) {
    classes += (classes.empty() ? "" : ", ") + shown(name);
  }
  if (model.classes().size() > most_listed) classes += fmt::format(", ... ({} in all)", model.classes().size());
  return line("classes", "{}", classes);
}

std::string estimate_table(const Model& model, const LeastSquaresSummary& summary) {
  // Where there are many, the first few tell no more than the rest.
  const std::size_t count = model.terms().size() <= 40 ? model.terms().size() : most_listed;
  std::size_t width = std::string_view("intercept").size();
  for (const std::string& term : model.terms().first(count)) width = std::max(width, shown(term).size());
  const auto row = [&](const std::string& name, const Estimate& e) {
    return fmt::format("  {:<{}} {:>16.10g} {:>11.5g} {:>9.4g} {:>9.2g} {:>12.5g} {:>12.5g}\n", name, width, e.value,
                       e.standard_error, e.t, e.p, e.lower, e.upper);
  };
  std::string text = fmt::format("\n  {:<{}} {:>16} {:>11} {:>9} {:>9} {:>12} {:>12}\n", "term", width, "estimate",
                                 "std error", "t", "p", "95% from", "to");
  if (summary.has_intercept) text += row("intercept", summary.intercept);
  for (std::size_t t = 0; t < count; ++t) text += row(shown(model.terms()[t]), summary.estimates[t]);
  return text + and_more(model.terms().size(), count);
}

void add_estimates(Json& object, const LeastSquaresSummary& summary) {
  const auto add = [&](const std::string& name, const auto& field) {
    object["intercept_" + name] = summary.has_intercept ? Json(std::invoke(field, summary.intercept)) : Json();
    Json& values = object[name + "s"] = Json::array();
    for (const Estimate& estimate : summary.estimates) values.push_back(std::invoke(field, estimate));
  };
  add("standard_error", &Estimate::standard_error);
  add("t_value", &Estimate::t);
  add("p_value", &Estimate::p);
  add("confidence_interval", [](const Estimate& estimate) { return std::pair{estimate.lower, estimate.upper}; });
}

}  // namespace

std::string report(const Fit<LeastSquaresSummary>& fit, double read_seconds, bool json) {
  const auto& [model, summary] = fit;
  if (json) {
    Json object = common_keys(summary, read_seconds);
    object.update({{"terms", list(model.terms())},
                   {"coefficients", list(model.coefficients())},
                   {"intercept", model.intercept()},
                   {"rss", summary.rss},
                   {"risk", summary.risk},
                   {"r_squared", summary.r_squared},
                   {"r_squared_about", summary.has_intercept ? "mean" : "zero"},
                   {"residual_deviation", summary.residual_deviation},
                   {"degrees_of_freedom", summary.degrees_of_freedom},
                   {"rank", summary.rank},
                   {"condition", summary.condition}});
    add_estimates(object, summary);
    return dump(object);
  }
  return heading(summary, read_seconds) +
         line("R²", "{:.6g}{}", summary.r_squared,
              summary.has_intercept ? "" : " (uncentred: about 0, as there is no intercept)") +
         line("risk", "{:.6g} (rss {:.6g})", summary.risk, summary.rss) +
         line("residuals", "deviation {:.6g} on {:.8g} degrees of freedom", summary.residual_deviation,
              summary.degrees_of_freedom) +
         line("solver", "{}, rank {}, condition {:.3g}", summary.solver, summary.rank, summary.condition) +
         estimate_table(model, summary);
}

std::string report(const Fit<KernelRidgeSummary>& fit, double read_seconds, bool json) {
  const auto& [model, summary] = fit;
  const bool linear = !model.terms().empty();
  if (json) {
    Json object = common_keys(summary, read_seconds);
    object.update({{"rss", summary.rss}, {"r_squared", summary.r_squared}, {"kkt_violation", summary.kkt_violation}});
    if (summary.gamma) object["gamma"] = *summary.gamma;
    if (linear)
      object.update({{"terms", list(model.terms())},
                     {"coefficients", list(model.coefficients())},
                     {"intercept", model.intercept()}});
    return dump(object);
  }
  return heading(summary, read_seconds) + line("R²", "{:.6g} (rss {:.6g})", summary.r_squared, summary.rss) +
         (summary.gamma ? line("gamma", "{:.6g}", *summary.gamma) : "") + (linear ? equation(model) : "");
}

std::string report(const Fit<ClassifierSummary>& fit, double read_seconds, bool json) {
  const auto& [model, summary] = fit;
  if (json) {
    Json object = common_keys(summary, read_seconds);
    object.update({{"classes", list(model.classes())}, {"rank", summary.rank}, {"terms", list(model.terms())}});
    if (summary.objective) object.update({{"objective", *summary.objective}, {"iterations", summary.iterations}});
    if (model.outputs() == 1)
      object.update({{"coefficients", list(model.coefficients())}, {"intercept", model.intercept()}});
    for (Index k = 0; k < model.outputs() && model.outputs() > 1; ++k) {
      object["class_coefficients"].push_back(list(model.coefficients(k)));
      object["class_intercepts"].push_back(model.intercept(k));
    }
    return dump(object);
  }
  std::string text =
      heading(summary, read_seconds) + class_line(model) + line("solver", "{}, rank {}", summary.solver, summary.rank);
  if (summary.objective) {
    text += line("converged", "{}, after {}", summary.converged ? "yes" : "no", counted(summary.iterations, "step")) +
            line("objective", "{:.10g}", *summary.objective);
  }
  return model.outputs() == 1 ? text + equation(model) : text;
}

std::string report(const Fit<SvmSummary>& fit, double read_seconds, bool json) {
  const auto& [model, summary] = fit;
  const bool one_problem = model.outputs() == 1;
  const bool has_classes = !model.classes().empty() && model.kind() != "one-class";
  if (json) {
    Json object = common_keys(summary, read_seconds);
    if (!model.classes().empty()) object["classes"] = list(model.classes());
    if (!summary.closest_points.empty()) object["closest_points"] = summary.closest_points;
    if (summary.cost) object["cost"] = *summary.cost;
    if (summary.epsilon) object["epsilon"] = *summary.epsilon;
    object.update({{"objective", summary.objective},
                   {"support_vectors", summary.support_vectors},
                   {"kkt_violation", summary.kkt_violation},
                   {"duality_gap", summary.duality_gap},
                   {"iterations", summary.iterations}});
    if (summary.gamma) object["gamma"] = *summary.gamma;
    if (one_problem) {
      object["intercept"] = model.intercept();
      if (has_classes) object["margin"] = summary.margin ? Json(*summary.margin) : Json();
      if (!model.terms().empty())
        object.update({{"terms", list(model.terms())}, {"coefficients", list(model.coefficients())}});
    }
    return dump(object);
  }
  std::string text = heading(summary, read_seconds) + (has_classes ? class_line(model) : "") +
                     line("converged", "{}: KKT violation {:.3g} after {} of {}", summary.converged ? "yes" : "no",
                          summary.kkt_violation, counted(summary.iterations, "step"), summary.solver) +
                     line("objective", "{:.10g} (duality gap {:.2g})", summary.objective, summary.duality_gap) +
                     line("support vectors", "{}", summary.support_vectors);
  if (summary.gamma) text += line("gamma", "{:.6g}", *summary.gamma);
  if (summary.margin) text += line("margin", "{:.6g}", *summary.margin);
  if (summary.cost) text += line("as svc", "cost {:.6g}", *summary.cost);
  if (summary.epsilon) text += line("as svr", "epsilon {:.6g}", *summary.epsilon);
  for (std::size_t c = 0; c < summary.closest_points.size() && model.terms().size() <= most_listed; ++c) {
    text += line("nearest of " + shown(model.classes()[c]), "({:.6g})", fmt::join(summary.closest_points[c], ", "));
  }
  if (one_problem && !model.terms().empty()) text += equation(model);
  return text;
}

std::string report(const PredictSummary& summary, bool json) {
  if (json) {
    Json object{{"rows", summary.rows},
                {"device", summary.device},
                {"warnings", summary.warnings},
                {"seconds", {{"read", summary.read_seconds}, {"predict", summary.predict_seconds}}}};
    if (summary.score) object[summary.classifier ? "accuracy" : "rmse"] = *summary.score;
    return dump(object);
  }
  std::string text = fmt::format("predicted {} on {} in {:.3f} s", counted(summary.rows, "row"), summary.device,
                                 summary.predict_seconds);
  if (summary.score) {
    text += summary.classifier ? fmt::format(": accuracy {:.2f}%", 100 * *summary.score)
                               : fmt::format(": RMSE {:.6g}", *summary.score);
  }
  return text + "\n";
}

std::string report(const std::vector<DeviceInfo>& devices, bool json) {
  Json entries = Json::array();
  std::string text;
  for (const auto& [name, usable, description] : devices) {
    entries.push_back({{"name", name}, {"usable", usable}, {"description", description}});
    text += fmt::format("{:<7} {}{}\n", name, usable ? "" : "not available: ", description);
  }
  return json ? dump({{"devices", entries}}) : text;
}

}  // namespace gramian::cli
