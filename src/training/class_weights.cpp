#include "training/class_weights.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

Index find_class(const Training& training, const std::string& label) {
  const Schema& schema = training.schema;
  const Index classes = std::ssize(schema.classes);
  Index found = std::ranges::find(schema.classes, label) - schema.classes.begin();
  if (const auto value = parse<double>(label); found == classes && value && !schema.text_classes) {
    found = std::ranges::find(schema.class_values, *value) - schema.class_values.begin();
  }
  if (found == classes)
    found = std::ranges::find(schema.classes, lower_case(label), lower_case) - schema.classes.begin();
  if (found == classes) {
    fail("{}: a weight is given for class {}, and the classes are {}", training.kind, quote(label),
         listed(schema.classes));
  }
  return found;
}

}  // namespace

std::vector<double> class_weights(const Training& training, const ClassWeights& given, std::span<const double> totals) {
  std::vector<double> weights;
  for (const double total : totals)
    weights.push_back(given.balanced ? training.total_weight() / (static_cast<double>(totals.size()) * total) : 1);
  for (const auto& [label, weight] : given.by_label) weights[find_class(training, label)] *= weight;
  if (const auto left = std::ranges::count_if(weights, [](double weight) { return weight > 0; }); left < 2)
    fail("{}: it takes two classes or more, and the class weights leave {}", training.kind, left);
  return weights;
}

Data with_class_weights(Context& context, std::string_view kind, const ClassWeights& given, const Features& x,
                        const Targets& y, const Control& control) {
  if (!given.balanced && given.by_label.empty()) return {x, y};
  Training training(context, kind, x, y, control);
  const std::vector class_of = training.find_classes();
  std::vector weights = training.host_weights();
  std::vector<double> totals(training.schema.classes.size());
  for (std::size_t row = 0; row < weights.size(); ++row) totals[class_of[row]] += weights[row];
  training.split.add_up(totals);
  const std::vector factors = class_weights(training, given, totals);
  for (std::size_t row = 0; row < weights.size(); ++row) weights[row] *= factors[class_of[row]];
  return {training.share.x, training.share.y.with_weights(std::move(weights))};
}

}  // namespace gramian::detail
