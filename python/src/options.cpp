#include "options.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.hpp"
#include "options/kernels.hpp"
#include "options/search_lists.hpp"
#include "support/text.hpp"

namespace gramian::python {
namespace {

namespace nb = nanobind;
using detail::Option;
using detail::Value;

Value to_value(const Option& option, nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::str>(object)) {
    auto text = nb::cast<std::string>(object);
    if (option.type() == detail::ValueType::class_weights && text == "balanced") return ClassWeights{true};
    return text;
  }
  if (Index whole = 0; nb::hasattr(object, "__index__") && nb::try_cast(object, whole)) return whole;
  if (double number = 0; nb::try_cast(object, number)) return number;
  if (ClassWeights weights; nb::isinstance<nb::dict>(object) && nb::try_cast(object, weights.by_label)) return weights;
  if (std::vector<std::string> texts; nb::try_cast(object, texts)) return texts;
  throw OptionError(option.python + " cannot be " + nb::repr(object).c_str());
}

// An estimator has every kernel's parameters. Those that its kernel and its basis have no use for are left out, so that
// they are not checked, and a search does not vary them.
nb::dict in_use(const nb::dict& given) {
  const detail::Kind kind = kind_in(given);
  return naming_parameters(kind, [&] {
    nb::dict used;
    used["kind"] = given["kind"];
    detail::NamedValues values;
    ModelOptions options = default_options(kind);
    std::vector<std::string> no_warnings;
    for (const Option& option : detail::option_table()) {
      const char* key = option.python.c_str();
      if (!given.contains(key) || !option.applies_to(options)) continue;
      used[key] = given[key];
      // Only these decide which of the others apply.
      if (option.name != "basis" && option.name != "formula" && option.name != "kernel") continue;
      values[option.name] = to_value(option, given[key]);
      options = make_options(kind, values, no_warnings);
    }
    for (const char* key : {"ranges", "knots"}) {
      if (given.contains(key)) used[key] = given[key];
    }
    return used;
  });
}

// They are not in the table of options, since the command line has no use for them.
void take_ranges_and_knots(const nb::dict& given, Basis& basis) {
  using ByColumn = std::map<std::string, std::vector<double>>;
  const auto by_column = [&](const char* key) {
    ByColumn lists;
    if (given.contains(key) && !nb::try_cast(given[key], lists))
      throw OptionError(fmt::format("{} must give numbers for the name of each column", key));
    return lists;
  };
  basis.knots = by_column("knots");
  for (const auto& [column, ends] : by_column("ranges")) {
    if (ends.size() != 2) fail<OptionError>("the range of {} must be two numbers", quote(column));
    basis.ranges[column] = {ends[0], ends[1]};
  }
}

template <class Items, class Name>
nb::list names_in(const Items& items, const Name& name) {
  nb::list names;
  for (const auto& item : items) names.append(std::invoke(name, item));
  return names;
}

}  // namespace

detail::Kind kind_in(const nb::dict& given) { return detail::kind_named(nb::cast<std::string>(given["kind"])); }

ModelOptions model_options(const nb::dict& given) {
  detail::NamedValues values;
  for (const Option& option : detail::option_table()) {
    if (given.contains(option.python.c_str())) values[option.name] = to_value(option, given[option.python.c_str()]);
  }
  std::vector<std::string> no_warnings;
  ModelOptions options = make_options(kind_in(given), values, no_warnings);
  std::visit([&](auto& own) { take_ranges_and_knots(given, own.basis); }, options);
  const auto take_start = [&](auto& own) {
    if constexpr (requires { own.start; }) own.start = nb::cast<const Model&>(given["start"]);
  };
  if (!given.get("start", nb::none()).is_none()) std::visit(take_start, options);
  return options;
}

Search search_options(const nb::dict& given) {
  Search search{.metric = detail::metric_named(nb::cast<std::string>(given["metric"])),
                .groups = nb::cast<std::vector<double>>(given["folds"]),
                .groups_are_folds = true};
  for (const Option* option : detail::searchable_options()) {
    std::vector<Value> values;
    for (const nb::handle item : given.get(option->python.c_str(), nb::list()))
      values.push_back(to_value(*option, item));
    set_list(search, *option, values);
  }
  return search;
}

std::string with_parameters(std::string_view message, detail::Kind kind) {
  return detail::respell(message, [&](std::string_view name) -> std::string {
    const std::span table = detail::option_table();
    const auto option = std::ranges::find(table, name, &Option::cpp);
    if (option == table.end()) return {};
    // LogisticRegression takes its penalty as scikit-learn's does.
    return kind == detail::Kind::logistic && option->name == "ridge" ? "1/C" : option->python;
  });
}

void bind_options(nb::module_& module) {
  module.attr("PARAMETERS") = names_in(detail::option_table(), &Option::python);
  module.attr("SEARCHABLE") = names_in(detail::searchable_options(), &Option::python);
  module.attr("KERNELS") = names_in(detail::kernel_table(), &detail::KernelEntry::name);
  module.def("in_use", &in_use);
}

}  // namespace gramian::python
