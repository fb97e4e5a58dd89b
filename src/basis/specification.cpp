#include "basis/specification.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "basis/expression.hpp"
#include "basis/kernel.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

struct Rule {
  std::string_view name;
  char letter;
  Index least;
  Index most;
};

constexpr Index most_size = 1'000'000;
constexpr Index most_degree = backend::most_degree;
// In Family's order.
constexpr auto rules = std::to_array<Rule>({{"poly", 'D', 1, most_degree},
                                            {"powers", 'D', 1, most_degree},
                                            {"chebyshev", 'D', 1, most_degree},
                                            {"legendre", 'D', 1, most_degree},
                                            {"spline", 'K', 2, most_size},
                                            {"fourier", 'K', 1, most_size},
                                            {"gaussian", 'M', 1, most_size},
                                            {"sigmoid", 'M', 1, most_size},
                                            {"random-fourier", 'M', 1, most_size},
                                            {"nystrom", 'M', 1, most_size}});

Part parse_part(std::string_view text) {
  if (text == "linear") return {Family::poly, 1};
  const std::size_t colon = std::min(text.find(':'), text.size());
  const auto* rule = std::ranges::find(rules, trim(text.substr(0, colon)), &Rule::name);
  if (rule == rules.end()) {
    std::string known;
    for (const Rule& each : rules) known += fmt::format("{}:{}, ", each.name, each.letter);
    fail<OptionError>("the basis {} is not one of linear, {}none; join them with +", quote(text), known);
  }
  const Index size = parse<Index>(trim(text.substr(std::min(colon + 1, text.size())))).value_or(0);
  if (size < rule->least || size > rule->most) {
    fail<OptionError>("the basis {0}:{1} needs a whole {1} from {2} to {3}; got {4}", rule->name, rule->letter,
                      rule->least, rule->most, quote(text));
  }
  return {static_cast<Family>(rule - rules.begin()), size};
}

// The coefficients up to z^degree of Π 1 / (1 − z) over numbers, times Π (1 + levels · z) over categories.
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
  if (part.family >= Family::gaussian) return size;
  const auto numbers = static_cast<double>(schema.features.size() - schema.categories.size());
  const double each = part.family == Family::spline ? size + 2 : part.family == Family::fourier ? 2 * size : size;
  return (numbers * each) + (count_monomials(schema, 1) - numbers);
}

}  // namespace

std::string_view Part::name() const { return rules[static_cast<int>(family)].name; }

std::vector<Part> parse_parts(std::string_view specification) {
  const std::string text = lower_case(specification) + "+";
  std::vector<Part> parts;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(rest.find('+') + 1)) {
    const std::string_view word = trim(rest.substr(0, rest.find('+')));
    if (word == "none") continue;
    if (const Part part = parse_part(word); std::ranges::count(parts, part) == 0) parts.push_back(part);
  }
  return parts;
}

bool is_plain(const Basis& basis) {
  return parse_parts(basis.parts) == std::vector<Part>{{Family::poly, 1}} && basis.features.empty() &&
         !basis.callable.function;
}

void check_basis(const Basis& basis) {
  check_kernel(basis.kernel);
  if (is_opaque(basis.kernel)) fail<OptionError>("a basis approximates only a kernel that has a formula");
  const bool by_distance = std::holds_alternative<Rbf>(basis.kernel) || std::holds_alternative<Laplacian>(basis.kernel);
  for (const Part& part : parse_parts(basis.parts)) {
    if (part.family == Family::random_fourier && !by_distance)
      fail<OptionError>("random-fourier needs the rbf or the laplacian kernel");
    if (part.family == Family::nystrom && std::holds_alternative<Sigmoid>(basis.kernel)) {
      fail<OptionError>("nystrom needs a positive definite kernel, and sigmoid is not one");
    }
  }
  for (const std::string& text : basis.features) {
    compile_expression(text, [](std::string_view /*name*/) { return backend::Step{backend::Operation::input}; });
  }
  if (basis.callable.names.empty() == static_cast<bool>(basis.callable.function)) {
    fail<OptionError>("a callable basis needs both a function and a name for each of its terms");
  }
  for (const std::string& name : basis.callable.names) {
    if (!is_utf8(name)) fail<OptionError>("the term name {} is not UTF-8", quote(name));
  }
}

double count_terms(const Basis& basis, const Schema& schema) {
  auto count = static_cast<double>(1 + basis.features.size() + basis.callable.names.size());
  for (const Part& part : parse_parts(basis.parts)) count += count_part(part, schema);
  return count;
}

std::string describe_size(const Basis& basis, const Schema& schema) {
  return fmt::format("{} on {} has {:.6g} terms", basis.parts, counted(std::ssize(schema.features), "feature"),
                     count_terms(basis, schema));
}

}  // namespace gramian::detail
