#include <algorithm>
#include <cmath>
#include <gramian/kernel_ridge.hpp>

#include "basis/specification.hpp"
#include "engines/gram/small_matrices.hpp"
#include "kernel_model/machine.hpp"
#include "options/kind.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

// The rows of positive weight.
struct Present {
  std::vector<Index> rows;
  std::vector<double> weights;
  std::vector<double> y;
};

Present find_present(const detail::Training& training) {
  const std::vector weights = training.all_weights();
  const std::vector y = training.all_targets();
  Present present;
  for (Index row = 0; row < std::ssize(y); ++row) {
    if (weights[row] == 0) continue;
    present.rows.push_back(row);
    present.weights.push_back(weights[row]);
    present.y.push_back(y[row]);
  }
  return present;
}

void write_matrix(const detail::Training& training, const detail::FeatureSpace& space, std::span<const Index> present,
                  backend::Points& points, backend::Output out) {
  const backend::Watch watch = detail::watch_stage(training.control, "kernel matrix");
  const Index count = std::ssize(present);
  if (!space.plan.entry) {
    return points.write(
        count == space.rows.x.rows() ? space.rows.x : copy_rows(training.runtime, space.rows.x, present),
        space.kernel.gain, out, watch);
  }
  const std::vector<double> numbers(present.begin(), present.end());
  const auto entries = [&](std::span<const double> row, std::span<double> values) {
    for (Index k = 0; k < count; ++k)
      values[k] = space.kernel.gain * (*space.plan.entry)(static_cast<Index>(row[0]), present[k]);
  };
  space.rows.device.passes().write({detail::callable_plan(1, count, entries), VectorView(numbers).as_column()}, out,
                                   watch);
}

// Turns the weights from y into α, and returns Kα.
std::vector<double> solve(const detail::Training& training, const detail::FeatureSpace& space,
                          std::span<const Index> present, std::span<const double> diagonal, backend::Expansion& dual) {
  backend::Backend& device = space.rows.device;
  const auto points = device.points(space.plan, space.rows.x, present, backend::Precision::float64, training.quiet());
  {
    const auto matrix = device.data().allocate(std::ssize(present) * std::ssize(present));
    write_matrix(training, space, present, *points, matrix->output());
    if (!device.algebra().solve(*matrix, diagonal, dual.weights, detail::watch_stage(training.control, "factoring")) ||
        !std::ranges::all_of(dual.weights, [](double alpha) { return std::isfinite(alpha); })) {
      fail(
          "kernel-ridge: K + ridge is not positive definite in float64; raise `ridge`, use `scale`, or choose another "
          "kernel");
    }
  }
  training.clock.lap("solve");
  std::vector<double> fitted(present.size());
  const backend::KernelSum check{dual.points, dual.points, dual.weights, fitted};
  points->add_sums({&check, 1}, training.quiet());
  return fitted;
}

void require_room(const backend::Backend& device, Index rows) {
  const double bytes = sizeof(double) * std::pow(rows, 2);
  if (bytes <= static_cast<double>(device.memory())) return;
  fail(
      "kernel-ridge: the kernel matrix of {} rows takes {}, and {} may use {}; raise `memory`, or fit least-squares "
      "with `basis` nystrom:M and a `ridge`",
      rows, in_bytes(bytes), device.name(), in_bytes(static_cast<double>(device.memory())));
}

}  // namespace

void KernelRidge::check() const { detail::check_options(*this); }

std::string KernelRidgeSummary::brief() const {
  return fmt::format("{} on {}: R² {:.6g}, {:.3g} s", kind, device, r_squared, seconds);
}

Fit<KernelRidgeSummary> fit(Context& context, const KernelRidge& options, const Features& x, const Targets& y,
                            const Control& control) {
  return detail::on_every_rank(context, [&]() -> Fit<KernelRidgeSummary> {
    options.check();
    detail::Training training(context, name_of(detail::Kind::kernel_ridge), x, y, control);
    training.require_one_target();
    const Index count = training.rows;
    // The factorisation's N³/3 operations are about those of N³/100 kernel values.
    const double kernel_values = std::pow(count, 2) * (1 + (static_cast<double>(count) / 100));
    require_room(training.device_for(32 * kernel_values), count);
    const detail::ColumnStatistics target = training.target_statistics();
    detail::FeatureSpace space(training, options.basis, options.scale, options.kernel,
                               {.operations = 2 * kernel_values});
    space.rows.replicate();  // the matrix is factored whole, on one device
    const Present present = find_present(training);

    std::vector<double> diagonal(count);
    std::ranges::transform(present.weights, diagonal.begin(),
                           [&](double weight) { return std::min(options.ridge / weight, 1e300); });
    backend::Expansion dual{{0, count}, first_numbers(count), present.y};
    std::vector<double> fitted;
    if (training.split.is_first()) fitted = solve(training, space, present.rows, diagonal, dual);
    training.split.broadcast(0, dual.weights, fitted);

    KernelRidgeSummary summary;
    const double size = std::max(-target.least[0], target.greatest[0]);
    for (Index i = 0; i < count; ++i) {
      const double residual = present.y[i] - (space.kernel.gain * fitted[i]);
      summary.rss += present.weights[i] * residual * residual;
      if (size > 0)
        summary.kkt_violation =
            std::max(summary.kkt_violation, std::abs(residual - (diagonal[i] * dual.weights[i])) / size);
    }
    summary.r_squared =
        target.variance[0] > 0 ? 1 - (summary.rss / (target.variance[0] * training.total_weight())) : NAN;
    summary.converged = summary.kkt_violation <= options.tol;
    if (!summary.converged) {
      summary.stop_reason = StopReason::rounding;
      training.warnings.push_back(
          fmt::format("float64's rounding leaves a residual of {:.3g} > `tol` {:g}; raise `ridge`, or use `scale`",
                      summary.kkt_violation, options.tol));
    }
    if (space.has_gamma()) summary.gamma = space.kernel.gamma;
    dual.points = present.rows;
    Model model = make_kernel_model(training, space, {std::move(dual), {0.0}, {}, {}}, 0);
    training.describe(summary, space.rows.device, "cholesky");
    return {std::move(model), std::move(summary)};
  });
}

}  // namespace gramian
