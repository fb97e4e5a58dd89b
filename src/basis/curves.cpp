// The families whose terms are curves in one column each: chebyshev, legendre, spline and fourier.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "basis/builder.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::Operation;
using backend::Step;

class Curves {
 public:
  Curves(Builder& builder, Index column) : builder_(builder), column_(column) {}

  // The slope of either polynomial of degree k is at most k².
  void add_polynomials(const Part& part) {
    const bool legendre = part.family == Family::legendre;
    const Step u = push(builder_.to_range(column_));
    for (Index k = 1; k <= part.size; ++k) {
      add(legendre ? "P" : "T", k, std::array{u, Step{legendre ? Operation::legendre : Operation::chebyshev, k}},
          static_cast<double>(k * k));
    }
  }

  void add_waves(Index count) {
    const Step angle = push({least(), std::numbers::pi * builder_.to_range(column_).scale});
    for (Index k = 1; k <= count; ++k) {
      const auto frequency = static_cast<double>(k);
      for (const Operation wave : {Operation::sin, Operation::cos}) {
        const std::array steps{angle, Step{Operation::number, 0, frequency}, Step{Operation::multiply}, Step{wave}};
        add(wave == Operation::sin ? "sin" : "cos", k, steps, std::numbers::pi * frequency);
      }
    }
  }

  void add_splines(Index count) {
    std::vector<double> knots = quantiles(count);
    // Three more at each end, at the end's spacing, give every spline its five.
    const double left = knots[1] - knots[0];
    const double right = knots.back() - knots[knots.size() - 2];
    for (int k = 0; k < 3; ++k) {
      knots.insert(knots.begin(), knots.front() - left);
      knots.push_back(knots.back() + right);
    }
    if (std::ranges::adjacent_find(knots, std::greater_equal{}) != knots.end() ||
        !std::isfinite(knots.back() - knots[0])) {
      fail("float64 cannot hold the spline's knots for column {}; rescale it", quote(builder_.name(column_)));
    }
    const Step x = push({});
    std::vector<double>& all = builder_.result.plan.knots;
    for (Index k = builder_.constant_is_spare() ? 1 : 0; k + backend::spline_knots <= std::ssize(knots); ++k) {
      const std::array steps{x,
                             Step{Operation::number, 0, least()},
                             Step{Operation::greatest},
                             Step{Operation::number, 0, greatest()},
                             Step{Operation::least},
                             Step{Operation::spline, std::ssize(all) + k}};
      add("B", k + 1, steps, 1);
    }
    all.insert(all.end(), knots.begin(), knots.end());
  }

 private:
  [[nodiscard]] double least() const { return builder_.columns.least[column_]; }
  [[nodiscard]] double greatest() const { return builder_.columns.greatest[column_]; }
  Step push(backend::Affine map) { return {Operation::input, builder_.add_input({column_, map})}; }

  // `slope` is the curve's, over the column's range mapped to [−1, 1].
  void add(std::string_view prefix, Index k, std::span<const Step> steps, double slope) {
    const double size = std::max(-least(), greatest()) * builder_.to_range(column_).scale;
    builder_.add_term(fmt::format("{}{}({})", prefix, k, builder_.name(column_)),
                      std::array{builder_.add_program(steps)}, ResolvedBasis::roundoff * size * slope);
  }

  // The ends of the range, and between them the first values at which even shares of the weight are reached.
  std::vector<double> quantiles(Index count) {
    const Sample& sample = builder_.sample();
    std::vector<std::pair<double, double>> points;
    double total = 0;
    for (Index i = 0; i < sample.rows(); ++i)
      total += points.emplace_back(sample.view()(i, column_), sample.weights[i]).second;
    std::ranges::sort(points);
    std::vector<double> knots{least()};
    double below = 0;
    Index k = 1;
    for (const auto& [value, weight] : points) {
      below += weight;
      for (; k + 1 < count && below * static_cast<double>(count - 1) >= total * static_cast<double>(k); ++k) {
        if (value > knots.back() && value < greatest()) knots.push_back(value);
      }
    }
    knots.push_back(greatest());
    return knots;
  }

  Builder& builder_;
  Index column_;
};

}  // namespace

void add_curves(Builder& builder, const Part& part) {
  for (Index c = 0; c < builder.width(); ++c) {
    if (!builder.levels(c).empty()) {
      for (const Index variable : builder.variables()) {
        if (builder.result.plan.inputs[variable].column == c) builder.add_monomial({variable});
      }
    } else if (builder.columns.least[c] == builder.columns.greatest[c]) {
      builder.training.warnings.push_back(
          fmt::format("column {} is constant, so it has no {} terms", quote(builder.name(c)), part.name()));
    } else if (part.family == Family::spline) {
      Curves(builder, c).add_splines(part.size);
    } else if (part.family == Family::fourier) {
      Curves(builder, c).add_waves(part.size);
    } else {
      Curves(builder, c).add_polynomials(part);
    }
  }
}

}  // namespace gramian::detail
