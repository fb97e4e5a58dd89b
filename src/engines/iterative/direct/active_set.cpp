#include "engines/iterative/direct/active_set.hpp"

#include <algorithm>
#include <cmath>

#include "engines/gram/problem.hpp"
#include "ranks/joint_backend.hpp"

namespace gramian::detail {
namespace {

// A column with less than this share of its length outside the span of the passive ones depends on them.
constexpr double least_independence = 1e-12;
// A column gains only rounding if it would take less than this share of y from the residual.
constexpr double least_gain = 1e-14;
// So does one whose pull exceeds the lasso by less than this share of it.
constexpr double least_excess = 1e-11;
// A column seldom enters more than twice. This bounds any cycle that rounding could cause.
constexpr Index entries_for_a_column = 10;

// Minimises ‖Aw − y‖² / 2 + lasso · ‖w‖₁. It rotates the rows of [A y] so that the passive columns, whose w may move,
// form a triangle R. While their signs hold, the lasso is a linear term.
class PassiveColumns {
 public:
  // y is the last column of `a`. The first `free` coefficients have neither a penalty nor a bound.
  PassiveColumns(Dense a, Index free, ElasticNet penalty, std::span<const double> start)
      : a_(std::move(a)), free_(free), penalty_(penalty), w_(a_.columns - 1), signs_(w_.size()) {
    for (Index j = 0; j < a_.columns; ++j) lengths_.push_back(length(a_.column(j)));
    for (Index j = 0; j < free; ++j) enter(j, 0);
    std::vector order = first_numbers(std::ssize(start));
    std::erase_if(order, [&](Index j) { return j < free || start[j] == 0 || (penalty.positive && start[j] < 0); });
    std::ranges::stable_sort(order, std::greater{}, [&](Index j) { return std::abs(start[j]) * lengths_[j]; });
    for (const Index j : order) {
      if (length(tail(j)) <= least_independence * lengths_[j]) continue;
      w_[j] = start[j];
      enter(j, std::copysign(1, start[j]));
    }
    descend();
  }

  // Lets in the column along which the objective falls most steeply. It returns false at the optimum.
  bool step() {
    const std::vector held = held_back();
    Index best = -1;
    double steepest = 0;
    for (Index j = free_; j < std::ssize(w_); ++j) {
      if (signs_[j] != 0) continue;
      const double pull = dot(head(j), held) + dot(tail(j), tail(std::ssize(w_)));
      const double excess = pull - penalty_.resisted(pull);
      if (std::abs(excess) > std::abs(steepest) * lengths_[j] && gains(j, std::abs(excess)))
        std::tie(best, steepest) = std::pair{j, excess / lengths_[j]};
    }
    if (best < 0) return false;
    const double sign = std::copysign(1, steepest);
    if (length(tail(best)) <= least_independence * lengths_[best] && !make_way(best, sign)) return false;
    enter(best, sign);
    descend();
    return true;
  }

  [[nodiscard]] const std::vector<double>& w() const { return w_; }

 private:
  // The parts of a column that the passive ones span, and do not.
  std::span<double> head(Index column) { return a_.column(column).first(passive_.size()); }
  std::span<double> tail(Index column) { return a_.column(column).subspan(passive_.size()); }

  // A dependent column cannot lower the loss, but may do the same work for less of the lasso.
  bool gains(Index column, double excess) {
    if (excess <= least_excess * penalty_.lasso) return false;
    const double outside = length(tail(column));
    if (outside <= least_independence * lengths_[column]) return penalty_.lasso > 0;
    return excess > least_gain * outside * lengths_.back();
  }

  // R⁻ᵀ · lasso · signs, which is the head of the residual at the passive columns' own optimum.
  std::vector<double> held_back() {
    std::vector<double> held;
    for (const Index j : passive_) {
      const double known = dot(a_.column(j).first(held.size()), held);
      held.push_back(((penalty_.lasso * signs_[j]) - known) / a_(std::ssize(held), j));
    }
    return held;
  }

  // x ← R⁻¹x
  void substitute(std::span<double> x) {
    for (Index k = std::ssize(x) - 1; k >= 0; --k) {
      const double solved = x[k] /= a_(k, passive_[k]);
      for (Index i = 0; i < k; ++i) x[i] -= solved * a_(i, passive_[k]);
    }
  }

  // By Householder's reflection.
  void enter(Index column, double sign) {
    const std::span own = tail(column);
    const double pivot = -std::copysign(length(own), own[0]);
    std::vector v(own.begin(), own.end());
    v[0] -= pivot;
    for (double& entry : v) entry /= pivot;
    for (Index j = 0; j < a_.columns; ++j) {
      const std::span other = tail(j);
      const double amount = dot(v, other) / v[0];
      for (std::size_t i = 0; i < v.size() && amount != 0; ++i) other[i] += amount * v[i];
    }
    std::ranges::fill(own.subspan(1), 0);
    passive_.push_back(column);
    signs_[column] = sign;
  }

