// The reports of `predict` and `inspect`.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/report/equation.hpp"
#include "cli/report/json.hpp"
#include "cli/report/report.hpp"
#include "cli/report/wording.hpp"

namespace gramian::cli {
namespace {

std::string percent(Index part, Index whole) {
  return whole == 0 ? "-" : fmt::format("{:.1f}%", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

// With many classes it keeps to the rates, since the matrix would not fit a screen.
std::string confusion_table(const Model& model, const Confusion& confusion) {
  const std::span classes = model.classes();
  const std::size_t columns = classes.size() <= most_listed ? classes.size() : 0;
  std::vector<std::vector<std::string>> rows{{columns > 0 ? "true \\ predicted" : "true class"}};
  for (const std::string& name : classes.first(columns)) rows[0].push_back(shown(name));
  rows[0].insert(rows[0].end(), {"rows", "recall", "precision"});
  constexpr std::size_t most_rows = 40;
  for (std::size_t c = 0; c < std::min(confusion.counts.size(), most_rows); ++c) {
    const std::vector<Index>& counts = confusion.counts[c];
    const Index total = std::reduce(counts.begin(), counts.end());
    std::vector<std::string>& row = rows.emplace_back(1, c < classes.size() ? shown(classes[c]) : "(other labels)");
    for (std::size_t p = 0; p < columns; ++p) row.push_back(fmt::to_string(counts[p]));
    row.push_back(fmt::to_string(total));
    if (c == classes.size()) continue;
    Index predicted = 0;
    for (const std::vector<Index>& other : confusion.counts) predicted += other[c];
    row.insert(row.end(), {percent(counts[c], total), percent(counts[c], predicted)});
  }
  return fmt::format("\n{}{}", table(rows, 1), and_more(confusion.counts.size(), most_rows));
}

// It goes on from the middle of a line.
std::string score_text(const Model& model, const Scores& scores) {
  if (const auto* confusion = std::get_if<Confusion>(&scores)) {
    return fmt::format(": accuracy {:.2f}%\n", 100 * confusion->accuracy) + confusion_table(model, *confusion);
  }
  const auto* errors = std::get_if<ErrorFigures>(&scores);
  if (errors == nullptr) return "\n";
  return fmt::format(": RMSE {:.6g}\n", errors->rmse) + line("MAE", "{:.6g}", errors->mae) +
         line("largest error", "{:.6g}, in row {}", errors->max_error, errors->worst_row + 1) +
         (std::isnan(errors->r_squared) ? "" : line("R²", "{:.6g}", errors->r_squared));
}

void add_scores(Json& object, const Model& model, const Scores& scores) {
  if (const auto* confusion = std::get_if<Confusion>(&scores)) {
    object.update(
        {{"accuracy", confusion->accuracy}, {"classes", list(model.classes())}, {"confusion", confusion->counts}});
  } else if (const auto* errors = std::get_if<ErrorFigures>(&scores)) {
    object.update({{"rmse", errors->rmse},
                   {"mae", errors->mae},
                   {"max_error", errors->max_error},
                   {"r_squared", errors->r_squared}});
  }
}

Json model_keys(const Model& model, const ModelFacts& facts) {
  Json object{{"kind", model.kind()},
              {"features", model.features().size()},
              {"feature_names", list(model.features())},
              {"categories", categories(model)},
              {"target", facts.target},
              {"equation", equation(model, facts)}};
  if (!model.classes().empty()) object["classes"] = list(model.classes());
  if (!facts.kernel.empty()) {
    object.update({{"kernel", facts.kernel}, {"support_vectors", model.support_rows().size()}});
    if (facts.kernel != "linear" && facts.kernel != "precomputed") object["gamma"] = facts.gamma;
    Json& rows = object["support_rows"] = Json::array();
    for (const Index row : model.support_rows()) rows.push_back(row + 1);
  }
  const bool linear = !model.terms().empty();
  if (linear) object["terms"] = list(model.terms());
  if (model.outputs() == 1) {
    if (linear) object["coefficients"] = list(model.coefficients());
    object["intercept"] = model.intercept();
    return object;
  }
  for (Index output = 0; output < model.outputs(); ++output) {
    if (linear) object["output_coefficients"].push_back(list(model.coefficients(output)));
    object["output_intercepts"].push_back(model.intercept(output));
  }
  return object;
}

std::string model_text(const Model& model, const ModelFacts& facts) {
  return fmt::format("{} on {}\n", model.kind(), counted(std::ssize(model.features()), "feature")) +
         list_line("features", model.features()) + category_line(model) + list_line("classes", model.classes()) +
         (facts.kernel.empty() ? "" : line("support vectors", "{}", model.support_rows().size())) + "\n" +
         equation(model, facts);
}

std::string row_line(std::string_view name, std::span<const Index> rows) {
  const std::span first = rows.first(std::min(rows.size(), most_listed));
  return line(name, "{}{}{}{}", counted(std::ssize(rows), "row"), rows.empty() ? "" : ": ", fmt::join(first, ", "),
              first.size() < rows.size() ? ", ..." : "");
}

}  // namespace

std::string report(const Model& model, const PredictSummary& summary, bool json) {
  if (json) {
    Json object{{"rows", summary.rows},
                {"device", summary.device},
                {"warnings", summary.warnings},
                {"seconds", {{"read", summary.read_seconds}, {"predict", summary.predict_seconds}}}};
    add_scores(object, model, summary.scores);
    return dump(object);
  }
  return fmt::format("predicted {} on {} in {:.3f} s", counted(summary.rows, "row"), summary.device,
                     summary.predict_seconds) +
         score_text(model, summary.scores);
}

std::string report(const Model& model, bool json) {
  const ModelFacts facts = facts_of(model);
  return json ? dump(model_keys(model, facts)) : model_text(model, facts);
}

std::string report(const Outcome& outcome, bool json) {
  const Model& model = outcome.model;
  const Features& x = outcome.data.x;
  const Scores scores = compare(model, outcome.answers, outcome.data.y);
  std::vector<std::tuple<const char*, const char*, std::vector<Index>>> lists;
  if (has_margin(model) && model.outputs() == 1 && outcome.has_targets()) {
    const auto [outside, on, inside, misclassified] = outcome.margin_rows();
    lists = {{"outside_margin", "outside margin", outside},
             {"on_margin", "on the margin", on},
             {"inside_margin", "inside margin", inside},
             {"misclassified", "misclassified", misclassified}};
  } else if (model.kind() == "one-class" || (!model.classes().empty() && outcome.has_targets())) {
    const bool outliers = model.kind() == "one-class";
    const std::vector predicted = predicted_classes(model, outcome.answers);
    std::vector<Index> rows;
    for (Index row = 0; row < x.rows(); ++row) {
      if (predicted[row] != (outliers ? 1 : outcome.classes[row])) rows.push_back(row + 1);
    }
    const char* name = outliers ? "outliers" : "misclassified";
    lists = {{name, name, rows}};
  }
  if (json) {
    Json object = model_keys(model, outcome.facts);
    object.update({{"rows", x.rows()}, {"warnings", list(x.warnings())}});
    add_scores(object, model, scores);
    for (const auto& [key, name, rows] : lists) object[key] = rows;
    return dump(object);
  }
  std::string text = model_text(model, outcome.facts) + "\non " + counted(x.rows(), "row") + score_text(model, scores);
  if (!lists.empty() && outcome.has_targets()) text += "\n";
  for (const auto& [key, name, rows] : lists) text += row_line(name, rows);
  return text;
}

}  // namespace gramian::cli
