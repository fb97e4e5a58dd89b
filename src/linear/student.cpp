#include "linear/student.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace gramian::detail {
namespace {

namespace policies = boost::math::policies;
using Student = boost::math::students_t_distribution<
    double,
    policies::policy<policies::domain_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
                     policies::evaluation_error<policies::ignore_error>, policies::promote_double<false>>>;

}  // namespace

double two_sided_p(double t, double freedom) { return 2 * cdf(Student(freedom), -std::abs(t)); }

double two_sided_quantile(double level, double freedom) { return -quantile(Student(freedom), (1 - level) / 2); }

}  // namespace gramian::detail
