#include "basis/term_map.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace gramian::detail {
namespace {

using Factors = std::vector<Index>;

// A plan that shifts an input holds every divisor of its monomials.
std::map<Factors, Index> index_terms(const backend::BasisPlan& plan) {
  std::map<Factors, Index> term_of;
  for (Index t = 0; t < plan.terms(); ++t)
    term_of.emplace(Factors(plan.factors_of(t).begin(), plan.factors_of(t).end()), t);
  return term_of;
}

// With u = (x − s)k and v = (x − s')k', u = (k / k')v + (s' − s)k. This gives the coefficients of u^power in v.
std::vector<DoubleDouble> binomial(backend::Affine from, backend::Affine to, Index power) {
  const DoubleDouble slope = DoubleDouble{from.scale} / DoubleDouble{to.scale};
  const DoubleDouble offset = two_sum(to.shift, -from.shift) * from.scale;
  std::vector<DoubleDouble> coefficients(power + 1);
  coefficients[0] = {1};
  for (Index done = 1; done <= power; ++done) {
    for (Index k = done; k >= 0; --k)
      coefficients[k] = (coefficients[k] * offset) + (k > 0 ? coefficients[k - 1] * slope : DoubleDouble{});
  }
  return coefficients;
}

}  // namespace

std::vector<DoubleDouble> widen(std::span<const double> values) {
  std::vector<DoubleDouble> wide(values.size());
  std::ranges::transform(values, wide.begin(), [](double value) { return DoubleDouble{value}; });
  return wide;
}

TermMap::TermMap(const ResolvedBasis& basis, std::span<const backend::Affine> maps) {
  const backend::BasisPlan& plan = basis.plan;
  const Index first_row = basis.constant ? 0 : 1;
  rows_.resize(plan.terms() + first_row);
  const std::map<Factors, Index> term_of = index_terms(plan);
  for (Index t = 0; t < plan.terms(); ++t) {
    std::span rest = plan.factors_of(t);
    if (rest.empty() || rest[0] >= std::ssize(maps)) {
      rows_[t + first_row].push_back({t, {1}});
      continue;
    }
    std::vector<std::pair<Factors, DoubleDouble>> sum{{{}, {1}}};
    while (!rest.empty() && rest[0] < std::ssize(maps)) {
      const Index power = std::ranges::count(rest, rest[0]);
      const std::vector coefficients = binomial(plan.inputs[rest[0]].map, maps[rest[0]], power);
      for (auto& [factors, value] : std::exchange(sum, {})) {
        for (const DoubleDouble& coefficient : coefficients) {
          if (coefficient.high != 0) sum.emplace_back(factors, value * coefficient);
          factors.push_back(rest[0]);
        }
      }
      rest = rest.subspan(power);
    }
    // What is left are programs, which no map changes.
    for (auto& [factors, value] : sum) {
      factors.insert(factors.end(), rest.begin(), rest.end());
      rows_[factors.empty() ? 0 : term_of.at(factors) + first_row].push_back({t, value});
    }
  }
}

std::vector<DoubleDouble> TermMap::apply(std::span<const DoubleDouble> weights) const {
  std::vector<DoubleDouble> sums(rows_.size());
  for (Index row = 0; row < std::ssize(rows_); ++row) {
    for (const auto& [term, value] : rows_[row]) sums[row] = sums[row] + (value * weights[term]);
  }
  return sums;
}

backend::Dense TermMap::apply(const backend::Dense& weights) const {
  backend::Dense result{std::ssize(rows_), weights.columns};
  for (Index j = 0; j < weights.columns; ++j) {
    std::ranges::transform(apply(widen(weights.column(j))), result.column(j).begin(), &DoubleDouble::high);
  }
  return result;
}

// An input's error is roundoff · (|u| + |shift · scale|), and a monomial's is that times its slope in each factor.
std::vector<double> column_noise(const ResolvedBasis& basis, std::span<const double> lengths, double total_weight) {
  const backend::BasisPlan& plan = basis.plan;
  const std::map<Factors, Index> term_of = index_terms(plan);
  const bool only_columns = std::ranges::all_of(term_of, [&](const auto& term) {
    return term.first.empty() || (term.first.size() == 1 && term.first[0] < std::ssize(plan.inputs));
  });
  const double roundoff = only_columns ? basis.column_roundoff : ResolvedBasis::roundoff;
  std::vector<double> noise(plan.terms());
  for (Index t = 0; t < plan.terms(); ++t) {
    noise[t] = basis.term_errors[t] * std::sqrt(total_weight);
    const std::span factors = plan.factors_of(t);
    for (Index k = 0; k < std::ssize(factors); ++k) {
      noise[t] += roundoff * lengths[t];
      const backend::Affine map =
          factors[k] < std::ssize(plan.inputs) ? plan.inputs[factors[k]].map : backend::Affine{};
      if (map.shift == 0) continue;
      Factors fewer(factors.begin(), factors.end());
      fewer.erase(fewer.begin() + k);
      noise[t] += roundoff * std::abs(map.shift * map.scale) * lengths[term_of.at(fewer)];
    }
  }
  return noise;
}

}  // namespace gramian::detail
