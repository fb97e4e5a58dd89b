// Mehrotra's predictor-corrector method, on the Gram engine (Ferris and Munson 2002).
//
// With slacks s = β − lower and t = upper − β, their multipliers z and y, and λ for the sums Aβ, the optimum has
//
//   w = Φᵀβ,   Φw + p + Aᵀλ − z + y = 0,   Aβ = its start,   sz = ty = 0.
//
// Newton's step gives Δβ = D(h − ΦΔw − AᵀΔλ), for a diagonal D. What is left is the size of the terms:
//
//   ([Φ Aᵀ]ᵀD[Φ Aᵀ] + I for w) (Δw, Δλ) = [Φ Aᵀ]ᵀ(Dh + β) − (w, the sums).
#include "engines/dual/interior_point/interior_point.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engines/dual/interior_point/linear_rows.hpp"
#include "engines/gram/small_matrices.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// A solve takes some 15 to 60 steps. This limit only makes sure that it ends.
constexpr Index most_steps = 300;
// The solve ends after this many steps that have not halved the products of slacks and multipliers. Before it has any
// usable answer it waits longer, since the first steps are short where one class is rare. Both are judgements.
constexpr Index patience = 12;
constexpr Index first_patience = 60;
// The last steps gain two digits each, so the solve goes on until its error is this share of the tolerance. It settles
// for less once a step gains nothing, provided that the iterate's own gap is below this share of the objective.
constexpr double polish = 1e-6;
// A step goes this share of the way to the nearest bound, as is usual for Mehrotra's method.
constexpr double step_share = 0.995;
// The model is w, and β must give nearly the same w: to this share of its length, or so nearly that no f changes by
// more than this share of the tolerance. The first is for terms so large that float64 cannot meet the second.
constexpr double mismatch_of_length = 1e-5;
constexpr double mismatch_of_tolerance = 0.01;
// Where the terms are larger still, Σβφ(x) cancels below its own rounding, which is about this share of Σ|β|‖φ(x)‖.
// Such a mismatch is accepted if its square, which is what it adds to the duality gap, is this share of the objective.
constexpr double rounding_of_sum = 1e-13;
constexpr double mismatch_of_objective = 1e-10;

using PerSide = std::array<double, 2>;

// One variable's slacks s and t to its two bounds, their multipliers z and y, and its entry d of the diagonal D.
struct Variable {
  double s;
  double t;
  double z;
  double y;
  double d = 0;
  // What the step adds to s·z and to t·y, and to β.
  double for_sz = 0;
  double for_ty = 0;
  double change = 0;

  [[nodiscard]] double z_change() const { return (for_sz - (z * change)) / s; }
  [[nodiscard]] double y_change() const { return (for_ty + (y * change)) / t; }
};

DualState part_of(const DualState& whole, Run own) {
  const DualProblem& problem = whole.problem;
  return {{own.copy_of(problem.rows), own.copy_of(problem.linear), own.copy_of(problem.lower),
           own.copy_of(problem.upper), problem.constraint},
          own.copy_of(whole.beta)};
}

class InteriorPoint {
 public:
  // `own` is the run of the problem's variables that this rank works on, and `phi` has their rows.
  InteriorPoint(const SolverControl& control, DualState& whole, Run own, const LinearRows& phi)
      : control_(control),
        whole_(whole),
        own_(own),
        part_(part_of(whole, own)),
        phi_(phi),
        repeats_(own.size / std::max<Index>(phi.rows(), 1)),
        sides_(whole.problem.has_two_sums() ? 2 : 1),
        w_(phi.terms()),
        f_(phi.rows()) {
    start();
  }

