#include "cli/report/search.hpp"

#include "support/text.hpp"

namespace gramian::cli {

std::vector<std::string> searched_options(const Tuning& tuning) {
  std::vector<std::string> names;
  for (const detail::Option* option : detail::searchable_options()) {
    if (tuning.results[tuning.best].options.contains(option->name)) names.push_back(option->name);
  }
  return names;
}

std::string setting(const Trial& trial, const std::string& option) {
  const auto& value = trial.options.at(option);
  const auto* number = std::get_if<double>(&value);
  return number != nullptr ? fmt::format("{:g}", *number) : std::get<std::string>(value);
}

}  // namespace gramian::cli
