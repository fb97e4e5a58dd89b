#include "basis/specification.hpp"

#include <numeric>

#include "basis/formula/terms.hpp"
#include "options/model_options.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// Counts by a generating function: the monomials of degree k are the coefficient of z^k in the product of 1 / (1 − z)
// for each numeric column, and of (1 + levels · z) for each category, whose indicators have no higher powers.
double count_monomials(const Schema& schema, Index degree) {
  std::vector<double> of_degree(degree + 1);
  of_degree[0] = 1;
  const Index numbers = std::ssize(schema.features) - std::ssize(schema.categories);
  for (Index k = 1; k <= degree; ++k)
    of_degree[k] = of_degree[k - 1] * static_cast<double>(numbers + k - 1) / static_cast<double>(k);
  for (const auto& [column, levels] : schema.categories) {
    for (Index k = degree; k > 0; --k) of_degree[k] += of_degree[k - 1] * static_cast<double>(levels.size());
  }
  return std::accumulate(of_degree.begin() + 1, of_degree.end(), 0.0);
}

double count_part(const Part& part, const Schema& schema) {
  const auto size = static_cast<double>(part.size);
  if (part.family == Family::poly) return count_monomials(schema, part.size);
  if (part.entry().construction == Construction::layer) return size;
  const auto numbers = static_cast<double>(schema.features.size() - schema.categories.size());
  return (numbers * count_curves(part)) + (count_monomials(schema, 1) - numbers);
}

}  // namespace

double count_curves(const Part& part) {
  const auto size = static_cast<double>(part.size);
  return part.family == Family::spline ? size + 2 : part.family == Family::fourier ? 2 * size : size;
}

Source feature_source(const std::string& text) { return {fmt::format("the feature {}", quote(text)), text}; }

bool is_plain(const Basis& basis) {
  return basis.formula.empty() && parse_parts(basis.parts) == std::vector<Part>{{Family::poly, 1}} &&
         basis.features.empty() && !basis.callable.function;
}

void check_options(const ModelOptions& options) {
  check_values(options);
  for (const std::string& text : basis_of(options).features) parse_expression(feature_source(text));
}

double count_terms(const Basis& basis, const Schema& schema) {
  auto count = static_cast<double>(1 + basis.features.size() + basis.callable.names.size());
  for (const auto& [column, knots] : basis.knots) count += static_cast<double>(knots.size());
  if (!basis.formula.empty())
    return count + count_formula_terms(ParsedFormula::on_features(basis.formula, schema.features), schema);
  for (const Part& part : parse_parts(basis.parts)) count += count_part(part, schema);
  return count;
}

std::string describe_size(const Basis& basis, const Schema& schema) {
  return fmt::format("{} on {} has {:.6g} terms", basis.formula.empty() ? basis.parts : "the formula",
                     counted(std::ssize(schema.features), "feature"), count_terms(basis, schema));
}

}  // namespace gramian::detail