  void run() {
    const double first_gap = mean_product(0);
    if (!whole_.interior.iterate.empty()) resume();
    Index last_gain = 0;
    for (Index& steps = whole_.outcome.iterations; !outcome_.stop;) {
      const bool moved = step();
      const double gap = mean_product(0);
      Interruption interruption = control_.poll();
      if (++steps >= control_.rule.max_iterations.value_or(most_steps)) outcome_.stop = StopReason::max_iterations;
      if (interruption.out_of_time) outcome_.stop = StopReason::max_seconds;
      if (gap < least_gap_ / 2) std::tie(least_gap_, last_gain) = std::pair{gap, steps};
      if (!moved || steps - last_gain > (best_ || fallback_ ? patience : first_patience) || gap < 1e-60 * first_gap)
        outcome_.stop = StopReason::rounding;
      assess();
      // A finished solve saves no iterate, since steps resumed from it could only lose accuracy.
      if (outcome_.stop) interruption = {};
      if (interruption.checkpoint_due || (control_.checkpoint != nullptr && outcome_.is_cut_short())) keep_iterate();
      control_.end_round(interruption, std::clamp(std::log10(first_gap / gap) / 14, 0.0, 1.0), objective(),
                         outcome_.violation);
    }
    std::tie(whole_.beta, whole_.gradient) =
        std::pair{group_.join(std::move(part_.beta)), group_.join(std::move(part_.gradient))};
    whole_.interior.plane = part_.interior.plane;
    whole_.interior.mismatch = part_.interior.mismatch;
    outcome_.iterations = whole_.outcome.iterations;
    whole_.outcome = outcome_;
  }

 private:
  [[nodiscard]] double beta(Index i) const {
    return v_[i].s < v_[i].t ? problem_.lower[i] + v_[i].s : problem_.upper[i] - v_[i].t;
  }

  // The sum over each row's variables.
  template <class Value>
  [[nodiscard]] std::vector<double> by_row(const Value& value) const {
    std::vector<double> sums(phi_.rows());
    for (Index i = 0; i < problem_.size(); ++i) sums[i / repeats_] += value(i);
    return sums;
  }

  [[nodiscard]] PerSide summed(PerSide own) const {
    return group_.fold(own, [](PerSide a, PerSide b) { return PerSide{a[0] + b[0], a[1] + b[1]}; });
  }

  // Σβ on each side, less what it should be.
  [[nodiscard]] PerSide excess(PerSide training_k_beta) const {
    const PerSide all = summed(training_k_beta);
    return {all[0] - whole_.problem.sums[0], all[1] - whole_.problem.sums[1]};
  }

  // Packs the iterate for a checkpoint: s, t, z and y of every variable, and then w, λ and the damping.
  void keep_iterate() {
    std::vector<double> all;
    for (const Variable& v : v_) all.insert(all.end(), {v.s, v.t, v.z, v.y});
    all = group_.join(std::move(all));
    all.insert(all.end(), w_.begin(), w_.end());
    all.insert(all.end(), {lambda_[0], lambda_[1], damping_});
    whole_.interior.iterate = std::move(all);
  }

  void resume() {
    const std::span<const double> all = whole_.interior.iterate;
    for (std::span rest = all.subspan(4 * own_.first); Variable & v : v_) {
      v = {rest[0], rest[1], rest[2], rest[3]};
      rest = rest.subspan(4);
    }
    std::ranges::copy(all.subspan(4 * whole_.size(), w_.size()), w_.begin());
    std::tie(lambda_[0], lambda_[1], damping_) = std::tie(all.end()[-3], all.end()[-2], all.back());
    f_ = phi_.evaluate(w_);
    assess();
  }

