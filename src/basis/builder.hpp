// What the families of a basis share, as each adds its terms to the plan.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "basis/resolved_basis.hpp"
#include "basis/sample.hpp"
#include "basis/specification.hpp"
#include "options/formula/outline.hpp"

namespace gramian::detail {

// For each column whose range the caller gave, its knots, if those were given too.
using GivenKnots = std::map<Index, std::vector<double>>;

// Puts the basis's own ranges in place of those of the rows.
GivenKnots take_given_ranges(const Basis& basis, const Schema& schema, ColumnStatistics& columns);

class Builder {
 public:
  Builder(const Basis& requested, const BasisUse& purpose, Training& data);

  const Basis& basis;
  const std::vector<Part> parts = families_of(basis);
  const BasisUse& use;
  Training& training;
  // With the caller's own ranges, where there are any.
  ColumnStatistics columns;
  GivenKnots given_knots;
  ResolvedBasis result;

  [[nodiscard]] Index width() const { return std::ssize(columns.mean); }
  [[nodiscard]] const std::string& name(Index column) const { return training.schema.features[column]; }
  [[nodiscard]] std::span<const std::string> levels(Index column) const {
    return levels_of(training.x.categories, column, width());
  }
  // What the user's scaling does to a numeric column.
  [[nodiscard]] backend::Affine scaled(Index column) const;
  const Sample& sample();

  // These return a factor. Until finish(), those of programs are negative.
  Index add_input(const backend::Input& input);
  // The same for an input with no map, which all the programs that read it share.
  Index raw_input(const backend::Input& input);
  // A numeric column as a factor of monomials.
  Index add_variable(Index column, bool may_shift = true);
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
  // By column and level.
  std::map<std::pair<Index, Index>, Index> raw_inputs_;
};

// The map from a range to [−1, 1].
backend::Affine range_map(double least, double greatest);

// poly and powers
void add_monomials(Builder& builder, const Part& part);
// gaussian, sigmoid, random-fourier and nystrom, on these columns
void add_layer(Builder& builder, const Part& part, std::span<const Index> columns);

}  // namespace gramian::detail
