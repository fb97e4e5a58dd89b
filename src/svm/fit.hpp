#pragma once

#include "options/svm_options.hpp"

namespace gramian::detail {

// The fit behind every kind of SVM.
Fit<SvmSummary> fit_svm(Context& context, const SvmOptions& options, const Features& x, const Targets& y,
                        const Control& control);

}  // namespace gramian::detail
