#include "basis/plan_file.hpp"

#include <algorithm>
#include <limits>

#include "basis/kernel.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::BasisPlan;
using backend::Operation;

constexpr Index most = std::numeric_limits<int>::max();

template <class T, class Item, class Field>
std::vector<T> each(const std::vector<Item>& items, const Field& field) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(static_cast<T>(field(item)));
  return values;
}

void load_inputs(Archive& archive, Index columns, BasisPlan& plan) {
  const auto from =
      archive.take_integers("basis.inputs.column", Archive::any_size, 0, columns + plan.callable_values - 1);
  const Index count = std::ssize(from);
  const auto shifts = archive.take_reals("basis.inputs.shift", count);
  const auto scales = archive.take_reals("basis.inputs.scale", count);
  const auto level = archive.take_integers("basis.inputs.level", count, 0, most);
  const auto levels = archive.take_integers("basis.inputs.levels", count, 0, most);
  for (Index k = 0; k < count; ++k) plan.inputs.push_back({from[k], {shifts[k], scales[k]}, level[k], levels[k]});
}

bool in_range(const backend::Step& step, const BasisPlan& plan) {
  if (step.operation == Operation::input) return step.index >= 0 && step.index < std::ssize(plan.inputs);
  if (step.operation == Operation::spline)
    return step.index >= 0 && step.index + backend::spline_knots <= std::ssize(plan.knots);
  if (step.operation == Operation::among) {
    return step.index >= 0 && step.number >= 1 &&
           step.number <= static_cast<double>(std::ssize(plan.knots) - step.index);
  }
  return step.index <= backend::most_degree;
}

void load_programs(Archive& archive, BasisPlan& plan) {
  plan.knots = archive.take_reals("basis.knots");
  const auto operations =
      archive.take_integers("basis.steps.operation", Archive::any_size, 0, static_cast<Index>(backend::last_operation));
  const Index count = std::ssize(operations);
  const auto indices = archive.take_integers("basis.steps.index", count, -backend::most_degree, most);
  const auto numbers = archive.take_reals("basis.steps.number", count);
  for (Index k = 0; k < count; ++k)
    plan.steps.push_back({static_cast<Operation>(operations[k]), indices[k], numbers[k]});
  plan.program_starts = archive.take_starts("basis.program_starts", Archive::any_size, count);
  for (Index p = 0; p < plan.programs(); ++p) {
    int height = 0;
    for (Index k = plan.program_starts[p]; k < plan.program_starts[p + 1]; ++k) {
      height += 1 - operands(plan.steps[k].operation);
      if (height < 1 || height > backend::most_stack || !in_range(plan.steps[k], plan)) damaged("basis.steps");
    }
    if (height != 1) damaged("basis.steps");
  }
}

void save_layer(Archive& archive, const std::string& name, const backend::Layer& layer) {
  save_function(archive, name + ".kernel", layer.kernel.function);
  archive.put(name + ".first", std::vector{layer.first_input, layer.first_term});
  archive.put(name + ".shift", layer.kernel.shift);
  archive.put(name + ".scale", std::vector{layer.kernel.scale});
  archive.put(name + ".centres", layer.centres, layer.inputs());
  archive.put(name + ".offsets", layer.offsets);
  archive.put(name + ".activation", std::vector{static_cast<Index>(layer.activation.shape)});
  archive.put(name + ".gain", std::vector{layer.activation.gain});
  archive.put(name + ".whitening", layer.whitening ? layer.whitening->values : std::vector<double>{}, layer.terms());
}

backend::Layer load_layer(Archive& archive, const std::string& name, const BasisPlan& plan) {
  using Shape = backend::Activation::Shape;
  const auto first = archive.take_integers(name + ".first", 2, 0, most);
  backend::Layer layer;
  layer.first_input = first[0];
  layer.first_term = first[1];
  layer.kernel = {load_function(archive, name + ".kernel"), archive.take_reals(name + ".shift"),
                  archive.take_reals(name + ".scale", 1)[0]};
  layer.offsets = archive.take_reals(name + ".offsets");
  layer.centres = archive.take_reals(name + ".centres", layer.inputs() * layer.terms());
  layer.activation = {
      static_cast<Shape>(archive.take_integers(name + ".activation", 1, 0, static_cast<Index>(Shape::logistic))[0]),
      archive.take_reals(name + ".gain", 1)[0]};
  if (layer.centres.empty() || first[0] + layer.inputs() > std::ssize(plan.inputs) ||
      first[1] + layer.terms() > plan.terms())
    damaged(name);
  if (std::vector values = archive.take_reals(name + ".whitening"); !values.empty()) {
    if (std::ssize(values) != layer.terms() * layer.terms()) damaged(name);
    layer.whitening =
        std::make_shared<const backend::Dense>(backend::Dense{layer.terms(), layer.terms(), std::move(values)});
  }
  return layer;
}

}  // namespace

void save_plan(Archive& archive, const BasisPlan& plan) {
  archive.put("basis.callable_values", std::vector{plan.callable_values});
  archive.put("basis.inputs.column", each<Index>(plan.inputs, [](const auto& input) { return input.column; }));
  archive.put("basis.inputs.shift", each<double>(plan.inputs, [](const auto& input) { return input.map.shift; }));
  archive.put("basis.inputs.scale", each<double>(plan.inputs, [](const auto& input) { return input.map.scale; }));
  archive.put("basis.inputs.level", each<Index>(plan.inputs, [](const auto& input) { return input.level; }));
  archive.put("basis.inputs.levels", each<Index>(plan.inputs, [](const auto& input) { return input.levels; }));
  archive.put("basis.steps.operation", each<Index>(plan.steps, [](const auto& step) { return step.operation; }));
  archive.put("basis.steps.index", each<Index>(plan.steps, [](const auto& step) { return step.index; }));
  archive.put("basis.steps.number", each<double>(plan.steps, [](const auto& step) { return step.number; }));
  archive.put("basis.program_starts", plan.program_starts);
  archive.put("basis.knots", plan.knots);
  archive.put("basis.term_starts", plan.starts);
  archive.put("basis.factors", plan.factors);
  archive.put("basis.layers", std::vector{std::ssize(plan.layers)});
  for (Index k = 0; k < std::ssize(plan.layers); ++k)
    save_layer(archive, fmt::format("basis.layer{}", k), plan.layers[k]);
}

BasisPlan load_plan(Archive& archive, Index columns, const BasisFunction& callable) {
  BasisPlan plan;
  plan.callable_values = archive.take_integers("basis.callable_values", 1, 0, most)[0];
  load_inputs(archive, columns, plan);
  if (plan.callable_values > std::ssize(plan.inputs)) damaged("basis.callable_values");
  if (plan.callable_values > 0 && !callable) {
    fail("the model has {} from a C++ callable; pass that function to Model::load",
         counted(plan.callable_values, "term"));
  }
  plan.callable = callable;
  load_programs(archive, plan);
  plan.factors = archive.take_integers("basis.factors", Archive::any_size, 0, plan.factor_count() - 1);
  plan.starts = archive.take_starts("basis.term_starts", Archive::any_size, std::ssize(plan.factors));
  if (plan.terms() == 0) damaged("basis.term_starts");
  for (Index k = 0, layers = archive.take_integers("basis.layers", 1, 0, most)[0]; k < layers; ++k) {
    plan.layers.push_back(load_layer(archive, fmt::format("basis.layer{}", k), plan));
  }
  return plan;
}

}  // namespace gramian::detail
