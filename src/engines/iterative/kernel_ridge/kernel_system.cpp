#include "engines/iterative/kernel_ridge/kernel_system.hpp"

#include <algorithm>

#include "basis/specification.hpp"
#include "engines/gram/small_matrices.hpp"
#include "engines/iterative/kernel_ridge/system_state.hpp"
#include "engines/iterative/row_state.hpp"
#include "ranks/joint_backend.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// With √(this · rows) centres, the preconditioner costs about as much as 20 products with K. The most take 0.9 GB.
constexpr double squared_centres_for_a_row = 400;
constexpr double most_centres = 6000;
// The residual is recomputed, and the directions start again, after this many products at most.
constexpr Index products_between_checks = 500;
// The gap is a squared residual. The errors of rough products may take this share of the residual that is allowed.
constexpr double share_for_rough_products = 0.25;

// (ΦΦᵀ + Λ)⁻¹ by Woodbury's identity, where ΦΦᵀ approximates K and Λ = ridge / weights. Its passes are those of least
// squares with costs of 1 / 2Λ, whose curvatures are Λ⁻¹.
class Woodbury {
 public:
  Woodbury(const Training& training, backend::Backend& device, ResolvedBasis basis, const KernelSystem& system)
      : source_{.basis = std::move(basis), .intercept = false},
        own_(training.split.own_run(system.rows)),
        terms_(training, device, source_, training.split.own_rows(system.rows)) {
    IterativeProblem problem{{}, 1, std::vector<double>(own_.size), own_.copy_of(system.weights), {}};
    for (double& cost : problem.costs) cost /= 2 * system.ridge;
    const IterativeRule rule;
    RowState rows(terms_, problem, rule);
    rows.run(RowStep::differentiate);
    Dense gram = rows.estimate_hessian(1).lower;
    for (Index t = 0; t < gram.rows; ++t) gram(t, t) += 1;
    factor_ = join_backends(device, training.split)->algebra().cholesky(std::move(gram), training.quiet());
  }

  // correction = Φ(I + ΦᵀΛ⁻¹Φ)⁻¹Φᵀz, where z = Λ⁻¹r. If rounding left no factor, it stays 0.
  void find_correction(const backend::SystemVectors& vectors) const {
    if (!factor_) return;
    const backend::RowArrays arrays{.scores = vectors.correction + own_.first, .duals = vectors.z + own_.first};
    const auto pass = [&](RowStep step, std::span<const double> v, std::span<double> products) {
      if (backend::TermMatrix* phi = terms_.matrix())
        phi->pass({{.loss = {}, .arrays = arrays, .step = step}, v, products}, terms_.training.quiet());
    };
    std::vector<double> w(terms_.count());
    pass(RowStep::give_duals, {}, w);
    terms_.training.split.add_up(w);
    solve_with_factor(*factor_, w);
    pass(RowStep::keep_scores, w, {});
  }

 private:
  TermSource source_;
  Run own_;
  Terms terms_;
  std::optional<Dense> factor_;
};

// α is about the residual over the diagonal, so an error in K grows by that much.
double rough_tolerance(const FeatureSpace& space, const KernelSystem& system, const IterativeRule& rule) {
  const double least_diagonal = system.ridge / std::ranges::max(system.weights);
  return share_for_rough_products * std::sqrt(rule.gap) * least_diagonal / space.kernel.gain;
}

class KernelCg {
 public:
  KernelCg(const Training& training, const FeatureSpace& space, const KernelSystem& system, const IterativeRule& rule)
      : training_(training), rule_(rule), state_(training, space, system, rough_tolerance(space, system, rule)) {}

