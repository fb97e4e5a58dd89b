// Two ways in which a kernel makes a model useless, whatever solves it.
#pragma once

#include <string>

#include "engines/feature_space.hpp"

namespace gramian::detail {

// K acts as the identity if this share of the support vectors, and at least this many for each output, feel no other
// row. Both are judgements, set far enough out that an ordinary fit gives no warning.
inline constexpr double most_isolated_share = 0.9;
inline constexpr Index least_isolated = 10;

// The warning for that.
std::string describe_identity_kernel(const FeatureSpace& space);

// A warning if one column swamps the others in the kernel, or nothing. Every rank must call it.
std::string describe_swamping_column(const Training& training, const FeatureSpace& space, const Basis& basis,
                                     Scale scale);

}  // namespace gramian::detail
