#include "tune/grid.hpp"

#include <algorithm>
#include <cmath>

#include "engines/feature_space.hpp"
#include "options/formula/outline.hpp"
#include "options/model_options.hpp"
#include "options/search_lists.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// Each combination holds a copy of the options, and a grid this large is far likelier a mistake than a plan.
constexpr std::size_t most_candidates = 100'000;

std::variant<double, std::string> trial_value(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* whole = std::get_if<Index>(&value);
  return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(value);
}

// The last option varies fastest.
std::vector<NamedValues> combinations(const Search& search) {
  std::vector<NamedValues> all(1);
  for (const Option* option : searchable_options()) {
    const std::vector values = get_list(search, *option);
    if (values.empty()) continue;
    if (all.size() * values.size() > most_candidates)
      fail<OptionError>("the lists have over {} combinations", most_candidates);
    std::vector<NamedValues> longer;
    for (const NamedValues& shorter : all) {
      for (const Value& value : values) longer.emplace_back(shorter)[option->name] = value;
    }
    all = std::move(longer);
  }
  return all;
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

std::vector<Candidate> make_grid(const ModelOptions& options, const Search& search) {
  std::vector<Candidate> grid;
  std::map<const Option*, bool> is_used;
  for (const NamedValues& values : combinations(search)) {
    Candidate& candidate = grid.emplace_back(Candidate{options});
    for (const Option& option : option_table()) {
      const auto found = values.find(option.name);
      if (found == values.end()) continue;
      is_used[&option] |= option.applies_to(candidate.options);
      option.set(candidate.options, found->second);
      candidate.trial.options[option.name] = trial_value(found->second);
    }
    std::visit([](auto& own) { (own = with_formulas_intercept(own)).check(); }, candidate.options);
  }
  for (const auto& [option, used] : is_used) {
    if (!used) fail<OptionError>("this {} has no `{}` to search", name_of(kind_of(options)), option->cpp);
  }
  return grid;
}

bool has_lists(const Search& search) {
  return std::ranges::any_of(searchable_options(),
                             [&](const Option* option) { return !get_list(search, *option).empty(); });
}

// The ranges are coarse logarithmic grids around the defaults. A regression's cost and ε are in the target's units, and
// so follow its deviation. A warning tells the user when the best value lies on an edge.
Search suggest_lists(Training& training, const ModelOptions& options) {
  const auto has = [&](std::string_view name) { return option_named(name).applies_to(options); };
  const bool is_svr = is_svm(kind_of(options)) && regresses(kind_of(options));
  const double variance = is_svr ? training.target_statistics().variance[0] : 0;
  const double unit = variance > 0 ? std::sqrt(variance) : 1;
  Search search;
  if (has("cost")) search.cost = is_svr ? multiples(unit, {0.1, 1, 10, 100}) : multiples(1, {0.1, 1, 10, 100, 1000});
  if (has("epsilon")) search.epsilon = multiples(unit, {0.01, 0.1, 0.3});
  if (has("nu")) search.nu = is_svr ? multiples(1, {0.2, 0.5, 0.8}) : multiples(1, {0.02, 0.05, 0.1, 0.2, 0.35, 0.5});
  if (has("ridge")) search.ridge = multiples(1, {1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100, 1000});
  if (!has("gamma")) return search;
  // A basis's kernel compares the scaled columns, and the model's own compares the basis's terms.
  ModelOptions copy = options;
  const Basis basis = kernels_for(copy, KernelUse::width).front() == kernel_of(copy) ? basis_of(options) : Basis{};
  const Scale scale = std::visit([](const auto& own) { return own.scale; }, options);
  const double gamma = FeatureSpace(training, basis, scale, Rbf{}, {}).kernel.gamma;
  search.gamma = multiples(gamma, {1.0 / 64, 1.0 / 16, 1.0 / 4, 1, 4});
  return search;
}

std::vector<std::string> edge_warnings(std::span<const Candidate> grid, const Trial& best) {
  std::vector<std::string> warnings;
  for (const auto& [name, chosen] : best.options) {
    if (!std::holds_alternative<double>(chosen)) continue;
    const double value = std::get<double>(chosen);
    bool below = false;
    bool above = false;
    for (const Candidate& candidate : grid) {
      below = below || std::get<double>(candidate.trial.options.at(name)) < value;
      above = above || std::get<double>(candidate.trial.options.at(name)) > value;
    }
    const Option& option = option_named(name);
    if (below == above || value == option.range.least || value == option.range.most) continue;
    warnings.push_back(fmt::format("the best `{}`, {:g}, lies on the edge of the grid; try {} ones", option.cpp, value,
                                   below ? "larger" : "smaller"));
  }
  return warnings;
}

}  // namespace gramian::detail
