// The weight of each class, for the SVMs and logistic regression alike.
#pragma once

#include <gramian/svm.hpp>
#include <span>
#include <vector>

#include "training/training.hpp"

namespace gramian::detail {

// What `given` makes of each of the schema's classes. `totals` are the sums of their rows' weights.
std::vector<double> class_weights(const Training& training, const ClassWeights& given, std::span<const double> totals);

// The same data, with each row's weight multiplied by its class's. Every rank must make the call.
Data with_class_weights(Context& context, std::string_view kind, const ClassWeights& given, const Features& x,
                        const Targets& y, const Control& control);

}  // namespace gramian::detail
