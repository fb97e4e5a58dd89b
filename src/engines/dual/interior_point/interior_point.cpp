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

constexpr Index most_steps = 300;
// So many steps that bring no better answer end the solve.
constexpr Index patience = 12;
// The last steps gain two digits each, so the solve goes on to this share of tol while they do.
constexpr double polish = 1e-6;

using PerSide = std::array<double, 2>;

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

DualProblem part_of(const DualProblem& whole, Run own) {
  return {own.copy_of(whole.rows),  own.copy_of(whole.linear), own.copy_of(whole.lower),
          own.copy_of(whole.upper), own.copy_of(whole.beta),   whole.constraint};
}

class InteriorPoint {
 public:
  // The rank's own variables are that run of the problem's, and `phi` has their rows.
  InteriorPoint(const DualSetting& setting, DualProblem& whole, Run own, const LinearRows& phi)
      : setting_(setting),
        whole_(whole),
        own_(own),
        problem_(part_of(whole, own)),
        phi_(phi),
        repeats_(own.size / std::max<Index>(phi.rows(), 1)),
        sides_(whole.is_split() ? 2 : 1),
        w_(phi.terms()),
        f_(phi.rows()) {
    start();
  }

  void run() {
    const double first_gap = mean_product(0);
    if (!whole_.iterate.empty()) resume();
    Index last_gain = 0;
    for (Index& steps = whole_.iterations; problem_.stop == Stop::not_yet;) {
      const bool moved = step();
      const double gap = mean_product(0);
      Pulse pulse = setting_.pulse();
      if (++steps >= setting_.max_iterations.value_or(most_steps)) problem_.stop = Stop::max_iterations;
      if (pulse.is_late) problem_.stop = Stop::max_seconds;
      if (gap < least_gap_ / 2) std::tie(least_gap_, last_gain) = std::pair{gap, steps};
      if (!moved || steps - last_gain > patience || gap < 1e-60 * first_gap) problem_.stop = Stop::rounding;
      judge();
      // Steps beyond the last could only lose what it won.
      if (problem_.stop != Stop::not_yet) pulse = {};
      if (pulse.saves || (setting_.checkpoint != nullptr && is_cut_short(problem_.stop))) keep_iterate();
      const double half_square = problem_.quadratic_term() / 2;
      setting_.end_round(pulse, std::clamp(std::log10(first_gap / gap) / 14, 0.0, 1.0),
                         half_square + group_.sum(problem_.objective() - half_square), problem_.violation);
    }
    std::tie(whole_.beta, whole_.gradient) =
        std::pair{group_.join(std::move(problem_.beta)), group_.join(std::move(problem_.gradient))};
    std::tie(whole_.plane, whole_.violation, whole_.stop) = std::tie(problem_.plane, problem_.violation, problem_.stop);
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
  [[nodiscard]] PerSide excess(PerSide own_sums) const {
    const PerSide all = summed(own_sums);
    return {all[0] - sums_[0], all[1] - sums_[1]};
  }

  // s, t, z and y of every variable, and then w, λ and the damping.
  void keep_iterate() {
    std::vector<double> all;
    for (const Variable& v : v_) all.insert(all.end(), {v.s, v.t, v.z, v.y});
    all = group_.join(std::move(all));
    all.insert(all.end(), w_.begin(), w_.end());
    all.insert(all.end(), {lambda_[0], lambda_[1], damping_});
    whole_.iterate = std::move(all);
  }

  void resume() {
    const std::span<const double> all = whole_.iterate;
    for (std::span rest = all.subspan(4 * own_.first); Variable & v : v_) {
      v = {rest[0], rest[1], rest[2], rest[3]};
      rest = rest.subspan(4);
    }
    std::ranges::copy(all.subspan(4 * whole_.size(), w_.size()), w_.begin());
    std::tie(lambda_[0], lambda_[1], damping_) = std::tie(all.end()[-3], all.end()[-2], all.back());
    f_ = phi_.evaluate(w_);
    judge();
  }

  // Each side starts at one share of its boxes, the one that has the right sum.
  void start() {
    const auto count = static_cast<double>(whole_.size());
    PerSide floors{};
    PerSide ranges{};
    for (Index i = 0; i < whole_.size(); ++i) {
      sums_[whole_.side(i)] += whole_.beta[i];
      floors[whole_.side(i)] += whole_.lower[i];
      ranges[whole_.side(i)] += whole_.upper[i] - whole_.lower[i];
      lambda_[0] -= whole_.linear[i] / count;
    }
    lambda_[1] = lambda_[0];
    for (Index i = 0; i < problem_.size(); ++i) {
      const int side = problem_.side(i);
      const double share = std::clamp((sums_[side] - floors[side]) / ranges[side], 0.25 / count, 1 - (0.25 / count));
      const double range = problem_.upper[i] - problem_.lower[i];
      v_.push_back({share * range, (1 - share) * range, 0, 0});
      spread_ += std::pow(problem_.linear[i] + lambda_[0], 2) / count;
    }
    spread_ = std::sqrt(group_.sum(spread_));

    const Dense gram = phi_.gram({phi_.rows(), 0}, phi_.even_weights());
    for (Index j = 0; j < gram.rows; ++j) radius_ = std::hypot(radius_, std::sqrt(gram(j, j)));
    if (!(radius_ < 1e75)) fail("the terms are too large, and would overflow; scale the features");
    const double pull =
        spread_ > 0 ? spread_ : radius_ * length(phi_.project(by_row([&](Index i) { return beta(i); })));
    for (Variable& v : v_) {
      const double product = std::max(pull, setting_.tol) * std::min(v.s, v.t);
      std::tie(v.z, v.y) = std::pair{product / v.s, product / v.t};
    }
  }

  // Of s·z and t·y, after so much of the step.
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
    std::optional<Dense> upper = phi_.algebra().cholesky(std::move(matrix), setting_.in_round());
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
    const double length = std::min(0.995 * find_direction(), 1.0);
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

  // Gives the problem this iterate, with each variable on a bound if the multiplier there outweighs the slack.
  void round_off(bool snap) {
    const double pull = std::max(spread_, problem_.is_split() || spread_ == 0 ? radius_ * length(w_) : 0) + 1e-300;
    problem_.gradient.resize(problem_.size());
    for (Index i = 0; i < problem_.size(); ++i) {
      const Variable& v = v_[i];
      const double range = snap ? problem_.upper[i] - problem_.lower[i] : 0;
      const bool low = v.s < v.t && v.s * pull < v.z * range;
      const bool high = v.t < v.s && v.t * pull < v.y * range;
      problem_.beta[i] = low ? problem_.lower[i] : high ? problem_.upper[i] : beta(i);
      problem_.gradient[i] = f_[i / repeats_] + problem_.linear[i];
    }
    restore_sums();
    problem_.plane = w_;
    problem_.violation = group_.fold(problem_.sides(), std::mem_fn(&backend::Sides::with)).violation();
  }

  [[nodiscard]] PerSide excess() const {
    PerSide sums{};
    for (Index i = 0; i < problem_.size(); ++i) sums[problem_.side(i)] += problem_.beta[i];
    return excess(sums);
  }

  // What rounding off did to each sum, the free variables take back in proportion to their room.
  void restore_sums() {
    const auto room = [&](Index i) {
      return std::min(problem_.beta[i] - problem_.lower[i], problem_.upper[i] - problem_.beta[i]);
    };
    const std::array over = excess();
    PerSide rooms{};
    for (Index i = 0; i < problem_.size(); ++i) rooms[problem_.side(i)] += room(i);
    rooms = summed(rooms);
    for (Index i = 0; i < problem_.size(); ++i) {
      const int side = problem_.side(i);
      if (std::abs(over[side]) < rooms[side]) problem_.beta[i] -= over[side] / rooms[side] * room(i);
    }
  }

  // ‖w − Φᵀβ‖, where a miss in the sums counts as that much of a typical row.
  [[nodiscard]] double mismatch() const {
    std::vector difference = phi_.project(by_row([&](Index i) { return problem_.beta[i]; }));
    std::ranges::transform(difference, w_, difference.begin(), std::minus{});
    return length(difference) + (radius_ * length(excess()));
  }

  // The model is w. Its β should give the same f to well within tol; where large terms put that beyond float64, it is
  // enough that it gives nearly the same w. Late steps can lose what earlier ones won, so the best answer is kept.
  void judge() {
    round_off(true);
    const double size = length(w_);
    const bool near = problem_.constraint == Constraint::hulls && size <= least_separation * radius_;
    if (near || problem_.violation <= problem_.allowed_violation(std::max(setting_.tol, 1e-3))) {
      f_ = phi_.evaluate(w_);
      round_off(true);
      const double allowed = problem_.allowed_violation(setting_.tol);
      const double miss = mismatch();
      const double error = std::max(problem_.violation, 0.0) + (miss * radius_);
      const bool usable = miss * radius_ <= allowed / 100 || miss <= 1e-5 * size;
      const double rank = std::max(problem_.violation / allowed, 1.0);
      const bool gains = usable && (!best_ || rank < best_->rank || (rank == best_->rank && error < best_->error / 2));
      if (gains) best_ = {w_, problem_.beta, problem_.gradient, problem_.violation, rank, error};
      if (near && miss <= least_separation * radius_) problem_.stop = Stop::hulls_meet;
      if (best_ && best_->rank == 1 && (best_->error <= polish * allowed || !gains)) problem_.stop = Stop::converged;
    }
    if (problem_.stop == Stop::not_yet || problem_.stop == Stop::hulls_meet) return;
    if (!best_) return round_off(false);
    std::tie(problem_.plane, problem_.beta, problem_.gradient, problem_.violation) =
        std::tie(best_->w, best_->beta, best_->gradient, best_->violation);
    if (best_->rank == 1) problem_.stop = Stop::converged;
  }

  struct Answer {
    std::vector<double> w;
    std::vector<double> beta;
    std::vector<double> gradient;
    double violation;
    // 1 within tol, and more beyond it.
    double rank;
    double error;
  };

  const DualSetting& setting_;
  const Group& group_ = setting_.group;
  DualProblem& whole_;
  Run own_;
  DualProblem problem_;
  const LinearRows& phi_;
  Index repeats_;
  Index sides_;
  PerSide sums_{};
  // The deviation of p, and the rows' root mean square length.
  double spread_ = 0;
  double radius_ = 0;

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
  std::optional<Answer> best_;
};

}  // namespace

void solve_by_interior_point(const DualSetting& setting, const KernelRows& rows, DualProblem& problem) {
  std::vector<Index> distinct = problem.rows;
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  {
    const bool sums_to_zero = std::ranges::min(problem.lower) < 0;
    const LinearRows phi(setting, rows, distinct, sums_to_zero);
    setting.clock.lap("set-up");
    InteriorPoint(setting, problem, rows.split.own_run(problem.rows), phi).run();
    setting.clock.lap("interior point");
    problem.plane_offset = -dot(problem.plane, phi.centre());
  }
  if (problem.held_out.empty()) return;
  problem.held_out_sums =
      setting.group.join(LinearRows(setting, rows, problem.held_out, false).evaluate(problem.plane));
  for (double& sum : problem.held_out_sums) sum += problem.plane_offset;
}

}  // namespace gramian::detail
