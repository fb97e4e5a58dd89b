// What makes a fitted SVM right: the KKT conditions of its dual problem, recomputed in float64 from the model and the
// data alone. It shares no code with the solvers.
//
//   const Optimality found = optimality(model, options, sample, weights);
//   EXPECT_TRUE(found.within(options.tol)) << found;
//
// Needs: dense rows, labels that are numbers, gamma as a number, and neither a basis nor scaling.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <ostream>

#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {

// Over several outputs, the objective is the sum and each error is the largest. A model or a sample that holds a NaN
// or an infinity makes every field NaN, which fails any comparison.
struct Optimality {
  // The gap between the most violating pair of variables, in the units of `tol`.
  double violation = 0;
  double objective = 0;
  // The largest error in a sum that the problem holds fixed, or excess over a bound, as a share of the largest bound.
  double infeasibility = 0;
  // How far the intercept, or the width of the margin or tube, lies outside what the KKT conditions allow.
  double intercept_error = 0;
  // A linear model predicts by its w, and the fields above judge Σβx. This is the largest difference in any f(x).
  double plane_error = 0;

  [[nodiscard]] bool within(double tol) const {
    return violation <= tol && intercept_error <= tol && plane_error <= tol && infeasibility <= 1e-11;
  }

  friend std::ostream& operator<<(std::ostream& out, const Optimality& o) {
    return out << "violation " << o.violation << ", objective " << o.objective << ", infeasibility " << o.infeasibility
               << ", intercept error " << o.intercept_error << ", plane error " << o.plane_error;
  }
};

namespace kkt {

// One training row in the problem of one output. Its weight is 0 if it takes no part.
struct Row {
  double y = 0;
  double weight = 0;
  double beta = 0;
  double f = 0;
};

// At the optimum, no variable whose β can rise has a larger residual than one whose β can fall.
struct Residuals {
  double most_rising = -HUGE_VAL;
  double least_falling = HUGE_VAL;

  [[nodiscard]] double gap() const { return most_rising - least_falling; }
  [[nodiscard]] double distance_from_zero() const { return std::max(most_rising, -least_falling); }
};

// The variables αᵢ = sign · βᵢ of one problem, each from 0 to its bound, gathered by sign.
struct Variables {
  Residuals negative;
  Residuals positive;
  double largest_bound = 0;
  double excess = 0;

  void add(double sign, double alpha, double bound, double residual) {
    // A bound that is worked out again here can differ from the solver's in its last digits.
    const bool can_grow = alpha < bound * (1 - 1e-12);
    const bool can_shrink = alpha > 0;
    Residuals& side = sign > 0 ? positive : negative;
    if (sign > 0 ? can_grow : can_shrink) side.most_rising = std::max(side.most_rising, residual);
    if (sign > 0 ? can_shrink : can_grow) side.least_falling = std::min(side.least_falling, residual);
    largest_bound = std::max(largest_bound, std::isinf(bound) ? alpha : bound);
    excess = std::max({excess, -alpha, alpha - bound});
  }

  [[nodiscard]] Residuals both() const {
    return {std::max(negative.most_rising, positive.most_rising),
            std::min(negative.least_falling, positive.least_falling)};
  }
  // Where each sign's sum is held, a step can only move two variables of one sign.
  [[nodiscard]] double gap_within_sides() const { return std::max(negative.gap(), positive.gap()); }
  [[nodiscard]] double infeasibility(double error_in_sum) const {
    return std::max(excess, std::abs(error_in_sum)) / largest_bound;
  }
};

struct Problem {
  std::vector<Row> rows;
  double total_weight = 0;
  double sum = 0;           // Σβ
  double absolute_sum = 0;  // Σ|β|
  double quadratic = 0;     // ½βᵀKβ
  double linear = 0;        // yᵀβ

  [[nodiscard]] Variables classifying(double cost) const {
    Variables variables;
    for (const Row& r : rows) variables.add(r.y, r.y * r.beta, r.weight > 0 ? cost * r.weight : 0, r.y - r.f);
    return variables;
  }

