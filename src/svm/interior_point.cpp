// Mehrotra's predictor-corrector method, on the Gram engine (Ferris and Munson 2002).
//
// With slacks s = β − lower and t = upper − β, their multipliers z and y, and λ for the sums Aβ, the optimum has
//
//   w = Φᵀβ,   Φw + p + Aᵀλ − z + y = 0,   Aβ = its start,   sz = ty = 0.
//
// Newton's step gives Δβ = D(h − ΦΔw − AᵀΔλ), for a diagonal D. What is left is the size of the terms:
//
//   ([Φ Aᵀ]ᵀD[Φ Aᵀ] + I for w) (Δw, Δλ) = [Φ Aᵀ]ᵀ(Dh + β) − (w, the sums).
#include "svm/interior_point.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linear/small_matrices.hpp"
#include "support/text.hpp"
#include "svm/linear_rows.hpp"

namespace gramian::detail {
namespace {

constexpr Index most_steps = 300;
// So many steps that bring no better answer end the solve.
constexpr Index patience = 12;
// The last steps gain two digits each, so the solve goes on to this share of tol while they do.
constexpr double polish = 1e-6;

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

class InteriorPoint {
 public:
  InteriorPoint(const DualSetting& setting, DualProblem& problem, const LinearRows& phi)
      : setting_(setting),
        problem_(problem),
        phi_(phi),
        repeats_(problem.size() / phi.rows()),
        sides_(problem.is_split() ? 2 : 1),
        w_(phi.terms()),
        f_(phi.rows()) {
    start();
  }

