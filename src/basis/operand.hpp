// A number for each row, of which terms are made: a column, or an expression in the columns.
#pragma once

#include <string>
#include <vector>

#include "basis/builder.hpp"
#include "options/formula/expression.hpp"

namespace gramian::detail {

// Every rank must make the same calls on it.
class Operand {
 public:
  Operand(Builder& builder, Index column);
  // It refuses an expression that does arithmetic on a category, or that is not finite in a row of positive weight.
  // Needs: every reference found among the features.
  Operand(Builder& builder, const Expression& expression, const Source& source);

  std::string name;
  // no_column for an expression.
  Index column = no_column;
  // Over the rows of positive weight, unless the caller gave the column's range.
  double least = 0;
  double greatest = 0;

  // The steps that push its value, mapped. The inputs that they need are added to the builder's plan.
  [[nodiscard]] std::vector<backend::Step> push(backend::Affine map = {}) const;
  // Its value in each of this rank's rows, and in each row of the builder's sample.
  [[nodiscard]] std::vector<double> own_values() const;
  [[nodiscard]] std::vector<double> sample_values() const;

 private:
  void find_range();

  Builder& builder_;
  // Its one term is the operand.
  backend::BasisPlan plan_;
};

}  // namespace gramian::detail
