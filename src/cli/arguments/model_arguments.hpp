// The flags that describe a model. They all come from the table of options.
#pragma once

#include "options/model_options.hpp"

namespace CLI {
class App;
}

namespace gramian::cli {

struct ModelArguments {
  std::string kind;
  detail::NamedValues values;
};

// With a `search`, an option that can be searched takes a list. Its first value then also goes into `model`.
void add_model_flags(CLI::App& app, ModelArguments& model, Search* search = nullptr);

// Throws an OptionError for an option that is wrong, or that the kind does not have.
ModelOptions choose_options(ModelArguments model, std::vector<std::string>& warnings);

// The same for a search. It checks every value in the lists, before any file is read.
ModelOptions choose_options(ModelArguments model, const Search& search, std::vector<std::string>& warnings);

// An option's name without its dashes. One that is on by default is switched off by "no-" and its name.
std::string flag_name(const detail::Option& option);

// A message of the library's, with the options that it names spelled as flags.
std::string with_flags(std::string_view message);

}  // namespace gramian::cli