  // This is problem k of so many.
  void run(double k, double count) {
    const double first_gap = mean_product(0);
    Index last_gain = 0;
    for (Index& steps = problem_.iterations; problem_.stop == Stop::not_yet;) {
      const bool moved = step();
      const double gap = mean_product(0);
      if (++steps >= setting_.max_iterations.value_or(most_steps)) problem_.stop = Stop::max_iterations;
      if (setting_.is_late()) problem_.stop = Stop::max_seconds;
      if (gap < least_gap_ / 2) std::tie(least_gap_, last_gain) = std::pair{gap, steps};
      if (!moved || steps - last_gain > patience || gap < 1e-60 * first_gap) problem_.stop = Stop::rounding;
      judge();
      setting_.report((k + std::clamp(std::log10(first_gap / gap) / 14, 0.0, 1.0)) / count, problem_.objective(),
                      problem_.violation);
    }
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

  // Each side starts at one share of its boxes, the one that has the right sum.
  void start() {
    const auto count = static_cast<double>(problem_.size());
    std::array<double, 2> floors{};
    std::array<double, 2> ranges{};
    for (Index i = 0; i < problem_.size(); ++i) {
      sums_[problem_.side(i)] += problem_.beta[i];
      floors[problem_.side(i)] += problem_.lower[i];
      ranges[problem_.side(i)] += problem_.upper[i] - problem_.lower[i];
      lambda_[0] -= problem_.linear[i] / count;
    }
    lambda_[1] = lambda_[0];
    for (Index i = 0; i < problem_.size(); ++i) {
      const int side = problem_.side(i);
      const double share = std::clamp((sums_[side] - floors[side]) / ranges[side], 0.25 / count, 1 - (0.25 / count));
      const double range = problem_.upper[i] - problem_.lower[i];
      v_.push_back({share * range, (1 - share) * range, 0, 0});
      spread_ += std::pow(problem_.linear[i] + lambda_[0], 2) / count;
    }
    spread_ = std::sqrt(spread_);

    const Dense gram = phi_.gram({phi_.rows(), 0}, std::vector(phi_.rows(), 1 / static_cast<double>(phi_.rows())));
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
    return sum / static_cast<double>(2 * v_.size());
  }

  // D grows without bound on the free variables, and rounding would then swamp the I. Damping caps it, which
  // shortens the steps and leaves the optimum alone (Friedlander and Orban 2012).
  bool factor() {
    for (int attempt = 0; attempt < 8; ++attempt) {
      double largest = 0;
      for (Variable& v : v_) largest = std::max(largest, v.d = 1 / ((v.z / v.s) + (v.y / v.t) + damping_));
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
    Dense corner{sides_, sides_};
    for (Index i = 0; i < problem_.size(); ++i) {
      shares(i / repeats_, problem_.side(i)) += v_[i].d / weights[i / repeats_];
      corner(problem_.side(i), problem_.side(i)) += v_[i].d;
    }
    Dense matrix = phi_.gram(shares, weights);
    matrix.paste(terms, terms, corner.view());
    std::vector<double> diagonal(matrix.rows);
    for (Index j = 0; j < matrix.rows; ++j) diagonal[j] = matrix(j, j) += j < terms ? 1 : 0;
    std::optional<Dense> upper = setting_.device.algebra().cholesky(std::move(matrix), setting_.quiet());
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
    std::array<double, 2> over{-sums_[0], -sums_[1]};
    direction_ = phi_.project(by_row([&](Index i) {
      const double value = (v_[i].d * h(i)) + beta(i);
      over[problem_.side(i)] += value;
      return value;
    }));
    std::ranges::transform(direction_, w_, direction_.begin(), std::minus{});
    direction_.insert(direction_.end(), over.begin(), over.begin() + sides_);
    solve_with_factor(r_, direction_);
    f_change_ = phi_.evaluate({direction_.begin(), direction_.begin() + phi_.terms()});

    double inverse = 0;
    for (Index i = 0; i < problem_.size(); ++i) {
      Variable& v = v_[i];
      v.change = v.d * (h(i) - f_change_[i / repeats_] - direction_[phi_.terms() + problem_.side(i)]);
      inverse = std::max({inverse, -v.change / v.s, v.change / v.t, -v.z_change() / v.z, -v.y_change() / v.y});
    }
    return std::isfinite(length(direction_)) ? 1 / inverse : 0;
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
    problem_.violation = problem_.sides().violation();
  }

  [[nodiscard]] std::array<double, 2> excess() const {
    std::array<double, 2> over{-sums_[0], -sums_[1]};
    for (Index i = 0; i < problem_.size(); ++i) over[problem_.side(i)] += problem_.beta[i];
    return over;
  }

  // What rounding off did to each sum, the free variables take back in proportion to their room.
  void restore_sums() {
    const auto room = [&](Index i) {
      return std::min(problem_.beta[i] - problem_.lower[i], problem_.upper[i] - problem_.beta[i]);
    };
    const std::array over = excess();
    std::array<double, 2> rooms{};
    for (Index i = 0; i < problem_.size(); ++i) rooms[problem_.side(i)] += room(i);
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
  DualProblem& problem_;
  const LinearRows& phi_;
  Index repeats_;
  Index sides_;
  std::array<double, 2> sums_{};
  // The deviation of p, and the rows' root mean square length.
  double spread_ = 0;
  double radius_ = 0;

  std::vector<Variable> v_;
  std::vector<double> w_;
  std::vector<double> f_;
  std::array<double, 2> lambda_{};

  double damping_ = 0;
  Dense r_;
  // Δw, and then Δλ.
  std::vector<double> direction_;
  std::vector<double> f_change_;
  double least_gap_ = HUGE_VAL;
  std::optional<Answer> best_;
};

}  // namespace

void solve_by_interior_point(const DualSetting& setting, const backend::BasisPlan* basis, const backend::Matrix& x,
                             const ProblemList& problems) {
  const Index count = std::ssize(problems.sizes);
  for (Index k = 0; k < count; ++k) {
    DualProblem problem = problems.make(k);
    std::vector<Index> rows = problem.rows;
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    {
      const bool sums_to_zero = std::ranges::min(problem.lower) < 0;
      const LinearRows phi(setting, basis, x, rows, sums_to_zero);
      setting.clock.lap("set-up");
      InteriorPoint(setting, problem, phi).run(static_cast<double>(k), static_cast<double>(count));
      setting.clock.lap("interior point");
      problem.plane_offset = -dot(problem.plane, phi.centre());
    }
    if (!problem.held_out.empty()) {
      problem.held_out_sums = LinearRows(setting, basis, x, problem.held_out, false).evaluate(problem.plane);
      for (double& sum : problem.held_out_sums) sum += problem.plane_offset;
    }
    problems.use(k, problem);
  }
}

}  // namespace gramian::detail
