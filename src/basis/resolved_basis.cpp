#include "basis/resolved_basis.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "basis/curves.hpp"
#include "basis/formula/terms.hpp"
#include "common/parallel.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

void add_families(Builder& builder) {
  for (const Part& part : builder.parts) {
    switch (part.entry().construction) {
      case Construction::monomials: add_monomials(builder, part); break;
      case Construction::curves: add_curves(builder, part); break;
      case Construction::layer: add_layer(builder, part, first_numbers(builder.width())); break;
    }
  }
}

void add_expressions(Builder& builder) {
  if (builder.basis.features.empty()) return;
  const ColumnNames names(builder.training.schema.features);
  for (const std::string& text : builder.basis.features) {
    const Source source = feature_source(text);
    Expression expression = parse_expression(source);
    expression.look_up(names);
    expression.require_known(source, names);
    const Operand operand(builder, expression, source);
    std::string tight = lower_case(text);
    std::erase(tight, ' ');
    if (builder.use.only_span && std::ranges::count(builder.result.names, tight, lower_case) > 0) {
      builder.training.warnings.push_back(fmt::format("the feature {} is a term already", quote(text)));
    } else {
      builder.add_term(std::string(trim(text)), std::array{builder.add_program(operand.push())});
    }
  }
}

// What else may have made a term NaN, beside its arithmetic.
std::string_view remark_on_nan(const backend::BasisPlan& plan, Index term) {
  for (const Index factor : plan.factors_of(term)) {
    const Index program = factor - std::ssize(plan.inputs);
    if (program < 0 && plan.inputs[factor].levels > 0) return "; a category's column must hold the codes of its levels";
    for (Index k = program < 0 ? 0 : plan.program_starts[program]; program >= 0 && k < plan.program_starts[program + 1];
         ++k) {
      if (plan.steps[k].operation == backend::Operation::among)
        return ", since its factor has a value here that the fit never saw";
    }
  }
  return {};
}

}  // namespace

ResolvedBasis resolve_basis(const Basis& basis, const BasisUse& use, Training& training) {
  Builder builder(basis, use, training);
  basis.formula.empty() ? add_families(builder) : add_formula(builder);
  add_expressions(builder);
  backend::BasisPlan& plan = builder.result.plan;
  plan.callable = basis.callable.function;
  for (const std::string& name : basis.callable.names) {
    builder.add_term(name, std::array{builder.add_input({builder.width() + plan.callable_values++})});
  }
  ResolvedBasis resolved = std::move(builder).finish();
  if (resolved.plan.terms() == 0) fail("{}: there are no terms; give a basis or a feature", training.kind);
  return resolved;
}

void refuse_term(const FeatureStore& x, Index row, const std::string& name, double value, std::string_view remark) {
  fail("{}: the term {} is {}{}", x.place(row), quote(name), std::isnan(value) ? "not a number" : "infinite", remark);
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
      refuse_term(x, first + (k / terms), names[std::ssize(names) - terms + (k % terms)], values[k],
                  std::isnan(values[k]) ? remark_on_nan(plan, k % terms) : "");
    }
  }
}

}  // namespace gramian::detail
