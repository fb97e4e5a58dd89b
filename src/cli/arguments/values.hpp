// Adding an option to a command, with the program's own conversions from text.
#pragma once

#include <fmt/ranges.h>
#include <algorithm>

#include <CLI/CLI.hpp>

#include "support/text.hpp"

namespace gramian::cli {

// CLI11's own conversions take "0x10" and "true" for numbers, and read "010" as 8.
template <class T>
T to_number(std::string_view option, const std::string& text) {
  const std::optional<T> value = parse<T>(trim(text));
  if (!value)
    fail<OptionError>("{} must be a {}number; got {}", option, std::is_integral_v<T> ? "whole " : "", quote(text));
  return *value;
}

template <class Target, class Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& name, const std::string& type, Target& target,
                        const Parse& convert, const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&target, own = std::decay_t<Parse>(convert)](const std::string& text) { target = own(text); }, help)
      ->type_name(type);
}

template <class Target>
CLI::Option* add_text(CLI::App& app, const std::string& name, const std::string& type, Target& target,
                      const std::string& help) {
  return add_parsed(app, name, type, target, std::identity{}, help);
}

template <class T, class Target>
CLI::Option* add_number(CLI::App& app, const std::string& name, Target& target, const std::string& help) {
  const auto convert = [name](const std::string& text) { return to_number<T>(name, text); };
  return add_parsed(app, name, std::is_integral_v<T> ? "N" : "NUMBER", target, convert, help);
}

// `names` are in the order of the enumeration, and match in any letter case.
template <class Choice, class Target>
CLI::Option* add_choice(CLI::App& app, const std::string& name, const std::vector<std::string>& names, Target& target,
                        const std::string& help) {
  const auto convert = [name, names](const std::string& text) {
    const auto found = std::ranges::find(names, lower_case(text));
    if (found == names.end())
      fail<OptionError>("{} must be one of {}; got {}", name, fmt::join(names, ", "), quote(text));
    return static_cast<Choice>(found - names.begin());
  };
  return add_parsed(app, name, fmt::to_string(fmt::join(names, "|")), target, convert, help);
}

// The options that follow go under this heading in --help.
inline void heading(CLI::App& app, const std::string& name) { app.option_defaults()->group(name); }

}  // namespace gramian::cli
