// The families of basis functions, and the one parser of a basis's text, such as "poly:2+nystrom:500".
#pragma once

#include <gramian/views.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace gramian::detail {

enum class Family { poly, powers, chebyshev, legendre, spline, fourier, gaussian, sigmoid, random_fourier, nystrom };

// How a family's terms are made: as products of columns, as functions of one column each, or as a layer that compares
// the whole row with centres.
enum class Construction { monomials, curves, layer };

// What a family takes from Basis::kernel: nothing, only γ for the width of its terms, or the whole kernel, which its
// terms then approximate.
enum class KernelUse { none, width, approximation };

struct FamilyEntry {
  Family family;
  std::string_view name;
  // What the number after the colon counts: D for a degree, K for knots or frequencies, M for terms.
  char letter;
  Index least;
  Index most;
  Construction construction;
  KernelUse kernel_use;
  // Whether the terms are of use only within the range of the rows that they were learnt from.
  bool is_local;
};

// One of the parts that "+" joins.
struct Part {
  Family family;
  // D, K or M.
  Index size;

  bool operator==(const Part&) const = default;
  [[nodiscard]] const FamilyEntry& entry() const;
  [[nodiscard]] std::string_view name() const { return entry().name; }
};

// `linear` is poly:1, and `none` is no part. A part that is repeated counts once. Bad text throws an OptionError.
std::vector<Part> parse_parts(std::string_view specification);

// The family that a formula calls by this name, or null.
const FamilyEntry* find_family(std::string_view name);
// "poly powers ..."
std::string list_family_names();

// The most that any of the parts takes.
KernelUse kernel_use(std::string_view specification);

// "linear, poly:D, ..., none"
std::string list_families();

}  // namespace gramian::detail
