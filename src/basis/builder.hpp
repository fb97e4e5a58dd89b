// What the families of a basis share, as each adds its terms to the plan.
#pragma once

#include <optional>
#include <set>
#include <span>

#include "basis/resolved_basis.hpp"
#include "basis/sample.hpp"
#include "basis/specification.hpp"

namespace gramian::detail {

class Builder {
 public:
  Builder(const Basis& requested, const BasisUse& purpose, Training& data);

  const Basis& basis;
  const std::vector<Part> parts = parse_parts(basis.parts);
  const BasisUse& use;
  Training& training;
  const ColumnStatistics columns;
  ResolvedBasis result;

  [[nodiscard]] Index width() const { return std::ssize(columns.mean); }
  [[nodiscard]] const std::string& name(Index column) const { return training.schema.features[column]; }
  [[nodiscard]] std::span<const std::string> levels(Index column) const {
    return levels_of(training.x.categories, column, width());
  }
  // What the user's scaling does to a numeric column.
  [[nodiscard]] backend::Affine scaled(Index column) const;
  // The map from the column's range to [−1, 1].
  [[nodiscard]] backend::Affine to_range(Index column) const;
  const Sample& sample();

  // These return a factor. Until finish(), those of programs are negative.
  Index add_input(const backend::Input& input);
  Index add_program(std::span<const backend::Step> steps);
  void add_term(std::string term_name, std::span<const Index> factors, double error = 0);

  // A category's indicators, or a column's splines, sum to 1. This tells whether the basis gives the constant already,
  // so that the set must leave out its first term to stay independent. Either way, the basis gives it from then on.
  bool constant_is_spare();

  // The monomials' factors, in the order of the columns: a number, or a category's indicators. They are made once.
  const std::vector<Index>& variables();
  // A monomial that is there already is not added again. Needs: ascending factors from variables().
  void add_monomial(const std::vector<Index>& factors);

  ResolvedBasis finish() &&;

 private:
  bool constant_spanned_ = use.constant;
  std::optional<Sample> sample_;
  std::optional<std::vector<Index>> variables_;
  std::set<std::vector<Index>> monomials_;
};

// poly and powers
void add_monomials(Builder& builder, const Part& part);
// chebyshev, legendre, spline and fourier
void add_curves(Builder& builder, const Part& part);
// gaussian, sigmoid, random-fourier and nystrom
void add_layer(Builder& builder, const Part& part);

}  // namespace gramian::detail
