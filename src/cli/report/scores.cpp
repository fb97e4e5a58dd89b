#include "cli/report/scores.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/text.hpp"

namespace gramian::cli {
namespace {

bool stands_for(const Model& model, double answer, const std::string& name) {
  try {
    return label(model, answer) == name;
  } catch (const OptionError&) {
    return false;
  }
}

// What predict() answers for each class: its number, or a position, which skips the classes that had no weight.
std::vector<double> class_answers(const Model& model) {
  constexpr Index last_position = 100'000;
  std::vector<double> answers;
  for (Index position = 0; const std::string& name : model.classes()) {
    std::string digits = name;
    std::ranges::replace(digits, ',', '.');
    if (const auto number = parse<double>(digits); number && stands_for(model, *number, name)) {
      answers.push_back(*number);
      continue;
    }
    while (position < last_position && !stands_for(model, static_cast<double>(position), name)) ++position;
    answers.push_back(static_cast<double>(position));
  }
  return answers;
}

Confusion count_confusion(const Model& model, std::span<const double> answers, const Targets& y,
                          const detail::Group& group) {
  const Index classes = std::ssize(model.classes());
  const std::vector truth = group.join(true_classes(model, y));
  const std::vector predicted = group.join(predicted_classes(model, answers));
  Confusion found;
  found.counts.resize(std::max(classes, std::ranges::max(truth) + 1), std::vector<Index>(classes));
  for (Index row = 0; row < std::ssize(truth); ++row) ++found.counts[truth[row]][predicted[row]];
  for (Index c = 0; c < classes; ++c) found.accuracy += static_cast<double>(found.counts[c][c]);
  found.accuracy /= static_cast<double>(truth.size());
  return found;
}

ErrorFigures measure_errors(const Model& model, std::span<const double> answers, const Targets& y) {
  ErrorFigures found{score(model, answers, y)};
  const VectorView truth = y.values();
  const auto rows = static_cast<double>(y.size());
  // About the first value, so that a constant target has no variation at all.
  double mean = 0;
  for (Index row = 0; row < y.size(); ++row) mean += (truth[row] - truth[0]) / rows;
  double variation = 0;
  double rss = 0;
  for (Index row = 0; row < y.size(); ++row) {
    const double error = std::abs(answers[row] - truth[row]);
    found.mae += error / rows;
    if (error > found.max_error) std::tie(found.max_error, found.worst_row) = std::pair{error, row};
    rss += error * error;
    variation += std::pow(truth[row] - truth[0] - mean, 2);
  }
  found.r_squared = variation > 0 ? 1 - (rss / variation) : NAN;
  return found;
}

}  // namespace

// Targets do not show their labels, but score() compares them: each distinct one is scored alone against the classes.
std::vector<Index> true_classes(const Model& model, const Targets& y) {
  const VectorView values = y.values();
  const std::vector answers = class_answers(model);
  const Index classes = std::ssize(answers);
  std::map<double, Index> first_row;
  for (Index row = 0; row < y.size(); ++row) first_row.try_emplace(values[row], row);

  std::map<double, Index> class_of;
  std::vector<double> alone(y.size());
  std::vector<double> guesses(y.size());
  const Targets weighted = y.with_weights(alone);
  // A column of quantities would cost a pass for each value. Their labels are numbers, which can be looked up.
  const bool quantities = std::ssize(first_row) > classes + 100 && parse<double>(model.classes()[0]);
  for (Index next = 0; const auto& [value, row] : first_row) {
    Index& found = class_of[value] = classes;
    if (quantities && std::ranges::count(answers, value) == 0) continue;
    alone[row] = 1;
    // Both are sorted, so the first try is usually right.
    for (Index tries = 0; tries < classes && found == classes; ++tries, next = (next + 1) % classes) {
      guesses[row] = answers[next];
      if (score(model, guesses, weighted) == 1) found = next;
    }
    alone[row] = 0;
  }
  std::vector<Index> truth(y.size());
  for (Index row = 0; row < y.size(); ++row) truth[row] = class_of[values[row]];
  return truth;
}

std::vector<Index> predicted_classes(const Model& model, std::span<const double> answers) {
  std::map<double, Index> class_of;
  std::vector<Index> predicted;
  predicted.reserve(answers.size());
  for (const double answer : answers) {
    const auto [entry, is_new] = class_of.try_emplace(answer);
    if (is_new) entry->second = std::ranges::find(model.classes(), label(model, answer)) - model.classes().begin();
    predicted.push_back(entry->second);
  }
  return predicted;
}

Scores compare(const Model& model, std::span<const double> answers, const Targets& y, const detail::Group& group) {
  if (group.all(y.size() == 0) || group.any(y.size() != std::ssize(answers))) return {};
  if (!model.classes().empty()) return count_confusion(model, answers, y, group);
  if (y.size() > 0) static_cast<void>(score(model, answers, y));  // it refuses text
  std::vector<double> truth(y.size());
  for (Index row = 0; row < y.size(); ++row) truth[row] = y.values()[row];
  truth = group.join(std::move(truth));
  return measure_errors(model, group.join(std::vector(answers.begin(), answers.end())), truth);
}

}  // namespace gramian::cli
