#include <cmath>
#include <gramian/least_squares.hpp>

#include "basis/specification.hpp"
#include "linear/iterative_fit.hpp"
#include "linear/regression.hpp"
#include "options/formula/outline.hpp"
#include "options/kind.hpp"
#include "support/text.hpp"

namespace gramian {

void LeastSquares::check() const { detail::check_options(*this); }

std::string LeastSquaresSummary::brief() const {
  if (iterative) {
    return fmt::format("{} on {}: R² {:.6g}, duality gap {:.2g}, no standard errors, {:.3g} s", kind, device, r_squared,
                       iterative->duality_gap, seconds);
  }
  return fmt::format("{} on {}: rank {}, R² {:.6g}, risk {:.6g}, {:.3g} s", kind, device, rank, r_squared, risk,
                     seconds);
}

Fit<LeastSquaresSummary> fit(Context& context, const LeastSquares& options, const Features& x, const Targets& y,
                             const Control& control) {
  if (options.intercept && detail::drops_intercept(options.basis))
    return fit(context, detail::with_formulas_intercept(options), x, y, control);
  return detail::on_every_rank(context, [&]() -> Fit<LeastSquaresSummary> {
    options.check();
    detail::Training training(context, name_of(detail::Kind::least_squares), x, y, control);
    if (iterates(training, options)) return fit_iteratively(training, options);
    require_room(options.basis, training);
    const detail::ColumnStatistics columns = training.target_statistics();
    const auto basis = resolve_basis(
        options.basis, detail::BasisUse::for_fit(options.scale, options.intercept, options.ridge), training);

    std::vector<backend::Input> targets;
    std::vector<detail::TargetScale> scales;
    for (Index k = 0; k < std::ssize(columns.mean); ++k) {
      const backend::Affine map = standardising_map(columns, k, options.intercept);
      targets.push_back({k, map});
      const double mean_square =
          (columns.variance[k] * map.scale * map.scale) + std::pow((columns.mean[k] - map.shift) * map.scale, 2);
      scales.push_back({map, mean_square * training.total_weight()});
    }
    const detail::LinearProblem problem = make_problem(training, basis, options.ridge, training.y.values, targets);
    training.clock.lap("set-up");
    Fit result = regress(problem, options, training.schema, scales, training.warnings);
    training.clock.lap("solve");
    training.describe(result.summary, problem.device, std::string(result.summary.solver));
    return result;
  });
}

}  // namespace gramian
