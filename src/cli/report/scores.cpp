#include "cli/report/scores.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "cli/report/layout.hpp"
#include "options/search_lists.hpp"

namespace gramian::cli {
namespace {

// A score, under its key in JSON and its name for a reader.
struct ScoreName {
  double Scores::* score;
  const char* key;
  const char* name;
};

std::span<const ScoreName> scores_of(const Model& model) {
  static constexpr std::array<ScoreName, 3> of_regression{
      {{&Scores::rmse, "rmse", "RMSE"}, {&Scores::mae, "mae", "MAE"}, {&Scores::r_squared, "r_squared", "R²"}}};
  static constexpr std::array<ScoreName, 5> of_classes{
      {{&Scores::accuracy, "accuracy", "accuracy"},
       {&Scores::balanced_accuracy, "balanced_accuracy", "balanced accuracy"},
       {&Scores::f1, "f1", "F1"},
       {&Scores::auc, "auc", "AUC"},
       {&Scores::log_loss, "log_loss", "log-loss"}}};
  return model.classes().empty() ? std::span<const ScoreName>(of_regression) : of_classes;
}

std::string score_table(const Model& model, const Evaluation& found) {
  const auto digits = [&](double value) {
    return model.classes().empty() ? fmt::format("{:.6g}", value) : fmt::format("{:.4f}", value);
  };
  std::vector<std::vector<std::string>> rows{{"", "model", "best constant"}};
  for (const auto& [score, key, name] : scores_of(model)) {
    if (!std::isnan(found.scores.*score))
      rows.push_back({name, digits(found.scores.*score), digits(found.constant.*score)});
  }
  return table(rows, 1);
}

std::string percent(Index part, Index whole) {
  return whole == 0 ? "-" : fmt::format("{:.1f}%", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

// With many classes it keeps to the rates, since the matrix would not fit a screen.
std::string confusion_table(const Model& model, const std::vector<std::vector<Index>>& confusion) {
  const std::span classes = model.classes();
  const std::size_t columns = classes.size() <= most_listed ? classes.size() : 0;
  std::vector<std::vector<std::string>> rows{{columns > 0 ? "true \\ predicted" : "true class"}};
  for (const std::string& name : classes.first(columns)) rows[0].push_back(shown(name));
  rows[0].insert(rows[0].end(), {"rows", "recall", "precision"});
  constexpr std::size_t most_rows = 40;
  for (std::size_t c = 0; c < std::min(confusion.size(), most_rows); ++c) {
    const std::vector<Index>& counts = confusion[c];
    const Index total = std::reduce(counts.begin(), counts.end());
    std::vector<std::string>& row = rows.emplace_back(1, c < classes.size() ? shown(classes[c]) : "(other labels)");
    for (std::size_t p = 0; p < columns; ++p) row.push_back(fmt::to_string(counts[p]));
    row.push_back(fmt::to_string(total));
    if (c == classes.size()) continue;
    Index predicted = 0;
    for (const std::vector<Index>& other : confusion) predicted += other[c];
    row.insert(row.end(), {percent(counts[c], total), percent(counts[c], predicted)});
  }
  return fmt::format("\n{}{}", table(rows, 1), and_more(confusion.size(), most_rows));
}

// The features, from the most important down.
std::vector<Index> by_importance(const Importance& found) {
  std::vector<Index> order(found.falls.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index c) { return std::fmax(found.falls[c], -HUGE_VAL); });
  return order;
}

}  // namespace

std::string score_text(const Model& model, const std::optional<Evaluation>& found, Index rows) {
  if (!found) return "\n";
  const Scores& own = found->scores;
  const std::string scored = own.rows == rows ? "" : fmt::format(", over the {} with a target", own.rows);
  if (!model.classes().empty()) {
    return fmt::format(": accuracy {:.2f}%{}\n{}{}", 100 * own.accuracy, scored, score_table(model, *found),
                       confusion_table(model, own.confusion));
  }
  return fmt::format(": RMSE {:.6g}{}\n{}", own.rmse, scored, score_table(model, *found));
}

std::string largest_error_line(const std::optional<Evaluation>& found) {
  if (!found || std::isnan(found->scores.max_error)) return {};
  return fmt::format("  the largest error is {:.6g}, in row {}\n", found->scores.max_error,
                     found->scores.worst_row + 1);
}

Json score_keys(const Model& model, const std::optional<Evaluation>& found) {
  Json object = Json::object();
  if (!found) return object;
  Json constant;
  for (const auto& [score, key, name] : scores_of(model)) {
    object[key] = found->scores.*score;
    constant[key] = found->constant.*score;
  }
  if (model.classes().empty()) {
    object["max_error"] = found->scores.max_error;
  } else {
    object.update({{"classes", list(model.classes())}, {"confusion", found->scores.confusion}});
  }
  object.update({{"scored_rows", found->scores.rows}, {"constant", constant}});
  return object;
}

std::string importance_text(const Model& model, const Importance& found) {
  constexpr std::size_t most_columns = 40;
  const std::string_view change = detail::is_loss(found.metric) ? "rise" : "fall";
  std::vector<std::vector<std::string>> rows{
      {"shuffled column", fmt::format("{} in {}", change, detail::name_of(found.metric))}};
  for (const Index c : by_importance(found)) {
    if (rows.size() <= most_columns)
      rows.push_back({shown(model.features()[c]), fmt::format("{:.4g}", found.falls[c])});
  }
  return fmt::format("\n{}{}", table(rows, 1), and_more(found.falls.size(), most_columns));
}

Json importance_keys(const Model& model, const Importance& found) {
  Json falls = Json::object();
  for (const Index c : by_importance(found)) falls[model.features()[c]] = found.falls[c];
  return {{"importance", falls}, {"importance_metric", detail::name_of(found.metric)}};
}

}  // namespace gramian::cli