  [[nodiscard]] Variables regressing(double cost, double epsilon) const {
    Variables variables;
    for (const Row& r : rows) {
      for (const double sign : {-1.0, 1.0})
        variables.add(sign, std::max(sign * r.beta, 0.0), cost * r.weight, r.y - (sign * epsilon) - r.f);
    }
    return variables;
  }
};

inline Optimality judge(const Svc& options, const Problem& p) {
  const Variables v = p.classifying(options.cost);
  return {v.both().gap(), p.quadratic - p.linear, v.infeasibility(p.sum), v.both().distance_from_zero()};
}

// The model is scaled to put its margins at ±1, which makes it the Svc of one cost. `tol` is in the units before that.
inline Optimality judge(const NuSvc& options, const Problem& p) {
  const double cost = p.absolute_sum / (options.nu * p.total_weight);
  const Variables v = p.classifying(cost);
  return {v.gap_within_sides() / cost, p.quadratic, v.infeasibility(p.sum), v.both().distance_from_zero() / cost};
}

inline Optimality judge(const HardMargin& /*options*/, const Problem& p) {
  const Variables v = p.classifying(HUGE_VAL);
  return {v.gap_within_sides(), p.quadratic - p.linear, v.infeasibility(p.sum), v.both().distance_from_zero()};
}

inline Optimality judge(const Svr& options, const Problem& p) {
  const Variables v = p.regressing(options.cost, options.epsilon);
  return {v.both().gap(), p.quadratic - p.linear + (options.epsilon * p.absolute_sum), v.infeasibility(p.sum),
          v.both().distance_from_zero()};
}

// The model does not say what ε came to, so some ε ≥ 0 must fit both sides. If Σ|β| is short of its limit, it is 0.
inline Optimality judge(const NuSvr& options, const Problem& p) {
  const Variables v = p.regressing(options.cost, 0);
  const double spare = (options.cost * options.nu * p.total_weight) - p.absolute_sum;
  const double least = std::max(v.positive.most_rising, -v.negative.least_falling);
  const double most = std::min(v.positive.least_falling, -v.negative.most_rising);
  const double error = std::max(spare > 1e-11 * v.largest_bound ? least : (least - most) / 2, -most);
  return {v.gap_within_sides(), p.quadratic - p.linear, v.infeasibility(std::max(std::abs(p.sum), -spare)), error};
}

inline Optimality judge(const OneClass& options, const Problem& p) {
  Variables v;
  for (const Row& r : p.rows) v.add(1, r.beta, r.weight, -r.f);
  return {v.positive.gap(), p.quadratic, v.infeasibility(p.sum - (options.nu * p.total_weight)),
          v.positive.distance_from_zero()};
}

inline void weigh_classes(const ClassWeights& given, const Sample& sample, std::vector<double>& weights) {
  std::map<double, double> totals;
  double total = 0;
  for (Index i = 0; i < sample.rows; ++i) {
    if (weights[i] > 0) totals[sample.y[i]] += weights[i];
    total += weights[i];
  }
  for (Index i = 0; i < sample.rows; ++i) {
    if (given.balanced && weights[i] > 0) weights[i] *= total / (std::ssize(totals) * totals[sample.y[i]]);
    for (const auto& [label, weight] : given.by_label) weights[i] *= std::stod(label) == sample.y[i] ? weight : 1;
  }
}

// The targets and the weights of each output's problem.
template <class Options>
std::vector<Problem> problems_of(const Model& model, const Options& options, const Sample& sample,
                                 std::vector<double> weights) {
  if constexpr (requires { options.class_weights; }) weigh_classes(options.class_weights, sample, weights);
  std::vector<Problem> problems;
  if constexpr (std::is_same_v<Options, Svr> || std::is_same_v<Options, NuSvr> || std::is_same_v<Options, OneClass>) {
    problems.resize(1);
    for (Index i = 0; i < sample.rows; ++i) problems[0].rows.push_back({sample.y[i], weights[i]});
  } else {
    const std::span classes = model.classes();
    for (auto a = classes.begin(); a != classes.end(); ++a) {
      for (auto b = a + 1; b != classes.end(); ++b) {
        const std::array pair{std::stod(*a), std::stod(*b)};
        std::vector<Row>& rows = problems.emplace_back().rows;
        for (Index i = 0; i < sample.rows; ++i) {
          const double y = sample.y[i];
          rows.push_back({y == pair[0] ? -1.0 : 1.0, y == pair[0] || y == pair[1] ? weights[i] : 0});
        }
      }
    }
  }
  return problems;
}

// Puts the model's answer into the problem, and returns Optimality::plane_error.
inline double read_answer(const Model& model, const Kernel& kernel, Index output, const Sample& sample, Problem& p) {
  const auto [vectors, coefficients] = model.dual(output);
  for (Index k = 0; k < std::ssize(vectors); ++k) p.rows.at(model.support_rows()[vectors[k]]).beta = coefficients[k];
  const std::span w = model.coefficients(output);
  std::vector<double> by_plane;
  std::vector<double> by_vectors;
  for (Index i = 0; i < sample.rows; ++i) {
    Row& r = p.rows[i];
    if (r.weight == 0 && r.beta == 0) continue;
    r.f = decision_of(model, kernel, output, sample.x(), i);
    p.total_weight += r.weight;
    p.sum += r.beta;
    p.absolute_sum += std::abs(r.beta);
    p.quadratic += r.beta * (r.f - model.intercept(output)) / 2;
    p.linear += r.beta * r.y;
    if (w.empty()) continue;
    by_vectors.push_back(r.f);
    double& f = by_plane.emplace_back(model.intercept(output));
    for (Index c = 0; c < sample.columns; ++c) f += w[c] * sample.x()(i, c);
  }
  return distance(by_plane, by_vectors);
}

}  // namespace kkt

// `options` is an Svc, NuSvc, HardMargin, Svr, NuSvr or OneClass. `weights` is empty, or has one for each row.
template <class Options>
Optimality optimality(const Model& model, const Options& options, const Sample& sample,
                      std::vector<double> weights = {}) {
  weights.resize(sample.rows, 1);
  Optimality all;
  Index output = 0;
  for (kkt::Problem& problem : kkt::problems_of(model, options, sample, std::move(weights))) {
    const double plane_error = kkt::read_answer(model, options.kernel, output++, sample, problem);
    const Optimality one = kkt::judge(options, problem);
    // std::max drops a NaN. These sums take in every β, f and y, even where β is 0, so they keep it.
    if (!std::isfinite(problem.quadratic + problem.linear + one.infeasibility + plane_error))
      return {NAN, NAN, NAN, NAN, NAN};
    all = {std::max(all.violation, one.violation), all.objective + one.objective,
           std::max(all.infeasibility, one.infeasibility), std::max(all.intercept_error, one.intercept_error),
           std::max(all.plane_error, plane_error)};
  }
  return output > 0 ? all : Optimality{NAN, NAN, NAN, NAN, NAN};
}

}  // namespace gramian::test