  // All the variables of a side start at the same share of the way between their bounds: the one that gives the right
  // sum.
  void start() {
    const auto count = static_cast<double>(whole_.size());
    PerSide floors{};
    PerSide ranges{};
    for (Index i = 0; i < whole_.size(); ++i) {
      floors[whole_.problem.side(i)] += whole_.problem.lower[i];
      ranges[whole_.problem.side(i)] += whole_.problem.upper[i] - whole_.problem.lower[i];
      lambda_[0] -= whole_.problem.linear[i] / count;
    }
    lambda_[1] = lambda_[0];
    for (Index i = 0; i < problem_.size(); ++i) {
      const int side = problem_.side(i);
      const double share =
          std::clamp((whole_.problem.sums[side] - floors[side]) / ranges[side], 0.25 / count, 1 - (0.25 / count));
      const double range = problem_.upper[i] - problem_.lower[i];
      v_.push_back({share * range, (1 - share) * range, 0, 0});
      spread_ += std::pow(problem_.linear[i] + lambda_[0], 2) / count;
    }
    spread_ = std::sqrt(group_.sum(spread_));

    const Dense gram = phi_.gram({phi_.rows(), 0}, phi_.even_weights());
    for (Index j = 0; j < gram.rows; ++j) radii_.push_back(std::sqrt(gram(j, j)));
    radius_ = length(radii_);
    if (!(radius_ < 1e75)) fail("the terms are too large, and would overflow; scale the features");
    whole_.scale = problem_scale(whole_.problem, radius_ * radius_);
    part_.tol = whole_.tol = control_.rule.tol_for(whole_.problem, whole_.scale);
    // The multipliers start at the size that the gradients are likely to have.
    const double gradient_size =
        spread_ > 0 ? spread_ : radius_ * length(phi_.project(by_row([&](Index i) { return beta(i); })));
    for (Variable& v : v_) {
      const double product = std::max(gradient_size, part_.tol) * std::min(v.s, v.t);
      std::tie(v.z, v.y) = std::pair{product / v.s, product / v.t};
    }
  }

  // The mean of s·z and t·y after this share of the step. The literature calls it μ.
  [[nodiscard]] double mean_product(double length) const {
    double sum = 0;
    for (const Variable& v : v_) {
      sum += ((v.s + (length * v.change)) * (v.z + (length * v.z_change()))) +
             ((v.t - (length * v.change)) * (v.y + (length * v.y_change())));
    }
    return group_.sum(sum) / static_cast<double>(2 * whole_.size());
  }

  // D grows without bound on the free variables, and rounding would then swamp the I. Damping caps it, which
  // shortens the steps and leaves the optimum alone (Friedlander and Orban 2012).
  bool factor() {
    for (int attempt = 0; attempt < 8; ++attempt) {
      double largest = 0;
      for (Variable& v : v_) largest = std::max(largest, v.d = 1 / ((v.z / v.s) + (v.y / v.t) + damping_));
      largest = group_.greatest(largest);
      const double pivot = try_to_factor();
      if (pivot < 1e-10) damping_ = std::max(damping_, 1e-12 / std::max(pivot, 1e-16) / largest);
      if (pivot > 1e-14) return true;
    }
    return false;
  }

  // Returns the least pivot, as a share of its diagonal entry.
  double try_to_factor() {
    const Index terms = phi_.terms();
    const std::vector weights = by_row([&](Index i) { return v_[i].d; });
    Dense shares{phi_.rows(), sides_};
    PerSide totals{};
    for (Index i = 0; i < problem_.size(); ++i) {
      shares(i / repeats_, problem_.side(i)) += v_[i].d / weights[i / repeats_];
      totals[problem_.side(i)] += v_[i].d;
    }
    Dense matrix = phi_.gram(shares, weights);
    totals = summed(totals);
    Dense corner{sides_, sides_};
    for (Index side = 0; side < sides_; ++side) corner(side, side) = totals[side];
    matrix.paste(terms, terms, corner.view());
    std::vector<double> diagonal(matrix.rows);
    for (Index j = 0; j < matrix.rows; ++j) diagonal[j] = matrix(j, j) += j < terms ? 1 : 0;
    std::optional<Dense> upper = phi_.algebra().cholesky(std::move(matrix), control_.in_round());
    if (!upper) return 0;
    r_ = std::move(*upper);
    double least = 1;
    for (Index j = 0; j < r_.rows; ++j) least = std::min(least, r_(j, j) * r_(j, j) / diagonal[j]);
    return std::isfinite(length(diagonal)) ? least : 0;
  }

