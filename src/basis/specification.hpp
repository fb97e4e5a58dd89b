// A basis as it was asked for, before any data are read.
#pragma once

#include <gramian/basis.hpp>
#include <string>
#include <vector>

#include "data/schema.hpp"

namespace gramian::detail {

enum class Family { poly, powers, chebyshev, legendre, spline, fourier, gaussian, sigmoid, random_fourier, nystrom };

struct Part {
  Family family;
  // D, K or M.
  Index size;

  bool operator==(const Part&) const = default;
  [[nodiscard]] std::string_view name() const;
};

// `linear` is poly:1, and `none` is no part. A part that is repeated counts once.
std::vector<Part> parse_parts(std::string_view specification);

// Whether the terms are the columns themselves.
bool is_plain(const Basis& basis);

// Throws an OptionError for a basis that is wrong whatever the data.
void check_basis(const Basis& basis);

// No fewer than the terms that these columns will give, with the constant. A double, since a request can be absurd.
double count_terms(const Basis& basis, const Schema& schema);

// About what a term takes in a plan, with its name, while it is made.
inline constexpr double bytes_for_a_term = 400;

// "poly:12 on 100 features has 4.4e+15 terms"
std::string describe_size(const Basis& basis, const Schema& schema);

}  // namespace gramian::detail
