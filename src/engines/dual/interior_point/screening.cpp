// The interior point takes more steps as the rows grow, since a step ends at the first of them to near a bound. Yet
// nearly all its variables end on a bound, and a rough plane already tells which. So, after Portnoy and Koenker (1997):
//
// 1. A sample of the rows, with its bounds widened to stand for all, gives that plane.
// 2. The rows in a band about its margin stay variables. The others are held at the bound that their side calls for.
// 3. That smaller problem is solved, and its plane is tried on all the rows. Those that were held wrongly join the
//    band, and this is done again. When there are none, the answer is that of the whole problem.
//
// With n rows and p terms, the sample and the band grow as n^⅔ p^⅓, and only they are ever held in memory.
#include "engines/dual/interior_point/screening.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "engines/dual/interior_point/predictor_corrector.hpp"
#include "engines/gram/small_matrices.hpp"
#include "support/hash.hpp"

namespace gramian::detail {
namespace {

// The band has this many times the sample's rows. As a rule it is solved twice, so screening pays only for a problem of
// some multiple of that. These are judgements, which cost time and not accuracy if they are wrong.
constexpr double band_for_a_sample = 2;
constexpr double least_rows_for_a_sample = 6;
constexpr Index least_screened_rows = 4096;
// Screening gives up once it has solved for this share of the rows, in all.
constexpr double largest_screening_effort = 1.25;
// The sample's plane is only a guess, so its objective need be no closer than this.
constexpr double gap_of_sample = 1e-4;
// A held variable is wrong if its gradient is beyond the level by this share of the allowed violation.
constexpr double wrongly_held = 1e-3;

// Whether each sum lies strictly between those of the bounds, as the interior point needs.
bool has_interior(const DualProblem& problem) {
  std::array<double, 2> least{};
  std::array<double, 2> most{};
  for (Index i = 0; i < problem.size(); ++i) {
    least[problem.side(i)] += problem.lower[i];
    most[problem.side(i)] += problem.upper[i];
  }
  const auto holds = [&](int side) { return least[side] < problem.sums[side] && problem.sums[side] < most[side]; };
  return holds(0) && (!problem.has_two_sums() || holds(1));
}

class Screening {
 public:
  Screening(const SolverControl& control, const FeatureSpace& space, DualState& state, Index sample_rows)
      : control_(control), space_(space), state_(state), sample_rows_(sample_rows) {}

  bool run() {
    if (!guess_from_sample()) return false;
    const std::vector distances = distances_from_margin();
    std::vector<bool> in_band(rows_.size());
    auto width = static_cast<Index>(band_for_a_sample * static_cast<double>(sample_rows_));
    for (Index effort = 0;;) {
      widen(in_band, distances, width);
      const Index band = std::ranges::count(in_band, true);
      effort += band;
      if (static_cast<double>(effort) > largest_screening_effort * static_cast<double>(rows_.size())) return false;
      DualState part = part_of(in_band, 1);
      const HeldVariables held = hold_others(in_band, part.problem);
      if (!has_interior(part.problem)) {
        width *= 2;
        continue;
      }
      solve(part, held, std::nullopt);
      if (!part.outcome.converged() && !part.outcome.is_cut_short()) return false;
      const std::vector wrong = wrongly_held_rows(in_band, part);
      if (wrong.empty() || part.outcome.is_cut_short()) return finish(in_band, part);
      // A band that was far too narrow gives a wild plane, which says little of the rows that belong in it.
      if (std::ssize(wrong) > band / 2) {
        width *= 2;
      } else {
        for (const Index row : wrong) in_band[row] = true;
      }
    }
  }

 private:
  // The problem on some of the rows, with its bounds times `gain`.
  [[nodiscard]] DualState part_of(const std::vector<bool>& chosen, double gain) const {
    DualProblem part{.constraint = problem_.constraint, .sums = problem_.sums};
    for (Index i = 0; i < problem_.size(); ++i) {
      if (!chosen[i / repeats_]) continue;
      part.rows.push_back(problem_.rows[i]);
      part.linear.push_back(problem_.linear[i]);
      part.lower.push_back(gain * problem_.lower[i]);
      part.upper.push_back(gain * problem_.upper[i]);
    }
    return {std::move(part), {}};
  }

  // Solves a part, and finds the gradient that its plane gives every variable. Each set of rows centres the terms on
  // its own mean, which moves f by a constant, and a sum over the held variables by their Σβ times that.
  void solve(DualState& part, HeldVariables held, std::optional<double> gap) {
    SolverControl control = control_;
    control.rule.gap = gap;
    const LinearRows phi(control, space_, distinct_rows(part.problem), centring_);
    std::vector shift = phi.centre();
    std::ranges::transform(shift, all_.centre(), shift.begin(), std::minus{});
    const double held_sum = problem_.sums[0] + problem_.sums[1] - part.problem.sums[0] - part.problem.sums[1];
    for (Index j = 0; j < std::ssize(held.w); ++j) held.w[j] -= held_sum * shift[j];
    solve_by_predictor_corrector(control, phi, part, held);
    state_.outcome.iterations += part.outcome.iterations;

    const std::vector<double>& w = part.interior.plane;
    part.interior.plane_offset = -dot(w, phi.centre());
    const std::vector f = split_.join(all_.evaluate(w));
    const double offset = dot(w, shift);
    gradient_.resize(problem_.size());
    for (Index i = 0; i < problem_.size(); ++i) gradient_[i] = f[i / repeats_] - offset + problem_.linear[i];
    level_ = part.rho();
  }