  // Finds the step that gives for_sz and for_ty, and returns how much of it keeps s, t, z and y positive.
  double find_direction() {
    const auto h = [&](Index i) {
      const Variable& v = v_[i];
      return (v.for_sz / v.s) - (v.for_ty / v.t) -
             (f_[i / repeats_] + problem_.linear[i] + lambda_[problem_.side(i)] - v.z + v.y);
    };
    PerSide over{};
    direction_ = phi_.project(by_row([&](Index i) {
      const double value = (v_[i].d * h(i)) + beta(i);
      over[problem_.side(i)] += value;
      return value;
    }));
    std::ranges::transform(direction_, w_, direction_.begin(), std::minus{});
    over = excess(over);
    direction_.insert(direction_.end(), over.begin(), over.begin() + sides_);
    solve_with_factor(r_, direction_);
    f_change_ = phi_.evaluate({direction_.begin(), direction_.begin() + phi_.terms()});

    double inverse = 0;
    for (Index i = 0; i < problem_.size(); ++i) {
      Variable& v = v_[i];
      v.change = v.d * (h(i) - f_change_[i / repeats_] - direction_[phi_.terms() + problem_.side(i)]);
      inverse = std::max({inverse, -v.change / v.s, v.change / v.t, -v.z_change() / v.z, -v.y_change() / v.y});
    }
    return std::isfinite(length(direction_)) ? 1 / group_.greatest(inverse) : 0;
  }

  bool step() {
    if (!factor()) return false;
    for (Variable& v : v_) std::tie(v.for_sz, v.for_ty) = std::pair{-v.s * v.z, -v.t * v.y};
    const double mean = mean_product(0);
    const double target = mean * std::pow(mean_product(std::min(find_direction(), 1.0)) / mean, 3);
    for (Variable& v : v_) {
      std::tie(v.for_sz, v.for_ty) =
          std::pair{v.for_sz + target - (v.change * v.z_change()), v.for_ty + target + (v.change * v.y_change())};
    }
    const double length = std::min(step_share * find_direction(), 1.0);
    if (!(length > 0)) return false;
    for (Variable& v : v_) {
      v = {v.s + (length * v.change), v.t - (length * v.change), v.z + (length * v.z_change()),
           v.y + (length * v.y_change())};
    }
    for (Index j = 0; j < phi_.terms(); ++j) w_[j] += length * direction_[j];
    for (Index side = 0; side < sides_; ++side) lambda_[side] += length * direction_[phi_.terms() + side];
    for (Index row = 0; row < phi_.rows(); ++row) f_[row] += length * f_change_[row];
    return true;
  }

  // An iterate is strictly inside its bounds, and an answer needs most variables exactly on one. `likely` snaps each
  // variable whose multiplier outweighs its slack. `forced` snaps only those that would otherwise violate the
  // tolerance, which leaves more support vectors, but also works where the optimum is degenerate.
  enum class Snap { none, forced, likely };

  // Makes the part's state from the iterate.
  void round_off(Snap snap) {
    const double gradient_size = std::max(spread_, problem_.has_two_sums() || spread_ == 0 ? radius_ * length(w_) : 0);
    part_.interior.plane = w_;
    const double tolerable = part_.allowed_violation() / 4;
    const auto snaps = [&](double slack, double multiplier, double range) {
      return snap == Snap::likely ? slack * (gradient_size + 1e-300) < multiplier * range
                                  : snap == Snap::forced && multiplier > tolerable;
    };
    for (Index i = 0; i < problem_.size(); ++i) {
      const Variable& v = v_[i];
      const double range = problem_.upper[i] - problem_.lower[i];
      const bool low = v.s < v.t && snaps(v.s, v.z, range);
      const bool high = v.t < v.s && snaps(v.t, v.y, range);
      part_.beta[i] = low ? problem_.lower[i] : high ? problem_.upper[i] : beta(i);
    }
    restore_sums();
    set_gradient(f_);
  }

  void set_gradient(const std::vector<double>& f) {
    part_.gradient.resize(problem_.size());
    for (Index i = 0; i < problem_.size(); ++i) part_.gradient[i] = f[i / repeats_] + problem_.linear[i];
    outcome_.violation = group_.fold(part_.sides(), std::mem_fn(&backend::Sides::with)).violation();
  }

