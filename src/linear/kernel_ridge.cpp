#include <algorithm>
#include <cmath>
#include <gramian/kernel_ridge.hpp>

#include "basis/specification.hpp"
#include "engines/gram/small_matrices.hpp"
#include "engines/iterative/kernel_ridge/kernel_system.hpp"
#include "kernel_model/machine.hpp"
#include "kernel_model/useless_kernel.hpp"
#include "options/kind.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

detail::KernelSystem pose_system(const detail::Training& training, double ridge) {
  const std::vector weights = training.all_weights();
  const std::vector y = training.all_targets();
  detail::KernelSystem present{{}, {}, {}, ridge};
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

// The first rank factors the whole matrix, and checks the answer against the kernel itself.
detail::KernelSolution factor_and_solve(const detail::Training& training, const detail::FeatureSpace& space,
                                        const detail::KernelSystem& system) {
  const Index count = std::ssize(system.rows);
  detail::KernelSolution found{{}, system.y, std::vector<double>(count), 0, StopReason::solved};
  if (training.split.is_first()) {
    backend::Backend& device = space.rows.device;
    const auto points =
        device.points(space.plan, space.rows.x, system.rows, backend::Precision::float64, training.quiet());
    std::vector<double> diagonal(count);
    for (Index i = 0; i < count; ++i) diagonal[i] = system.diagonal(i);
    auto matrix = device.data().allocate(count * count);
    write_matrix(training, space, system.rows, *points, matrix->output());
    if (!device.algebra().solve(*matrix, diagonal, found.alpha, detail::watch_stage(training.control, "factoring")) ||
        !std::ranges::all_of(found.alpha, [](double alpha) { return std::isfinite(alpha); }))
      detail::refuse_indefinite_kernel();
    matrix.reset();
    training.clock.lap("solve");
    const std::vector all = first_numbers(count);
    const backend::KernelSum check{all, all, found.alpha, found.fitted};
    points->add_sums({&check, 1}, training.quiet());
    for (double& value : found.fitted) value *= space.kernel.gain;
  }
  training.split.broadcast(0, found.alpha, found.fitted);
  return found;
}

// It refuses a factorisation that has no room, if it was asked for by name or nothing else will do.
bool chooses_iteration(const detail::Training& training, const KernelRidge& options, const backend::Backend& device) {
  if (options.solver == Solver::iterative || options.gap) return true;
  const double bytes = sizeof(double) * std::pow(training.rows, 2);
  if (training.split.all(bytes <= static_cast<double>(device.memory()))) return false;
  if (options.solver == Solver::automatic && options.ridge > 0) return true;
  fail("kernel-ridge: the kernel matrix of {} rows takes {}, and {} may use {}; raise `memory`, or {}", training.rows,
       in_bytes(bytes), device.name(), in_bytes(static_cast<double>(device.memory())),
       options.ridge > 0 ? "leave `solver` at auto"
                         : "give a `ridge` above 0, with which the iterative engine needs no matrix");
}

KernelRidgeSummary summarise(detail::Training& training, const KernelRidge& options, const detail::KernelSystem& system,
                             const detail::KernelSolution& found, const detail::ColumnStatistics& target) {
  KernelRidgeSummary summary;
  const double size = std::max(-target.least[0], target.greatest[0]);
  for (Index i = 0; i < std::ssize(system.rows); ++i) {
    summary.rss += system.weights[i] * std::pow(system.y[i] - found.fitted[i], 2);
    if (size > 0) summary.kkt_violation = std::max(summary.kkt_violation, std::abs(found.residual(system, i)) / size);
  }
  summary.r_squared = target.variance[0] > 0 ? 1 - (summary.rss / (target.variance[0] * training.total_weight())) : NAN;
  summary.stop_reason = found.stop;
  if (found.stop != StopReason::solved) {
    summary.iterative = {found.objective, found.share, found.passes,
                         std::ssize(found.alpha) - std::ranges::count(found.alpha, 0.0)};
    summary.converged = found.stop == StopReason::tolerance;
    if (!summary.converged) {
      training.warnings.push_back(detail::describe_iterative_stop(
          found.stop, "duality gap", found.share, options.gap.value_or(detail::IterativeRule::default_gap)));
    }
    return summary;
  }
  summary.converged = summary.kkt_violation <= options.tol;
  if (!summary.converged) {
    summary.stop_reason = StopReason::rounding;
    training.warnings.push_back(
        fmt::format("float64's rounding leaves a residual of {:.3g} > `tol` {:g}; raise `ridge`, or use `scale`",
                    summary.kkt_violation, options.tol));
  }
  return summary;
}

// Needs: a solution that has converged.
void warn_if_useless(detail::Training& training, const detail::FeatureSpace& space, const KernelRidge& options,
                     const detail::KernelSolution& found) {
  // A row feels no other if they change its f by less than this share of what a typical row adds to its own.
  constexpr double felt_share = 0.01;
  double typical = 0;
  for (const double alpha : found.alpha)
    typical += space.kernel.gain * std::abs(alpha) / static_cast<double>(training.rows);
  Index isolated = 0;
  for (Index i = 0; i < training.rows; ++i) {
    const double own = space.kernel.gain * found.alpha[i];
    isolated += std::abs(found.fitted[i] - own) < felt_share * typical ? 1 : 0;
  }
  if (space.has_gamma() && isolated >= detail::least_isolated &&
      static_cast<double>(isolated) >= detail::most_isolated_share * static_cast<double>(training.rows))
    training.warnings.push_back(describe_identity_kernel(space));
  if (std::string finding = describe_swamping_column(training, space, options.basis, options.scale); !finding.empty())
    training.warnings.push_back(std::move(finding));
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
    const bool iterates = chooses_iteration(training, options, training.device_for(32 * kernel_values));
    if (iterates && options.ridge == 0) fail<OptionError>("kernel-ridge: the iterative engine needs a `ridge` above 0");
    const detail::ColumnStatistics target = training.target_statistics();
    detail::FeatureSpace space(training, options.basis, options.scale, options.kernel,
                               {.operations = 2 * kernel_values});
    space.rows.replicate();  // every row is a source of every sum
    const detail::KernelSystem system = pose_system(training, options.ridge);
    const detail::IterativeRule rule{.gap = options.gap.value_or(detail::IterativeRule::default_gap),
                                     .max_seconds = options.max_seconds,
                                     .max_passes = options.max_iterations};
    detail::KernelSolution found =
        iterates ? solve_kernel_system(training, space, system,
                                       approximate_kernel(training, space, options.basis, options.scale), rule)
                 : factor_and_solve(training, space, system);
    KernelRidgeSummary summary = summarise(training, options, system, found, target);
    if (summary.converged) warn_if_useless(training, space, options, found);
    if (space.has_gamma()) summary.gamma = space.kernel.gamma;
    Model model =
        make_kernel_model(training, space, {{{0, count}, system.rows, std::move(found.alpha)}, {0.0}, {}, {}}, 0);
    training.describe(summary, space.rows.device, iterates ? "iterative" : "cholesky");
    return {std::move(model), std::move(summary)};
  });
}

}  // namespace gramian
