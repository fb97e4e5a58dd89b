#include "basis/operand.hpp"

#include <algorithm>
#include <cmath>

#include "data/expression_plan.hpp"

namespace gramian::detail {

Operand::Operand(Builder& builder, Index position)
    : name(builder.name(position)),
      column(position),
      least(builder.columns.least[position]),
      greatest(builder.columns.greatest[position]),
      builder_(builder),
      plan_(plan_of({{}, 0, {{backend::Operation::input}}, {{.name = name, .column = position}}}, {}, {})) {}

Operand::Operand(Builder& builder, const Expression& expression, const Source& source)
    : name(expression.text), builder_(builder), plan_(plan_of(expression, source, builder.training.x.categories)) {
  if (!expression.is_column()) {
    find_range();
    return;
  }
  column = plan_.inputs[0].column;
  name = builder.name(column);
  least = builder.columns.least[column];
  greatest = builder.columns.greatest[column];
}

void Operand::find_range() {
  const Training& training = builder_.training;
  const std::vector values = own_values();
  const std::vector weights = training.host_weights();
  std::vector ends{HUGE_VAL, -HUGE_VAL};
  training.split.together([&] {
    for (Index row = 0; row < std::ssize(values); ++row) {
      if (weights[row] == 0) continue;
      if (!std::isfinite(values[row])) refuse_term(training.x, row, name, values[row]);
      ends[0] = std::min(ends[0], values[row]);
      ends[1] = std::max(ends[1], values[row]);
    }
  });
  // A rank with no row that counts has no ends to give.
  if (ends[0] > ends[1]) ends.clear();
  const auto [low, high] = std::ranges::minmax(training.split.join(std::move(ends)));
  least = low;
  greatest = high;
}

std::vector<backend::Step> Operand::push(backend::Affine map) const {
  if (column != no_column) return {{backend::Operation::input, builder_.add_input({column, map})}};
  std::vector steps = plan_.steps;
  for (backend::Step& step : steps) {
    if (step.operation == backend::Operation::input) step.index = builder_.raw_input(plan_.inputs[step.index]);
  }
  if (map == backend::Affine{}) return steps;
  steps.insert(steps.end(), {{backend::Operation::number, 0, map.shift},
                             {backend::Operation::subtract},
                             {backend::Operation::number, 0, map.scale},
                             {backend::Operation::multiply}});
  return steps;
}

std::vector<double> Operand::own_values() const {
  const Training& training = builder_.training;
  const backend::Matrix& x = training.x.values;
  std::vector<double> values(x.rows());
  if (!values.empty())
    training.runtime.holder(x.on_device).passes().write({plan_, x}, {values.data()}, training.quiet());
  return values;
}

std::vector<double> Operand::sample_values() const {
  const MatrixView rows = builder_.sample().view();
  std::vector<double> values(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    values[i] = backend::program_value<double>(plan_.program_table(), 0, [&](Index k) {
      return input_value(plan_.inputs[k], rows(i, plan_.inputs[k].column));
    });
  }
  return values;
}

}  // namespace gramian::detail
