#include "data/expression_plan.hpp"

#include "support/dates.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

std::vector<backend::Step> push_feature(const Reference& reference, const Source& source, const Categories& categories,
                                        std::vector<backend::Input>& inputs) {
  using backend::Operation;
  const auto fault = [&](std::string_view cause) {
    return Error(source.point_at(reference.place, fmt::format("{} {}", quote(reference.name), cause)));
  };
  const Index column = reference.column.value_or(0);
  const auto category = categories.find(column);
  const backend::Step input{Operation::input, std::ssize(inputs)};
  inputs.push_back({column});
  if (!reference.text) {
    if (category != categories.end()) throw fault("is a category, and not a number");
    return {input};
  }
  if (category == categories.end()) {
    const std::optional days = parse_date(*reference.text);
    if (!days) throw fault("holds numbers, and cannot equal a text");
    return {input, {Operation::number, 0, *days}, {Operation::equal}};
  }
  const std::vector<std::string>& levels = category->second;
  const std::optional level = ColumnNames(levels).find(*reference.text);
  if (!level) throw fault(fmt::format("has no level {}; it has {}", quote(*reference.text), listed(levels)));
  inputs.back() = {column, {}, *level, std::ssize(levels)};
  return {input};
}

}  // namespace

backend::BasisPlan plan_of(const Expression& expression, const Source& source, const Categories& categories) {
  backend::BasisPlan plan;
  plan.steps =
      expression.bound([&](const Reference& each) { return push_feature(each, source, categories, plan.inputs); });
  plan.program_starts.push_back(std::ssize(plan.steps));
  plan.starts.push_back(1);
  plan.factors.push_back(std::ssize(plan.inputs));
  return plan;
}

}  // namespace gramian::detail
