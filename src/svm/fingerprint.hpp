#pragma once

#include "engines/dual/checkpoint.hpp"
#include "options/svm_options.hpp"
#include "training/training.hpp"

namespace gramian::detail {

// What a checkpoint must match to belong to this fit. It is the same for any number of ranks, and it leaves out the
// limits on time and steps, so that a later run may raise them. Needs: the schema's classes found.
Fingerprint fingerprint_of(const Training& training, const SvmOptions& options);

}  // namespace gramian::detail
