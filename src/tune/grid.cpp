#include "tune/grid.hpp"

#include <algorithm>
#include <cmath>

#include "basis/specification.hpp"
#include "engines/feature_space.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

constexpr std::size_t most_candidates = 100'000;

bool has_centres(const Basis& basis) {
  return std::ranges::any_of(parse_parts(basis.parts), [](Part part) { return part.family >= Family::gaussian; });
}

// Calls use(kernel) for the model's own, and for one that its basis approximates.
template <class Options, class Use>
void for_each_kernel(Options& options, const Use& use) {
  if constexpr (requires { options.kernel; }) std::visit(use, options.kernel);
  if (has_centres(options.basis)) std::visit(use, options.basis.kernel);
}

// Tells whether the kind has the option.
template <class Options>
bool set_number(Options& options, std::string_view name, double value) {
  bool found = false;
  const auto set = [&]<class T>(std::string_view own, T& field) {
    if (name != own) return;
    field = static_cast<std::conditional_t<std::is_same_v<T, int>, int, double>>(value);
    found = true;
  };
  if constexpr (requires { options.cost; }) set("cost", options.cost);
  if constexpr (requires { options.nu; }) set("nu", options.nu);
  if constexpr (requires { options.epsilon; }) set("epsilon", options.epsilon);
  if constexpr (requires { options.ridge; }) set("ridge", options.ridge);
  for_each_kernel(options, [&](auto& kernel) {
    if constexpr (requires { kernel.gamma; }) set("gamma", kernel.gamma);
    if constexpr (requires { kernel.degree; }) set("degree", kernel.degree);
  });
  return found;
}

bool has_option(ModelOptions options, std::string_view name) {
  return std::visit([&](auto& own) { return set_number(own, name, 1); }, options);
}

template <class T>
void extend(std::vector<Candidate>& grid, const std::string& name, const std::vector<T>& values) {
  if (values.empty()) return;
  if (grid.size() * values.size() > most_candidates)
    fail<OptionError>("the lists have over {} combinations", most_candidates);
  std::vector<Candidate> longer;
  for (const Candidate& shorter : grid) {
    for (const T& value : values) {
      longer.emplace_back(shorter).trial.options[name] = std::conditional_t<std::is_same_v<T, int>, double, T>(value);
    }
  }
  grid = std::move(longer);
}

// To two digits, so that the table reads well.
std::vector<double> multiples(double unit, std::initializer_list<double> factors) {
  std::vector<double> values;
  for (const double factor : factors) values.push_back(parse<double>(fmt::format("{:.2g}", unit * factor)).value_or(1));
  return values;
}

}  // namespace

bool Candidate::is_like(const Candidate& other, std::initializer_list<std::string_view> but_for) const {
  return std::ranges::all_of(trial.options, [&](const auto& option) {
    return std::ranges::count(but_for, option.first) > 0 || other.trial.options.at(option.first) == option.second;
  });
}

std::string_view kind_of(const ModelOptions& options) {
  return std::array{"least-squares", "kernel-ridge", "svc",       "nu-svc",   "hard-margin",
                    "svr",           "nu-svr",       "one-class", "logistic", "lda"}
      .at(options.index());
}

std::vector<Candidate> make_grid(const ModelOptions& options, const Search& search) {
  std::vector<Candidate> grid{{options}};
  extend(grid, "cost", search.cost);
  extend(grid, "gamma", search.gamma);
  extend(grid, "nu", search.nu);
  extend(grid, "epsilon", search.epsilon);
  extend(grid, "degree", search.degree);
  extend(grid, "ridge", search.ridge);
  extend(grid, "basis", search.basis);
  std::map<std::string, bool> used;
  for (Candidate& candidate : grid) {
    const auto& values = candidate.trial.options;
    std::visit(
        [&](auto& own) {
          if (!search.basis.empty()) own.basis.parts = std::get<std::string>(values.at("basis"));
          for (const auto& [name, value] : values)
            used[name] |= name == "basis" || set_number(own, name, std::get<double>(value));
          own.check();
        },
        candidate.options);
  }
  for (const auto& [name, has_use] : used) {
    if (!has_use) fail<OptionError>("this {} has no {} to search", kind_of(options), name);
  }
  return grid;
}

bool has_lists(const Search& s) {
  return s.cost.size() + s.gamma.size() + s.nu.size() + s.epsilon.size() + s.degree.size() + s.ridge.size() +
             s.basis.size() >
         0;
}

void suggest_lists(Training& training, const ModelOptions& options, Search& search) {
  const bool regresses = std::holds_alternative<Svr>(options) || std::holds_alternative<NuSvr>(options);
  const double variance = regresses ? training.target_statistics().variance[0] : 0;
  const double unit = variance > 0 ? std::sqrt(variance) : 1;
  if (has_option(options, "cost"))
    search.cost = regresses ? multiples(unit, {0.1, 1, 10, 100}) : multiples(1, {0.1, 1, 10, 100, 1000});
  if (has_option(options, "epsilon")) search.epsilon = multiples(unit, {0.01, 0.1, 0.3});
  if (has_option(options, "nu"))
    search.nu = regresses ? multiples(1, {0.2, 0.5, 0.8}) : multiples(1, {0.02, 0.05, 0.1, 0.2, 0.35, 0.5});
  if (has_option(options, "ridge")) search.ridge = multiples(1, {1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100, 1000});
  if (!has_option(options, "gamma")) return;
  const auto [basis, scale] = std::visit(
      [](const auto& own) { return std::pair{has_centres(own.basis) ? Basis{} : own.basis, own.scale}; }, options);
  const double gamma = FeatureSpace(training, basis, scale, Rbf{}, {}).kernel.gamma;
  search.gamma = multiples(gamma, {1.0 / 64, 1.0 / 16, 1.0 / 4, 1, 4});
}

std::vector<std::string> edge_warnings(std::span<const Candidate> grid, const Trial& best) {
  std::vector<std::string> warnings;
  for (const auto& [name, chosen] : best.options) {
    if (name == "basis") continue;
    const double value = std::get<double>(chosen);
    bool below = false;
    bool above = false;
    for (const Candidate& candidate : grid) {
      below = below || std::get<double>(candidate.trial.options.at(name)) < value;
      above = above || std::get<double>(candidate.trial.options.at(name)) > value;
    }
    const bool at_its_limit = value == 0 || (value == 1 && (name == "nu" || name == "degree"));
    if (below == above || at_its_limit) continue;
    warnings.push_back(fmt::format("the best {}, {:g}, lies on the edge of the grid; try {} ones", name, value,
                                   below ? "larger" : "smaller"));
  }
  return warnings;
}

}  // namespace gramian::detail