  // Givens's rotations close the gap in the triangle. Those that it has so far are applied to a column at a time.
  void leave(Index place) {
    w_[passive_[place]] = signs_[passive_[place]] = 0;
    passive_.erase(passive_.begin() + place);
    std::vector<std::pair<double, double>> rotations;
    const auto rotate = [&](Index j) {
      for (Index k = place; const auto& [cosine, sine] : rotations) {
        const double upper = std::exchange(a_(k, j), (cosine * a_(k, j)) + (sine * a_(k + 1, j)));
        a_(k + 1, j) = (cosine * a_(k + 1, j)) - (sine * upper);
        ++k;
      }
    };
    for (Index k = place; k < std::ssize(passive_); ++k) {
      const Index j = passive_[k];
      rotate(j);
      const double radius = std::hypot(a_(k, j), a_(k + 1, j));
      rotations.emplace_back(std::exchange(a_(k, j), radius) / radius, std::exchange(a_(k + 1, j), 0) / radius);
    }
    for (Index j = free_; j < a_.columns; ++j) {
      if (j == std::ssize(w_) || signs_[j] == 0) rotate(j);
    }
  }

  // Moves the passive coefficients by up to `most` times the change, and stops where one reaches 0. That one leaves.
  // It returns how far they went.
  double move(std::span<const double> change, double most) {
    Index blocking = -1;
    for (Index k = 0; k < std::ssize(change); ++k) {
      const Index j = passive_[k];
      if (signs_[j] * change[k] < 0 && -w_[j] / change[k] < most)
        std::tie(blocking, most) = std::pair{k, -w_[j] / change[k]};
    }
    if (std::isinf(most)) return most;
    for (Index k = 0; const Index j : passive_) {
      w_[j] += most * change[k++];
      if (signs_[j] * w_[j] < 0) w_[j] = 0;
    }
    if (blocking >= 0) leave(blocking);
    return most;
  }

  // A dependent column takes over from the passive ones, with no change in Aw, until one of them leaves.
  bool make_way(Index column, double sign) {
    std::vector<double> change;
    for (const double entry : head(column)) change.push_back(-sign * entry);
    substitute(change);
    const double size = move(change, HUGE_VAL);
    if (std::isinf(size)) return false;
    w_[column] = sign * size;
    return true;
  }

  // Moves to the passive columns' own optimum, and loses on the way those that would change their sign.
  void descend() {
    for (std::size_t before = passive_.size() + 1; passive_.size() < before;) {
      before = passive_.size();
      std::vector change = held_back();
      std::ranges::transform(head(std::ssize(w_)), change, change.begin(), std::minus{});
      substitute(change);
      for (Index k = 0; const Index j : passive_) change[k++] -= w_[j];
      move(change, 1);
    }
  }

  Dense a_;
  Index free_;
  ElasticNet penalty_;
  std::vector<double> w_;
  // They are 0 for the columns that are free, or are not passive.
  std::vector<double> signs_;
  std::vector<double> lengths_;
  std::vector<Index> passive_;
};

// √weights · [Φ y] or, if that has more rows than columns, the triangle of its QR factorisation.
Dense reduced_problem(const Terms& terms, WeightedTargets targets) {
  const backend::BasisPlan plan = terms.plan() != nullptr ? *terms.plan() : identity_plan(terms.count());
  const backend::Input target;
  const backend::Design design{
      plan, terms.x(), VectorView(targets.y).as_column(), {&target, 1}, VectorView(targets.weights).as_column()};
  const RowSplit& split = terms.training.split;
  const std::unique_ptr joint = join_backends(terms.device, split);
  const backend::Watch watch = terms.training.quiet();
  if (terms.all_rows() > terms.count()) return joint->passes().triangle(design, watch);
  return Dense::copy_of(written_out(*joint, design, split, watch).transposed());
}

// A ridge is one more row for each coefficient.
Dense with_ridge(const Dense& a, Index free, double ridge) {
  Dense rows{a.columns - 1 - free, a.columns};
  for (Index k = 0; k < rows.rows; ++k) rows(k, free + k) = std::sqrt(ridge);
  return stack(a.view(), rows.view());
}

}  // namespace

ActiveSetCost active_set_cost(const Terms& terms, const ElasticNet& penalty) {
  const auto rows = static_cast<double>(terms.all_rows());
  const auto columns = static_cast<double>(terms.count());
  const double reduced = std::min(rows, columns);
  const double cells = (reduced + (penalty.ridge > 0 ? columns : 0)) * columns;
  return {rows * reduced * columns, (penalty.ridge > 0 ? columns : reduced) * cells,
          terms.training.split.all(2 * sizeof(double) * cells <= static_cast<double>(terms.device.memory()))};
}

std::vector<double> solve_by_active_set(const Terms& terms, WeightedTargets targets, const ElasticNet& penalty,
                                        const IterativeRule& rule, std::span<const double> start) {
  const Training& training = terms.training;
  Dense reduced = reduced_problem(terms, targets);
  if (!std::ranges::all_of(reduced.values, [](double value) { return std::isfinite(value); })) terms.refuse_overflow();
  std::vector<double> w;
  if (training.split.is_first()) {
    const Index free = terms.has_constant() ? 1 : 0;
    if (penalty.ridge > 0) reduced = with_ridge(reduced, free, penalty.ridge);
    PassiveColumns method(std::move(reduced), free, penalty, start);
    for (Index left = entries_for_a_column * terms.count(); left > 0 && method.step(); --left) {
      training.quiet().check();
      if (training.clock.seconds() > rule.max_seconds.value_or(HUGE_VAL)) break;
    }
    w = method.w();
  }
  training.split.broadcast(0, w);
  return w;
}

}  // namespace gramian::detail
