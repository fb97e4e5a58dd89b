// A basis as it was asked for, before any data are read.
#pragma once

#include <gramian/tune.hpp>
#include <string>
#include <vector>

#include "data/schema.hpp"
#include "options/basis_families.hpp"
#include "options/formula/scanner.hpp"

namespace gramian::detail {

// The terms that a family of curves, or powers, gives one numeric column.
double count_curves(const Part& part);

// One of Basis::features, as messages name it.
Source feature_source(const std::string& text);

// Whether the terms are the columns themselves.
bool is_plain(const Basis& basis);

// Throws an OptionError for an option that is wrong whatever the data: those of the table, and the expressions.
void check_options(const ModelOptions& options);

// An upper bound on the number of terms that these columns will give, with the constant. It is a double, since a
// request can overflow any integer.
double count_terms(const Basis& basis, const Schema& schema);

// A generous estimate of the memory that one term takes while a plan is built: its name, its factors and their index.
inline constexpr double bytes_for_a_term = 400;

// "poly:12 on 100 features has 4.4e+15 terms"
std::string describe_size(const Basis& basis, const Schema& schema);

}  // namespace gramian::detail
