#include "basis/resolved_basis.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>

#include "basis/builder.hpp"
#include "basis/expression.hpp"
#include "common/parallel.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::Operation;
using backend::Step;

void add_expressions(Builder& builder) {
  std::map<Index, Index> input_of;
  for (const std::string& text : builder.basis.features) {
    const auto resolve = [&](std::string_view name) -> Step {
      const std::vector<std::string>& names = builder.training.schema.features;
      const std::string wanted = lower_case(name);
      const Index column = std::ranges::find(names, wanted, lower_case) - names.begin();
      if (column == builder.width()) {
        if (wanted == "pi" || wanted == "e")
          return {Operation::number, 0, wanted == "e" ? std::numbers::e : std::numbers::pi};
        fail("the feature {}: {} is not among the features, which are {}", quote(text), quote(name), listed(names));
      }
      if (!builder.levels(column).empty())
        fail("the feature {}: {} is a category, and not a number", quote(text), quote(name));
      if (!input_of.contains(column)) input_of[column] = builder.add_input({column});
      return {Operation::input, input_of[column]};
    };
    const Index program = builder.add_program(compile_expression(text, resolve));
    std::string tight = lower_case(text);
    std::erase(tight, ' ');
    if (builder.use.only_span && std::ranges::count(builder.result.names, tight, lower_case) > 0) {
      builder.training.warnings.push_back(fmt::format("the feature {} is a term already", quote(text)));
    } else {
      builder.add_term(std::string(trim(text)), std::array{program});
    }
  }
}

// Evaluates the expressions alone, so that one that is not finite is refused before the heavy work on the other terms.
void try_expressions(const Basis& basis, Training& training, const ResolvedBasis& resolved) {
  const Index count = std::ssize(basis.features);
  if (count == 0) return;
  const backend::BasisPlan& whole = resolved.plan;
  backend::BasisPlan plan{whole.inputs, {}, whole.steps};
  plan.program_starts.assign(whole.program_starts.end() - count - 1, whole.program_starts.end());
  plan.inputs.resize(plan.inputs.size() - whole.callable_values);
  plan.starts = first_numbers(count + 1);
  for (Index p = 0; p < count; ++p) plan.factors.push_back(std::ssize(plan.inputs) + p);
  backend::Backend& device = training.runtime.holder(training.x.values.on_device || training.y.weights.on_device);
  require_finite_terms(device, plan, basis.features, training.x, training.weights.column, training.quiet());
}

}  // namespace

ResolvedBasis resolve_basis(const Basis& basis, const BasisUse& use, Training& training) {
  Builder builder(basis, use, training);
  for (const Part& part : builder.parts) {
    switch (part.entry().construction) {
      case Construction::monomials: add_monomials(builder, part); break;
      case Construction::curves: add_curves(builder, part); break;
      case Construction::layer: add_layer(builder, part); break;
    }
  }
  add_expressions(builder);
  backend::BasisPlan& plan = builder.result.plan;
  plan.callable = basis.callable.function;
  for (const std::string& name : basis.callable.names) {
    builder.add_term(name, std::array{builder.add_input({builder.width() + plan.callable_values++})});
  }
  ResolvedBasis resolved = std::move(builder).finish();
  if (resolved.plan.terms() == 0) fail("{}: there are no terms; give a basis or a feature", training.kind);
  try_expressions(basis, training, resolved);
  return resolved;
}

void require_finite_terms(backend::Backend& device, const backend::BasisPlan& plan, std::span<const std::string> names,
                          const FeatureStore& x, const backend::Matrix& weights, const backend::Watch& watch) {
  const Index terms = plan.terms();
  const Index slab = std::min(16 * rows_per_task(terms), x.values.rows());
  std::vector<double> values(slab * terms);
  for (Index first = 0; first < x.values.rows(); first += slab) {
    const Index count = std::min(slab, x.values.rows() - first);
    const backend::Design design{.plan = plan,
                                 .x = x.values.slice(first, count),
                                 .weights = weights.columns() > 0 ? weights.slice(first, count) : weights};
    device.passes().write(design, {values.data()}, watch);
    for (Index k = 0; k < count * terms; ++k) {
      if (std::isfinite(values[k])) continue;
      const auto is_indicator = [&](Index factor) {
        return factor < std::ssize(plan.inputs) && plan.inputs[factor].levels > 0;
      };
      const bool coded = std::isnan(values[k]) && std::ranges::any_of(plan.factors_of(k % terms), is_indicator);
      fail("{}: the term {} is {}{}", x.place(first + (k / terms)),
           quote(names[std::ssize(names) - terms + (k % terms)]), std::isnan(values[k]) ? "not a number" : "infinite",
           coded ? "; a category's column must hold the codes of its levels" : "");
    }
  }
}

}  // namespace gramian::detail
