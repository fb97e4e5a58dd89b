#include "engines/dual/locality/multipliers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gramian::detail {
namespace {

// The first penalty, as a share of the one that would cancel an excess in one sweep. On relief, 2 made ρ oscillate and
// doubled the time, and 0.25 was a little slower than this.
constexpr double first_penalty = 0.5;
// If this many sweeps have not halved the excess, the penalty changes by the factor. Both are judgements.
constexpr double sweeps_between_adapting = 2;
constexpr double penalty_factor = 1.5;

// Moves every variable of a side that `takes_part` by an equal amount, or to its bound. Returns the change in their
// sum.
template <class TakesPart>
double spread_over(const DualProblem& problem, int side, double amount, const TakesPart& takes_part,
                   std::vector<double>& beta) {
  const auto moves = [&](Index i) {
    return problem.side(i) == side && takes_part(backend::Variable{beta[i], 0, problem.lower[i], problem.upper[i]});
  };
  double count = 0;
  for (Index i = 0; i < problem.size(); ++i) count += moves(i) ? 1 : 0;
  double change = 0;
  for (Index i = 0; i < problem.size(); ++i) {
    if (!moves(i)) continue;
    const double moved = std::clamp(beta[i] + (amount / count), problem.lower[i], problem.upper[i]);
    change += moved - std::exchange(beta[i], moved);
  }
  return change;
}

}  // namespace

Multipliers::Multipliers(const DualState& start, double response)
    : wanted_(start.beta_sums()), rho_(start.rho()), penalty_{first_penalty / response, first_penalty / response} {
  // The forms whose sums are not 0 start with all but one β of a side at a bound, so that rho() rests on that one. The
  // mean gradient of the variables that carry the sum is a steadier guess.
  PerSide gradients{};
  PerSide sizes{};
  PerSide free{};
  for (Index i = 0; i < start.size(); ++i) {
    const int side = start.problem.side(i);
    gradients[side] += std::abs(start.beta[i]) * start.gradient[i];
    sizes[side] += std::abs(start.beta[i]);
    free[side] += start[i].is_free() ? 1 : 0;
  }
  for (const int side : {0, 1}) {
    if (free[side] <= 1 && sizes[side] > 0) rho_[side] = gradients[side] / sizes[side];
  }
}

PerSide Multipliers::levels() const {
  return {rho_[0] - (penalty_[0] * excess_[0]), rho_[1] - (penalty_[1] * excess_[1])};
}

double Multipliers::pull() const {
  return std::max(std::abs(penalty_[0] * excess_[0]), std::abs(penalty_[1] * excess_[1]));
}

double Multipliers::curvature(PerSide change) const {
  return (penalty_[0] * change[0] * change[0]) + (penalty_[1] * change[1] * change[1]);
}

void Multipliers::advance(PerSide change, double sweep) {
  for (const int side : {0, 1}) {
    const double before = std::exchange(excess_[side], excess_[side] + change[side]);
    rho_[side] -= sweep * penalty_[side] * excess_[side];
    stretch_.largest_excess[side] = std::max(stretch_.largest_excess[side], std::abs(excess_[side]));
    if (before * excess_[side] < 0) stretch_.changed_sign[side] = true;
  }
  stretch_.sweeps += sweep;
  if (stretch_.sweeps < sweeps_between_adapting) return;
  for (const int side : {0, 1}) {
    const double earlier = earlier_.largest_excess[side];
    if (earlier == 0 || stretch_.largest_excess[side] <= earlier / 2) continue;
    // An excess that changes sign means that ρ overshoots.
    const bool swings = stretch_.changed_sign[side] || earlier_.changed_sign[side];
    penalty_[side] *= swings ? 1 / penalty_factor : penalty_factor;
  }
  earlier_ = std::exchange(stretch_, {});
}

void Multipliers::soften(double sweep) {
  for (double& penalty : penalty_) penalty /= std::pow(penalty_factor, sweep);
}

// The free variables go first, so that no new support vector is made for the sake of a rounding error.
void Multipliers::restore_sums(const DualProblem& problem, std::vector<double>& beta) const {
  PerSide lacking = wanted_;
  PerSide sizes{};
  for (Index i = 0; i < problem.size(); ++i) {
    lacking[problem.side(i)] -= beta[i];
    sizes[problem.side(i)] += std::abs(beta[i]);
  }
  for (const int side : {0, 1}) {
    double& rest = lacking[side];
    const double rounding = 1e-14 * sizes[side];
    for (const bool only_free : {true, false}) {
      const auto takes_part = [&](const backend::Variable& v) {
        return only_free ? v.is_free() : rest > 0 ? v.can_rise() : v.can_fall();
      };
      while (std::abs(rest) > rounding) {
        const double change = spread_over(problem, side, rest, takes_part, beta);
        if (change == 0) break;
        rest -= change;
      }
    }
  }
}

}  // namespace gramian::detail
