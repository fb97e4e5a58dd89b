#include "basis/curves.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::Operation;
using backend::Step;

class CurveMaker {
 public:
  CurveMaker(Builder& builder, const Operand& operand) : builder_(builder), operand_(operand) {}

  std::vector<Curve> make(const Part& part) && {
    if (part.family == Family::spline) {
      add_splines(part.size);
    } else if (part.family == Family::fourier) {
      add_waves(part.size);
    } else {
      add_polynomials(part);
    }
    return std::move(curves_);
  }

 private:
  // The slope of either polynomial of degree k is at most k².
  void add_polynomials(const Part& part) {
    const bool legendre = part.family == Family::legendre;
    start_ = operand_.push(to_range_);
    for (Index k = 1; k <= part.size; ++k) {
      add(legendre ? "P" : "T", k, {{legendre ? Operation::legendre : Operation::chebyshev, k}},
          static_cast<double>(k * k));
    }
  }

  void add_waves(Index count) {
    start_ = operand_.push({operand_.least, std::numbers::pi * to_range_.scale});
    for (Index k = 1; k <= count; ++k) {
      const auto frequency = static_cast<double>(k);
      for (const Operation wave : {Operation::sin, Operation::cos}) {
        add(wave == Operation::sin ? "sin" : "cos", k,
            {{Operation::number, 0, frequency}, {Operation::multiply}, {wave}}, std::numbers::pi * frequency);
      }
    }
  }

  void add_splines(Index count) {
    const auto given = builder_.given_knots.find(operand_.column);
    std::vector<double> knots = given == builder_.given_knots.end() ? quantiles(count)
                                : given->second.empty()             ? evenly_spaced(count)
                                                                    : given->second;
    // Three more at each end, at the end's spacing, give every spline its five.
    const double left = knots[1] - knots[0];
    const double right = knots.back() - knots[knots.size() - 2];
    for (int k = 0; k < 3; ++k) {
      knots.insert(knots.begin(), knots.front() - left);
      knots.push_back(knots.back() + right);
    }
    if (std::ranges::adjacent_find(knots, std::greater_equal{}) != knots.end() ||
        !std::isfinite(knots.back() - knots[0])) {
      fail("float64 cannot hold the spline's knots for column {}; rescale it", quote(operand_.name));
    }
    start_ = operand_.push();
    std::vector<double>& all = builder_.result.plan.knots;
    for (Index k = 0; k + backend::spline_knots <= std::ssize(knots); ++k) {
      add("B", k + 1,
          {{Operation::number, 0, operand_.least},
           {Operation::greatest},
           {Operation::number, 0, operand_.greatest},
           {Operation::least},
           {Operation::spline, std::ssize(all) + k}},
          1);
    }
    all.insert(all.end(), knots.begin(), knots.end());
  }

  // `slope` is the curve's, over the operand's range mapped to [−1, 1].
  void add(std::string_view prefix, Index k, std::initializer_list<Step> steps, double slope) {
    const double size = std::max(-operand_.least, operand_.greatest) * to_range_.scale;
    Curve& curve = curves_.emplace_back(
        Curve{fmt::format("{}{}({})", prefix, k, operand_.name), start_, ResolvedBasis::roundoff * size * slope});
    curve.steps.insert(curve.steps.end(), steps);
  }

  [[nodiscard]] std::vector<double> evenly_spaced(Index count) const {
    std::vector<double> knots(count);
    for (Index k = 0; k < count; ++k)
      knots[k] = std::lerp(operand_.least, operand_.greatest, static_cast<double>(k) / static_cast<double>(count - 1));
    return knots;
  }

  // The ends of the range, and between them the first values at which even shares of the weight are reached.
  std::vector<double> quantiles(Index count) {
    std::vector<std::pair<double, double>> points;
    double total = 0;
    for (auto weight = builder_.sample().weights.begin(); const double value : operand_.sample_values())
      total += points.emplace_back(value, *weight++).second;
    std::ranges::sort(points);
    std::vector<double> knots{operand_.least};
    double below = 0;
    Index k = 1;
    for (const auto& [value, weight] : points) {
      below += weight;
      for (; k + 1 < count && below * static_cast<double>(count - 1) >= total * static_cast<double>(k); ++k) {
        if (value > knots.back() && value < operand_.greatest) knots.push_back(value);
      }
    }
    knots.push_back(operand_.greatest);
    return knots;
  }

  Builder& builder_;
  const Operand& operand_;
  const backend::Affine to_range_ = range_map(operand_.least, operand_.greatest);
  // The steps with which each curve starts.
  std::vector<Step> start_;
  std::vector<Curve> curves_;
};

}  // namespace

std::vector<Curve> curves_of(Builder& builder, const Operand& operand, const Part& part) {
  if (operand.least < operand.greatest) return CurveMaker(builder, operand).make(part);
  builder.training.warnings.push_back(
      fmt::format("column {} is constant, so it has no {} terms", quote(operand.name), part.name()));
  return {};
}

void add_curves(Builder& builder, const Part& part) {
  for (Index c = 0; c < builder.width(); ++c) {
    if (!builder.levels(c).empty()) {
      for (const Index variable : builder.variables()) {
        if (builder.result.plan.inputs[variable].column == c) builder.add_monomial({variable});
      }
      continue;
    }
    const std::vector curves = curves_of(builder, Operand(builder, c), part);
    const bool skips_first = part.family == Family::spline && !curves.empty() && builder.constant_is_spare();
    for (const Curve& curve : std::span(curves).subspan(skips_first ? 1 : 0))
      builder.add_term(curve.name, std::array{builder.add_program(curve.steps)}, curve.error);
  }
}

}  // namespace gramian::detail
