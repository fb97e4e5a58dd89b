// The options of the models, each defined once, in table.cpp. The command line's flags and help, the checks, the JSON
// report, the search, the Python binding and the manual all walk this table.
#pragma once

#include <cmath>
#include <gramian/tune.hpp>
#include <span>

#include "options/kind.hpp"

namespace gramian::detail {

// The value of any option. The first alternative is an optional limit that is not set, and a choice is its name.
using Value = std::variant<std::monostate, bool, Index, double, std::string, std::vector<std::string>, ClassWeights>;

enum class ValueType { flag, whole, number, number_or_choice, choice, text, texts, class_weights };

// The heading under which the help lists an option.
enum class Section { terms, kernel, fitting };

// The numbers that an option accepts. None accepts an infinity or a NaN.
struct Range {
  // What a message says that the option must be.
  std::string_view text = "a finite number";
  double least = -HUGE_VAL;
  bool includes_least = false;
  double most = HUGE_VAL;

  [[nodiscard]] bool contains(double number) const {
    return std::isfinite(number) && (number > least || (includes_least && number == least)) && number <= most;
  }
};

struct Fields;
struct SvmOptions;

// Finds the members that hold an option. A kind has the option if its struct has the member, and the member's type and
// initial value are the option's type and default.
struct Access {
  Fields (*in_model)(ModelOptions&);
  Fields (*in_svm)(SvmOptions&) = nullptr;
};

// The list in Search that varies an option, if there is one.
using SearchList = std::variant<std::monostate, std::vector<double> Search::*, std::vector<int> Search::*,
                                std::vector<std::string> Search::*>;

struct Option {
  // On the command line and in JSON, without dashes in front.
  std::string name;
  Section section;
  Access access;
  std::string help;
  Range range = {};
  // What stands for the value in the help. By default it follows from the type.
  std::string placeholder = {};
  // The names in C++ and in Python. By default the first is `name` with underscores, and the second is the first.
  std::string cpp = {};
  std::string python = {};
  SearchList list = {};

  // Whether these options have it. That depends on the kind and, for a kernel's parameters, on the kernel and the
  // basis.
  [[nodiscard]] bool applies_to(const ModelOptions& options) const;
  // The kind's defaults, with a kernel that has the option if it needs one. Nothing, if the kind lacks the option.
  [[nodiscard]] std::optional<ModelOptions> defaults_for(Kind kind) const;
  [[nodiscard]] ValueType type() const;

  // These two need options to which it applies.
  [[nodiscard]] Value get(const ModelOptions& options) const;
  [[nodiscard]] std::vector<std::string_view> choices(const ModelOptions& options) const;

  // Does nothing where it does not apply. A value of the wrong type throws an OptionError.
  void set(ModelOptions& options, const Value& value) const;
  // Throws an OptionError for a number outside the range.
  void check(const Value& value) const;
};

// In the order in which they must be set: the basis decides where the kernel goes, and the kernel its parameters.
std::span<const Option> option_table();
// Needs: the name of an option.
const Option& option_named(std::string_view name);

// As a message shows it.
std::string to_text(const Value& value);

}  // namespace gramian::detail
