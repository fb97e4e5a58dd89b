// The bases `linear` and `poly:D`: every monomial up to a total degree.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend.hpp"
#include "data/statistics.hpp"

namespace gramian::detail {

// The degree that a specification asks for. Throws an OptionError if it is not one.
int basis_degree(std::string_view specification);

// How many monomials there are, the constant among them. A double, since a request can be absurd.
double count_monomials(Index columns, int degree);

// Centres a column, and scales it by a power of two, which costs no rounding.
backend::Affine standardising_map(const ColumnStatistics& columns, Index column);

// The constant, then the monomials by degree and lexicographically: x1, x2, x1², x1·x2, x2², ...
// Standardising the inputs leaves their span the same, and makes them far less nearly dependent.
backend::BasisPlan monomial_plan(std::vector<backend::Affine> inputs, int degree);

// "x1^2*x3", for each term after the constant.
std::vector<std::string> term_names(const backend::BasisPlan& plan, std::span<const std::string> columns);

// The same polynomial's coefficients in the inputs as they were before standardising.
std::vector<double> in_raw_units(const backend::BasisPlan& plan, std::span<const double> weights);

}  // namespace gramian::detail