  // Snapping changes the sums. The free variables make up for that, each in proportion to its room.
  void restore_sums() {
    const auto room = [&](Index i) {
      return std::min(part_.beta[i] - problem_.lower[i], problem_.upper[i] - part_.beta[i]);
    };
    const PerSide over = excess(part_.beta_sums());
    PerSide rooms{};
    for (Index i = 0; i < problem_.size(); ++i) rooms[problem_.side(i)] += room(i);
    rooms = summed(rooms);
    for (Index i = 0; i < problem_.size(); ++i) {
      const int side = problem_.side(i);
      if (rooms[side] > 0 && std::abs(over[side]) <= rooms[side]) part_.beta[i] -= over[side] / rooms[side] * room(i);
    }
  }

  struct Answer {
    InteriorState interior;
    std::vector<double> beta;
    std::vector<double> gradient;
    double violation;
    // The violation or the gap, as a multiple of what the rule allows. It is 1 for any answer that meets the rule.
    double shortfall;
    // The violation, plus the most that the mismatch could change a typical f.
    double error;
  };

  // Whether each term of this vector between the two hulls is negligible in that term's own units.
  [[nodiscard]] bool hulls_meet(const std::vector<double>& between) const {
    return problem_.constraint == Constraint::hulls && std::ranges::equal(between, radii_, [](double w, double radius) {
             return std::abs(w) <= least_separation * radius;
           });
  }

  [[nodiscard]] double shortfall() const {
    const std::optional<double> gap = control_.rule.gap;
    if (!gap) return std::max(outcome_.violation / part_.allowed_violation(), 1.0);
    DualState joined{whole_.problem, group_.join(part_.beta), group_.join(part_.gradient)};
    joined.outcome = outcome_;
    joined.interior = part_.interior;
    return optimum_is_zero(joined, part_.tol) ? 1 : std::max(proven_gap(joined) / *gap, 1.0);
  }

  // Rounds the iterate off, and returns that answer if its β is feasible and agrees with its w.
  std::optional<Answer> try_answer(Snap snap) {
    round_off(snap);
    double total = 0;
    for (const double beta : part_.beta) total += std::abs(beta);
    total = group_.sum(total);
    if (!sum_holds(length(excess(part_.beta_sums())), total)) return std::nullopt;
    const std::vector w_of_beta = phi_.project(by_row([&](Index i) { return part_.beta[i]; }));
    if (hulls_meet(w_) && hulls_meet(w_of_beta)) {
      outcome_.hulls_meet = true;
      return std::nullopt;
    }
    std::vector difference = w_of_beta;
    std::ranges::transform(difference, w_, difference.begin(), std::minus{});
    const double mismatch = part_.interior.mismatch = length(difference);
    const bool changes_f = mismatch * radius_ > mismatch_of_tolerance * part_.allowed_violation();
    const bool is_rounding = mismatch <= rounding_of_sum * total * radius_ &&
                             mismatch * mismatch <= mismatch_of_objective * std::abs(objective());
    if (mismatch > mismatch_of_length * length(w_) && !(changes_f && is_rounding)) {
      if (changes_f && !control_.rule.gap) return std::nullopt;
      // Where the terms or the cost are tiny, so is f, and only the w that β gives has the right direction.
      part_.interior = {.plane = w_of_beta};
      set_gradient(phi_.evaluate(w_of_beta));
    }
    return Answer{part_.interior,     part_.beta,  part_.gradient,
                  outcome_.violation, shortfall(), outcome_.violation + (mismatch * radius_)};
  }

  // Returns whether the answer is a clear gain on the one that was kept.
  static bool keep_better(std::optional<Answer>& kept, std::optional<Answer> answer) {
    const bool gains = answer && (!kept || answer->shortfall < kept->shortfall ||
                                  (answer->shortfall == kept->shortfall && answer->error < kept->error / 2));
    if (gains) kept = std::move(answer);
    return gains;
  }

