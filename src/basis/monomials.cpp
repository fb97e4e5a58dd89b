#include "basis/monomials.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/double_double.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

constexpr int max_degree = 100;

std::span<const Index> factors_of(const backend::BasisPlan& plan, Index term) {
  return std::span(plan.factors).subspan(plan.starts[term], plan.starts[term + 1] - plan.starts[term]);
}

}  // namespace

int basis_degree(std::string_view specification) {
  const std::string lower = lower_case(trim(specification));
  if (lower == "linear") return 1;
  const auto degree = lower.starts_with("poly:") ? parse<int>(std::string_view(lower).substr(5)) : std::nullopt;
  if (!degree || *degree < 1 || *degree > max_degree) {
    fail<OptionError>("basis must be linear, or poly:D with D from 1 to {}; got {}", max_degree, quote(specification));
  }
  return *degree;
}

double count_monomials(Index columns, int degree) {
  double count = 1;
  for (int k = 1; k <= degree; ++k) count = count * static_cast<double>(columns + k) / k;
  return count;
}

backend::Affine standardising_map(const ColumnStatistics& columns, Index column) {
  const double mean = columns.mean[column];
  const double half_reach =
      std::max((columns.greatest[column] / 2) - (mean / 2), (mean / 2) - (columns.least[column] / 2));
  return {mean, std::isnormal(half_reach) ? std::ldexp(1.0, -std::ilogb(half_reach) - 1) : 1};
}

// Each monomial is an earlier one times a column no earlier than that one's last.
backend::BasisPlan monomial_plan(std::vector<backend::Affine> inputs, int degree) {
  backend::BasisPlan plan{std::move(inputs), {0, 0}, {}};
  for (Index parent = 0; parent < plan.terms() && std::ssize(factors_of(plan, parent)) < degree; ++parent) {
    const std::vector<Index> factors(factors_of(plan, parent).begin(), factors_of(plan, parent).end());
    for (Index c = factors.empty() ? 0 : factors.back(); c < std::ssize(plan.inputs); ++c) {
      plan.factors.insert(plan.factors.end(), factors.begin(), factors.end());
      plan.factors.push_back(c);
      plan.starts.push_back(std::ssize(plan.factors));
    }
  }
  return plan;
}

std::vector<std::string> term_names(const backend::BasisPlan& plan, std::span<const std::string> columns) {
  std::vector<std::string> names;
  for (Index term = 1; term < plan.terms(); ++term) {
    std::string& name = names.emplace_back();
    for (std::span<const Index> rest = factors_of(plan, term); !rest.empty();) {
      const Index power = std::ranges::count(rest, rest[0]);
      name += (name.empty() ? "" : "*") + columns[rest[0]] + (power > 1 ? fmt::format("^{}", power) : "");
      rest = rest.subspan(power);
    }
  }
  return names;
}

// Horner's scheme shifts a polynomial in one variable; this does it for each column in turn. The sums cancel
// heavily where a shift is large, hence double-double.
std::vector<double> in_raw_units(const backend::BasisPlan& plan, std::span<const double> weights) {
  std::map<std::vector<Index>, Index> term_of;
  std::vector<DoubleDouble> sums(plan.terms());
  // A link joins a term to the one with one factor of the column fewer.
  struct Link {
    Index power;
    Index term;
    Index lower;
  };
  std::vector<std::vector<Link>> links(plan.inputs.size());
  for (Index term = 0; term < plan.terms(); ++term) {
    const std::vector<Index> factors(factors_of(plan, term).begin(), factors_of(plan, term).end());
    term_of.emplace(factors, term);
    sums[term] = {weights[term]};
    for (Index k = 0; k < std::ssize(factors); ++k) {
      sums[term] = sums[term] * plan.inputs[factors[k]].scale;
      if (k > 0 && factors[k] == factors[k - 1]) continue;
      std::vector<Index> fewer = factors;
      fewer.erase(fewer.begin() + k);
      links[factors[k]].push_back({std::ranges::count(factors, factors[k]), term, term_of.at(fewer)});
    }
  }
  for (Index c = 0; c < std::ssize(links); ++c) {
    std::ranges::stable_sort(links[c], std::greater{}, &Link::power);
    for (Index sweep = 1; sweep <= links[c].front().power; ++sweep) {
      for (const auto& [power, term, lower] : links[c]) {
        if (power >= sweep) sums[lower] = sums[lower] + (sums[term] * -plan.inputs[c].shift);
      }
    }
  }
  std::vector<double> raw(sums.size());
  std::ranges::transform(sums, raw.begin(), &DoubleDouble::high);
  return raw;
}

}  // namespace gramian::detail