  bool guess_from_sample() {
    std::vector<bool> drawn(rows_.size());
    for (std::size_t row = 0; row < rows_.size(); ++row)
      drawn[row] = mix(row + 1) % rows_.size() < static_cast<std::size_t>(sample_rows_);
    DualState sample = part_of(drawn, static_cast<double>(rows_.size()) / static_cast<double>(sample_rows_));
    if (!has_interior(sample.problem)) return false;
    solve(sample, {problem_}, gap_of_sample);
    beta_.resize(problem_.size());
    for (Index i = 0; i < problem_.size(); ++i) beta_[i] = slope(i) > 0 ? problem_.lower[i] : problem_.upper[i];
    return sample.outcome.converged();
  }

  [[nodiscard]] double slope(Index i) const { return gradient_[i] - level_[problem_.side(i)]; }

  [[nodiscard]] std::vector<double> distances_from_margin() const {
    std::vector distances(rows_.size(), HUGE_VAL);
    for (Index i = 0; i < problem_.size(); ++i)
      distances[i / repeats_] = std::min(distances[i / repeats_], std::abs(slope(i)));
    return distances;
  }

  // Adds the `width` nearest rows to the band.
  static void widen(std::vector<bool>& in_band, const std::vector<double>& distances, Index width) {
    std::vector sorted = distances;
    const auto edge = sorted.begin() + std::min(width, std::ssize(sorted) - 1);
    std::ranges::nth_element(sorted, edge);
    for (std::size_t row = 0; row < distances.size(); ++row) in_band[row] = in_band[row] || distances[row] <= *edge;
  }

  // Adds up the variables outside the band, and takes their share from the part's sums.
  [[nodiscard]] HeldVariables hold_others(const std::vector<bool>& in_band, DualProblem& part) const {
    HeldVariables held{problem_};
    std::vector<double> by_row(rows_.size());
    std::array<DoubleDouble, 2> sums{};
    for (Index i = 0; i < problem_.size(); ++i) {
      if (in_band[i / repeats_]) continue;
      by_row[i / repeats_] += beta_[i];
      held.linear_term += beta_[i] * problem_.linear[i];
      sums[problem_.side(i)] = sums[problem_.side(i)] + DoubleDouble{beta_[i]};
    }
    for (int side = 0; side < 2; ++side) part.sums[side] -= sums[side].high;
    held.w = all_.project(VectorView(std::span<const double>(split_.own_run(rows_).of(by_row))).as_column());
    return held;
  }

  [[nodiscard]] std::vector<Index> wrongly_held_rows(const std::vector<bool>& in_band, const DualState& part) const {
    const double allowance = wrongly_held * part.allowed_violation();
    std::vector<Index> wrong;
    for (Index i = 0; i < problem_.size(); ++i) {
      const double pull = beta_[i] == problem_.lower[i] ? -slope(i) : slope(i);
      if (!in_band[i / repeats_] && pull > allowance) wrong.push_back(i / repeats_);
    }
    return wrong;
  }

  // Gives the state the band's answer, if that meets the rule for the whole problem or has run out of time.
  bool finish(const std::vector<bool>& in_band, const DualState& part) {
    for (Index i = 0, k = 0; i < problem_.size(); ++i) {
      if (in_band[i / repeats_]) beta_[i] = part.beta[k++];
    }
    DualState whole{problem_, std::move(beta_), std::move(gradient_), part.tol, part.scale, part.outcome};
    whole.interior = part.interior;
    whole.outcome.iterations = state_.outcome.iterations;
    whole.outcome.violation = whole.sides().violation();
    verify(whole, control_.rule);
    if (!whole.outcome.converged() && !whole.outcome.is_cut_short()) return false;
    state_ = std::move(whole);
    return true;
  }

  const SolverControl& control_;
  const FeatureSpace& space_;
  const RowSplit& split_ = space_.rows.split;
  DualState& state_;
  const DualProblem& problem_ = state_.problem;
  Index sample_rows_;
  std::vector<Index> rows_ = distinct_rows(problem_);
  Index repeats_ = problem_.size() / std::ssize(rows_);
  LinearRows::Centring centring_ = centring_for(problem_);
  LinearRows all_{control_, space_, rows_, centring_, LinearRows::Passes::few};

  // The bound that the sample chose for each variable.
  std::vector<double> beta_;
  // Under the latest plane: each variable's gradient, and that of the free ones on each side.
  std::vector<double> gradient_;
  std::array<double, 2> level_{};
};

}  // namespace

// A checkpoint and a limit on the steps are both about one run of the method. The hard margin holds no variable at an
// upper bound, and its tolerance moves with the answer.
bool solve_by_screening(const SolverControl& control, const FeatureSpace& space, DualState& state) {
  const DualProblem& problem = state.problem;
  if (control.checkpoint != nullptr || control.rule.max_iterations || problem.constraint == Constraint::hulls)
    return false;
  const auto rows = static_cast<double>(distinct_rows(problem).size());
  const double sample_rows = std::cbrt(rows * rows * static_cast<double>(space.kernel.centre.size()));
  return rows >= least_screened_rows && rows >= least_rows_for_a_sample * sample_rows &&
         Screening(control, space, state, std::llround(sample_rows)).run();
}

}  // namespace gramian::detail