  // Whether the iterate is close enough to the optimum to be worth the passes over the rows that an answer takes.
  [[nodiscard]] bool is_promising() const {
    if (hulls_meet(w_) || outcome_.violation <= part_.allowed_violation() * std::max(1.0, 1e-3 / control_.rule.tol))
      return true;
    const std::optional<double> gap = control_.rule.gap;
    return gap && has_gap_within(*gap);
  }

  // The sum of the products of slacks and multipliers is the iterate's duality gap, once it is feasible.
  [[nodiscard]] bool has_gap_within(double share) const {
    return 2 * static_cast<double>(whole_.size()) * mean_product(0) <= share * std::abs(objective());
  }

  [[nodiscard]] double objective() const {
    const double half_square = part_.quadratic_term() / 2;
    return half_square + group_.sum(part_.objective() - half_square);
  }

  // Decides whether the solve is over and, if so, leaves the best answer in the part's state.
  void assess() {
    round_off(Snap::likely);
    if (is_promising()) {
      f_ = phi_.evaluate(w_);
      const bool gains = keep_better(best_, try_answer(Snap::likely));
      const bool is_met = best_ && best_->shortfall == 1;
      if (is_met && (control_.rule.gap || best_->error <= polish * part_.allowed_violation() ||
                     (!gains && has_gap_within(polish))))
        outcome_.stop = StopReason::tolerance;
      if (!is_met && !outcome_.hulls_meet) keep_better(fallback_, try_answer(Snap::forced));
      if (outcome_.hulls_meet) outcome_.stop = StopReason::stalled;
    }
    if (!outcome_.stop || outcome_.hulls_meet) return;
    const std::optional<Answer>& answer =
        best_ && (!fallback_ || best_->shortfall <= fallback_->shortfall) ? best_ : fallback_;
    if (!answer) return round_off(Snap::none);
    std::tie(part_.interior, part_.beta, part_.gradient, outcome_.violation) =
        std::tie(answer->interior, answer->beta, answer->gradient, answer->violation);
    if (answer->shortfall == 1) outcome_.stop = StopReason::tolerance;
  }

  const SolverControl& control_;
  const Group& group_ = control_.rows.split.group;
  DualState& whole_;
  Run own_;
  DualState part_;
  const DualProblem& problem_ = part_.problem;
  Outcome& outcome_ = part_.outcome;
  const LinearRows& phi_;
  Index repeats_;
  Index sides_;
  // The standard deviation of p, and the root mean square of the rows' lengths and of each term.
  double spread_ = 0;
  double radius_ = 0;
  std::vector<double> radii_;

  std::vector<Variable> v_;
  std::vector<double> w_;
  std::vector<double> f_;
  PerSide lambda_{};

  double damping_ = 0;
  Dense r_;
  // Δw, and then Δλ.
  std::vector<double> direction_;
  std::vector<double> f_change_;
  double least_gap_ = HUGE_VAL;
  // Late steps can lose what earlier ones won, so the best answer of each way of snapping is kept.
  std::optional<Answer> best_;
  std::optional<Answer> fallback_;
};

}  // namespace

void solve_by_interior_point(const SolverControl& control, const FeatureSpace& space, DualState& state) {
  const DualProblem& problem = state.problem;
  InteriorState& interior = state.interior;
  std::vector<Index> distinct = problem.rows;
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  {
    const bool sums_to_zero = std::ranges::min(problem.lower) < 0;
    const LinearRows phi(control, space, distinct, sums_to_zero);
    control.clock.lap("set-up");
    InteriorPoint(control, state, space.rows.split.own_run(problem.rows), phi).run();
    control.clock.lap("interior point");
    interior.plane_offset = -dot(interior.plane, phi.centre());
  }
  if (problem.held_out.empty()) return;
  state.held_out_k_beta =
      space.rows.split.join(LinearRows(control, space, problem.held_out, false).evaluate(interior.plane));
  for (double& sum : state.held_out_k_beta) sum += interior.plane_offset;
}

}  // namespace gramian::detail
