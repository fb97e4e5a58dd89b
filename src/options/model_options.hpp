// The options of one model as a whole: making them from named values, and checking them.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "options/basis_families.hpp"
#include "options/table.hpp"

namespace gramian::detail {

inline Kind kind_of(const ModelOptions& options) { return static_cast<Kind>(options.index()); }

// In any letter case. Any other name throws an OptionError.
Kind kind_named(std::string_view name);
std::string list_all_kinds();
ModelOptions default_options(Kind kind);

// The kinds that have the option, for a reader: "svc, svr, nu-svr". It is empty if all have it.
std::string list_kinds(const Option& option);

const Basis& basis_of(const ModelOptions& options);
// The model's own kernel, or null for a kind that has none.
Kernel* kernel_of(ModelOptions& options);

// The one rule for which kernel a parameter belongs to, where the basis has a kernel too:
//
//   - A basis that approximates a kernel takes it, with all its parameters. The model on those terms is linear.
//   - Otherwise the parameters are those of the model's own kernel.
//   - Where the model has no γ, a basis whose terms have a width takes γ for that.
//
// `least_use` is KernelUse::width for γ, and KernelUse::approximation for the rest. A C++ caller can put a kernel that
// is not linear after an approximation, and then both are returned.
std::vector<Kernel*> kernels_for(ModelOptions& options, KernelUse least_use);

// As JSON and Python show it.
inline std::string_view name_of(StopReason reason) {
  constexpr std::array names{"solved",  "tolerance", "max-seconds", "max-iterations",
                             "stalled", "rounding",  "separable"};
  return names.at(static_cast<std::size_t>(reason));
}

// Values by the names of their options.
using NamedValues = std::map<std::string, Value, std::less<>>;

// The kind's defaults with these values, checked. It throws an OptionError for an option that the kind lacks. Scripts
// pass every parameter to every kernel, so a parameter that the kernel lacks only adds a warning.
ModelOptions make_options(Kind kind, const NamedValues& values, std::vector<std::string>& warnings);

// Throws an OptionError for a value that is wrong whatever the data. The expressions of a basis are left to basis/.
void check_values(const ModelOptions& options);

// The library's messages name an option as C++ does, between backquotes: "`cost` must be a positive number". A program
// or a binding passes them through this, to name it as its own user did. What stands in double quotes is the user's
// own text, and is left alone, as is a name for which `spell` returns nothing.
std::string respell(std::string_view message, const std::function<std::string(std::string_view)>& spell);

}  // namespace gramian::detail
