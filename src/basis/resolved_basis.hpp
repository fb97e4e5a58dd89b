// A basis with all that it learns from the data, as a plan that the kernels run.
#pragma once

#include <gramian/basis.hpp>
#include <string>
#include <vector>

#include "training/training.hpp"

namespace gramian::detail {

// What the terms are for.
struct BasisUse {
  Scale scale = Scale::none;
  // Whether term 0 is the constant.
  bool constant = true;
  // Whether scaling may shift a column. A model that must pass through the origin only divides.
  bool may_shift = true;
  // Whether only the span of the terms matters. The monomials are then those of centred columns, which span the same
  // functions and are far better conditioned.
  bool only_span = false;
  // Whether to leave out a category's first level, or a column's first spline, where the rest and the constant give it.
  bool independent = false;

  // For a model that is linear in the terms. Under a ridge no level is left out, so that all are penalised alike.
  static BasisUse for_fit(Scale scale, bool intercept, double ridge) {
    return {scale, intercept, intercept, true, ridge == 0};
  }
};

struct ResolvedBasis {
  backend::BasisPlan plan;
  bool constant = false;
  // For each term. The constant is "1".
  std::vector<std::string> names = {};
  // For each input, the map that the user's scaling gives it.
  std::vector<backend::Affine> scaled = {};
  // The relative rounding of the raw columns. Doubles get more than their own, since spreadsheets save 15 digits.
  static constexpr double roundoff = 4 * std::numeric_limits<double>::epsilon();
  // The same, but float32's if the data are floats. It applies only where every term is a raw column: rounding x cannot
  // make its powers dependent.
  double column_roundoff = roundoff;
  // Each term's own absolute error in a row, where that is known.
  std::vector<double> term_errors = {};

  // The names, without the constant.
  [[nodiscard]] std::vector<std::string> user_terms() const {
    return {names.begin() + (constant ? 1 : 0), names.end()};
  }
};

// It refuses features that are not finite, and adds its warnings to the training's, and its formula to
// the training's schema.
// Needs: a checked basis, and room for count_terms() terms.
ResolvedBasis resolve_basis(const Basis& basis, const BasisUse& use, Training& training);

// Throws the Error for a term that is not finite in one of x's rows.
[[noreturn]] void refuse_term(const FeatureStore& x, Index row, const std::string& name, double value,
                              std::string_view remark = {});

// Names the first term that is not finite in a row of positive weight, if there is one. `names` ends with the last
// term's.
void require_finite_terms(backend::Backend& device, const backend::BasisPlan& plan, std::span<const std::string> names,
                          const FeatureStore& x, const backend::Matrix& weights, const backend::Watch& watch);

// Centres a column, if it may, and scales it by a power of two, which costs no rounding.
backend::Affine standardising_map(const ColumnStatistics& columns, Index column, bool centre);

}  // namespace gramian::detail
