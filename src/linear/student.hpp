// Student's t distribution. With no degrees of freedom, each gives NaN.
#pragma once

namespace gramian::detail {

// P(|T| > |t|)
double two_sided_p(double t, double freedom);

// The t with P(|T| ≤ t) = level.
double two_sided_quantile(double level, double freedom);

}  // namespace gramian::detail