  KernelSolution solve(const Woodbury* woodbury) && {
    for (double before = HUGE_VAL, expected = HUGE_VAL; !meets_gap(state_.sweep(SystemStage::check));) {
      // If rough products have misled the descent, exact ones finish the work.
      if (state_.has_rough_products() && found_.gap > 2 * expected) {
        state_.end_rough_products();
        before = HUGE_VAL;
      }
      if (const std::optional stop = limit(); stop || found_.gap > before / 2) {
        found_.stop = stop.value_or(StopReason::rounding);
        break;
      }
      before = found_.passes > 0 ? found_.gap : HUGE_VAL;
      expected = descend(woodbury) ? found_.gap : 0;
      state_.multiply(state_.vectors().alpha);
      ++found_.passes;
    }
    found_.alpha = state_.fetch(state_.vectors().alpha);
    found_.fitted = state_.fetch(state_.vectors().fitted);
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::optional<StopReason> limit() const { return rule_.limit(training_, found_.passes); }

  bool meets_gap(const RowSums& sums) {
    found_.loss = sums.loss;
    found_.objective = sums.loss + sums.size;
    found_.gap = sums.gap;
    found_.share = share_of_optimum(found_.gap, found_.objective);
    least_share_ = std::min(least_share_, found_.share);
    rule_.report(training_, least_share_);
    return found_.share <= rule_.gap;
  }

  // It returns false if rough products were too rough to be positive definite.
  bool descend(const Woodbury* woodbury) {
    double before = HUGE_VAL;
    for (Index done = 0; done < products_between_checks && !limit(); ++done) {
      if (woodbury != nullptr) woodbury->find_correction(state_.vectors());
      const double size = state_.sweep(SystemStage::precondition).slope;
      if (!(size > 0)) break;
      state_.sweep(SystemStage::turn, size / std::exchange(before, size));
      state_.multiply_roughly(state_.vectors().direction);
      ++found_.passes;
      const double curvature = state_.sweep(SystemStage::measure).curvature;
      if (!(curvature > 0 && curvature < HUGE_VAL)) {
        if (!state_.has_rough_products()) refuse_indefinite_kernel();
        return false;
      }
      if (meets_gap(state_.sweep(SystemStage::advance, size / curvature))) break;
    }
    return true;
  }

  const Training& training_;
  const IterativeRule& rule_;
  SystemState state_;
  KernelSolution found_;
  double least_share_ = HUGE_VAL;
};

}  // namespace

void refuse_indefinite_kernel() {
  fail(
      "kernel-ridge: K + ridge is not positive definite in float64; raise `ridge`, use `scale`, or choose another "
      "kernel");
}

std::optional<ResolvedBasis> approximate_kernel(Training& training, const FeatureSpace& space, const Basis& basis,
                                                Scale scale) {
  const Kernel kernel = space.kernel.as_options();
  if (!is_plain(basis) || !is_semidefinite(kernel) || training.split.any(training.x.values.is_very_sparse()))
    return std::nullopt;
  const auto rows = static_cast<double>(training.rows);
  // Factoring holds the whitening and two more squares of its size. The centres themselves may take an eighth.
  const auto memory =
      static_cast<double>(std::ranges::min(training.split.join(std::vector{space.rows.device.memory()})));
  const double centres = std::min({std::sqrt(squared_centres_for_a_row * rows), most_centres, rows / 4,
                                   std::sqrt(memory / (4 * sizeof(double))),
                                   memory / (8 * sizeof(double) * static_cast<double>(training.x.values.columns()))});
  if (centres < 1) return std::nullopt;
  Basis landmarks;
  landmarks.parts = fmt::format("nystrom:{}", static_cast<Index>(centres));
  landmarks.kernel = kernel;
  // The caller did not ask for this basis, so should not hear of it.
  const std::vector warnings = training.warnings;
  ResolvedBasis resolved = resolve_basis(landmarks, {.scale = scale, .constant = false}, training);
  training.warnings = warnings;
  return resolved;
}

KernelSolution solve_kernel_system(const Training& training, const FeatureSpace& space, const KernelSystem& system,
                                   std::optional<ResolvedBasis> approximation, const IterativeRule& rule) {
  std::optional<Woodbury> woodbury;
  if (approximation) woodbury.emplace(training, space.rows.device, std::move(*approximation), system);
  training.clock.lap("preconditioner");
  // The answer is linear in y. Near 1, the vectors are within the range of float32, and a power of two changes no
  // digit.
  const double largest = std::abs(std::ranges::max(system.y, {}, [](double y) { return std::abs(y); }));
  const int exponent = largest > 0 ? std::ilogb(largest) : 0;
  KernelSystem scaled = system;
  for (double& y : scaled.y) y = std::ldexp(y, -exponent);
  KernelSolution found = KernelCg(training, space, scaled, rule).solve(woodbury ? &*woodbury : nullptr);
  for (double& value : found.alpha) value = std::ldexp(value, exponent);
  for (double& value : found.fitted) value = std::ldexp(value, exponent);
  for (double* square : {&found.loss, &found.objective, &found.gap}) *square = std::ldexp(*square, 2 * exponent);
  training.clock.lap("solve");
  return found;
}

}  // namespace gramian::detail
