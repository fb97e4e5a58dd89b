#include "basis/builder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "options/formula/expression.hpp"
#include "support/text.hpp"

namespace gramian::detail {

namespace {

// Whether a column varies by more than the rounding of its values, as 0.3 and 0.1 + 0.2 do not. Scaling would magnify
// that rounding until it looked like data.
bool range_varies(double least, double greatest) {
  return (greatest / 2) - (least / 2) > ResolvedBasis::roundoff * std::max(-least, greatest);
}

}  // namespace

backend::Affine standardising_map(const ColumnStatistics& columns, Index column, bool centre) {
  const double shift = centre ? columns.mean[column] : 0;
  const double half_reach =
      std::max((columns.greatest[column] / 2) - (shift / 2), (shift / 2) - (columns.least[column] / 2));
  return {shift, std::isnormal(half_reach) ? std::ldexp(1.0, -std::ilogb(half_reach) - 1) : 1};
}

Builder::Builder(const Basis& requested, const BasisUse& purpose, Training& data)
    : basis(requested),
      use(purpose),
      training(data),
      columns(data.feature_statistics(use.scale == Scale::standard ? Variance::find : Variance::skip)),
      result{.plan = {}, .constant = use.constant} {
  if (training.split.any(holds_floats(training.x.values)))
    result.column_roundoff = std::numeric_limits<float>::epsilon();
  if (use.constant) add_term("1", {});
  given_knots = take_given_ranges(basis, training.schema, columns);
  // The rows at hand may be few, or all at one end, and so be a poor place to centre on.
  for (const auto& [column, knots] : given_knots) {
    if (use.scale != Scale::standard)
      columns.mean[column] = std::midpoint(columns.least[column], columns.greatest[column]);
  }
}

GivenKnots take_given_ranges(const Basis& basis, const Schema& schema, ColumnStatistics& columns) {
  GivenKnots given;
  if (basis.ranges.empty() && basis.knots.empty()) return given;
  const ColumnNames names(schema.features);
  const auto take = [&](const std::string& wanted, double least, double greatest, const std::vector<double>& knots) {
    const std::optional column = names.find(wanted);
    if (!column || schema.categories.contains(*column))
      fail("a range or knots are given for {}, which is not a numeric column among {}", quote(wanted),
           listed(names.all()));
    columns.least[*column] = least;
    columns.greatest[*column] = greatest;
    given[*column] = knots;
  };
  for (const auto& [wanted, range] : basis.ranges) take(wanted, range.first, range.second, {});
  for (const auto& [wanted, knots] : basis.knots) take(wanted, knots.front(), knots.back(), knots);
  return given;
}

backend::Affine range_map(double least, double greatest) {
  const double half_range = (greatest / 2) - (least / 2);
  return {(least / 2) + (greatest / 2),
          std::isnormal(half_range) && range_varies(least, greatest) ? 1 / half_range : 1};
}

backend::Affine Builder::scaled(Index column) const {
  if (use.scale == Scale::none) return {};
  backend::Affine map = range_map(columns.least[column], columns.greatest[column]);
  // Within a given range, the rows may still be all alike.
  const bool is_level = use.scale == Scale::standard && given_knots.contains(column) && columns.variance[column] == 0;
  if (use.scale == Scale::standard && !is_level && range_varies(columns.least[column], columns.greatest[column])) {
    if (!std::isnormal(columns.variance[column])) {
      fail("the variance of column {} is beyond the range of float64; use `scale` range", quote(name(column)));
    }
    map = {columns.mean[column], 1 / std::sqrt(columns.variance[column])};
  }
  return {use.may_shift ? map.shift : 0, map.scale};
}

const Sample& Builder::sample() {
  if (!sample_) {
    Index centres = 0;
    for (const Part& part : parts) centres = std::max(centres, part.size);
    sample_ = take_sample(training, 4 * centres);
  }
  return *sample_;
}

Index Builder::add_input(const backend::Input& input) {
  result.plan.inputs.push_back(input);
  result.scaled.push_back(input.map);
  return std::ssize(result.scaled) - 1;
}

Index Builder::raw_input(const backend::Input& input) {
  const auto [known, is_new] = raw_inputs_.try_emplace({input.column, input.levels > 0 ? input.level : -1});
  if (is_new) known->second = add_input(input);
  return known->second;
}

Index Builder::add_variable(Index column, bool may_shift) {
  backend::Affine users = scaled(column);
  if (!may_shift) users.shift = 0;
  const Index factor =
      add_input({column, use.only_span ? standardising_map(columns, column, use.constant && may_shift) : users});
  result.scaled.back() = users;
  return factor;
}

Index Builder::add_program(std::span<const backend::Step> steps) {
  backend::BasisPlan& plan = result.plan;
  plan.steps.insert(plan.steps.end(), steps.begin(), steps.end());
  plan.program_starts.push_back(std::ssize(plan.steps));
  return -plan.programs();
}

void Builder::add_term(std::string term_name, std::span<const Index> factors, double error) {
  backend::BasisPlan& plan = result.plan;
  plan.factors.insert(plan.factors.end(), factors.begin(), factors.end());
  plan.starts.push_back(std::ssize(plan.factors));
  result.names.push_back(std::move(term_name));
  result.term_errors.push_back(error);
}

bool Builder::constant_is_spare() { return std::exchange(constant_spanned_, true) && use.independent; }

const std::vector<Index>& Builder::variables() {
  if (variables_) return *variables_;
  std::vector<Index>& factors = variables_.emplace();
  for (Index c = 0; c < width(); ++c) {
    if (const Index count = std::ssize(levels(c)); count > 0) {
      for (Index level = constant_is_spare() ? 1 : 0; level < count; ++level)
        factors.push_back(add_input({c, {}, level, count}));
      continue;
    }
    factors.push_back(add_variable(c));
  }
  return factors;
}

void Builder::add_monomial(const std::vector<Index>& factors) {
  if (!monomials_.insert(factors).second) return;
  std::string text;
  for (std::span rest = factors; !rest.empty();) {
    const backend::Input& input = result.plan.inputs[rest[0]];
    const Index power = std::ranges::count(rest, rest[0]);
    text += (text.empty() ? "" : "*") + name(input.column);
    if (input.levels > 0) text += "=" + levels(input.column)[input.level];
    if (power > 1) text += fmt::format("^{}", power);
    rest = rest.subspan(power);
  }
  add_term(std::move(text), factors);
}

ResolvedBasis Builder::finish() && {
  for (Index& factor : result.plan.factors) {
    if (factor < 0) factor = std::ssize(result.plan.inputs) - factor - 1;
  }
  return std::move(result);
}

}  // namespace gramian::detail
