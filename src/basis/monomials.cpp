// The families poly and powers.
#include "basis/builder.hpp"

namespace gramian::detail {

// By degree and then lexicographically: each monomial is an earlier one times a variable no earlier than its last.
// Two indicators of one category give only 0 or a repeat.
void add_monomials(Builder& builder, const Part& part) {
  const std::vector<Index>& variables = builder.variables();
  const std::vector<backend::Input>& inputs = builder.result.plan.inputs;
  if (part.family == Family::powers) {
    for (const Index variable : variables) {
      const Index degree = inputs[variable].levels > 0 ? 1 : part.size;
      for (Index power = 1; power <= degree; ++power) builder.add_monomial(std::vector(power, variable));
    }
    return;
  }
  std::vector<std::vector<Index>> parents(1);
  for (Index degree = 1; degree <= part.size; ++degree) {
    std::vector<std::vector<Index>> children;
    for (const std::vector<Index>& parent : parents) {
      const Index last = parent.empty() ? -1 : parent.back();
      for (const Index variable : std::ranges::subrange(std::ranges::lower_bound(variables, last), variables.end())) {
        if (last >= 0 && inputs[last].levels > 0 && inputs[last].column == inputs[variable].column) continue;
        children.emplace_back(parent).push_back(variable);
        builder.add_monomial(children.back());
      }
    }
    parents = std::move(children);
  }
}

}  // namespace gramian::detail
