// The families whose terms compare the whole scaled row with centres: gaussian, sigmoid, random-fourier and nystrom.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <random>

#include "basis/builder.hpp"
#include "basis/kernel.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::Dense;
using Shape = backend::Activation::Shape;

constexpr double epsilon = std::numeric_limits<double>::epsilon();

double length(std::span<const double> v) { return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0)); }

class LayerMaker {
 public:
  LayerMaker(Builder& builder, const Part& part, std::span<const Index> columns)
      : builder_(builder), part_(part), runtime_(builder.training.runtime), generator_(runtime_.seed()) {
    layer_.first_input = std::ssize(builder.result.plan.inputs);
    layer_.first_term = builder.result.plan.terms();
    for (const Index c : columns) {
      const Index levels = std::ssize(builder.levels(c));
      for (Index level = 0; level < levels; ++level) builder.add_input({c, {}, level, levels});
      if (levels == 0) builder.add_input({c, builder.scaled(c)});
    }
    const std::span inputs = std::span(builder.result.plan.inputs).subspan(layer_.first_input);
    read_points(inputs);
    kernel_ = ResolvedKernel::of(builder.basis.kernel, statistics_);
    if (part.family != Family::sigmoid && part.family != Family::random_fourier) return;
    // Their dot products would lose digits to a large offset.
    for (backend::Input& input : inputs) input.map.shift = input.levels == 0 ? builder.columns.mean[input.column] : 0;
    read_points(inputs);
  }

  void add() {
    layer_.kernel = {{}, std::vector(points_.rows, 0.0)};
    std::vector errors(part_.size, 4 * epsilon);
    if (part_.family == Family::gaussian) make_bumps();
    if (part_.family == Family::sigmoid) make_steps();
    if (part_.family == Family::random_fourier) make_waves();
    if (part_.family == Family::nystrom) make_landmarks(errors);
    layer_.offsets.resize(layer_.centres.size() / points_.rows);
    if (layer_.terms() < part_.size) {
      builder_.training.warnings.push_back(fmt::format("{}:{} has only {} to choose its centres from", part_.name(),
                                                       part_.size, counted(layer_.terms(), "distinct row")));
    }
    for (Index j = 0; j < layer_.terms(); ++j)
      builder_.add_term(fmt::format("{}{}", part_.name(), j + 1), {}, errors[j]);
    builder_.result.plan.layers.push_back(std::move(layer_));
  }

 private:
  void read_points(std::span<const backend::Input> inputs) {
    const Sample& sample = builder_.sample();
    points_ = {std::ssize(inputs), sample.rows()};
    for (Index i = 0; i < sample.rows(); ++i) {
      for (Index k = 0; k < points_.rows; ++k)
        points_(k, i) = input_value(inputs[k], sample.view()(i, inputs[k].column));
    }
    const double mean =
        std::accumulate(sample.weights.begin(), sample.weights.end(), 0.0) / static_cast<double>(sample.rows());
    statistics_ = column_statistics(runtime_, points_.transposed(), {VectorView(sample.weights).as_column(), mean},
                                    Variance::find, builder_.training.quiet());
    if (!statistics_.finite) fail("{}: a category's column holds a number that is not one of its codes", part_.name());
  }

  void add_centre(std::span<const double> point) {
    layer_.centres.insert(layer_.centres.end(), point.begin(), point.end());
  }

  // Chooses the centres, and returns a width: the mean distance from one to its nearest, unless γ gives it.
  double spread_centres() {
    const double spacing = points_.rows == 1 ? place_evenly() : place_far_apart();
    if (const auto gamma = given_gamma(builder_.basis.kernel)) return 1 / std::sqrt(2 * *gamma);
    const double deviation = std::sqrt(std::accumulate(statistics_.variance.begin(), statistics_.variance.end(), 0.0));
    return std::isnormal(spacing) ? spacing : std::isnormal(deviation) ? deviation : 1;
  }

  double place_evenly() {
    const backend::Input& input = builder_.result.plan.inputs.back();
    const double least = input_value(input, builder_.columns.least[input.column]);
    const double range = input_value(input, builder_.columns.greatest[input.column]) - least;
    const double spacing = range / static_cast<double>(part_.size - 1);
    for (Index j = 0; j < part_.size; ++j)
      layer_.centres.push_back(least + (part_.size > 1 ? static_cast<double>(j) * spacing : range / 2));
    return spacing;
  }

  // Each is drawn in proportion to its squared distance from those before (k-means++: Arthur and Vassilvitskii 2007).
  double place_far_apart() {
    const MatrixView candidates = points_.transposed().slice(0, std::min(points_.columns, (4 * part_.size) + 1000));
    std::vector gaps(candidates.rows(), HUGE_VAL);
    std::vector<std::pair<Index, double>> chosen;
    for (Index next = 0;;) {
      add_centre(points_.column(next));
      const std::vector distances =
          runtime_.holder(false).data().squared_distances(candidates, points_.column(next), builder_.training.quiet());
      for (auto& [row, nearest] : chosen) nearest = std::min(nearest, distances[row]);
      chosen.emplace_back(next, gaps[next]);
      std::ranges::transform(gaps, distances, gaps.begin(), smaller<double>);
      if (std::ssize(chosen) == part_.size || !std::isnormal(std::ranges::max(gaps))) break;
      next = std::discrete_distribution<Index>(gaps.begin(), gaps.end())(generator_);
    }
    double sum = 0;
    for (const auto& [row, nearest] : chosen) sum += std::sqrt(nearest);
    return sum / static_cast<double>(chosen.size());
  }

  void make_bumps() {
    const double width = spread_centres();
    layer_.kernel = ResolvedKernel::of(Rbf{0.5 / width / width}, statistics_).plan();
  }

  // The layer's centres become the directions over the width, and its offsets put each step at its centre.
  void make_steps() {
    const double width = spread_centres();
    std::vector<double> direction(points_.rows, 1.0);
    std::normal_distribution<double> normal;
    for (std::span rest = layer_.centres; !rest.empty(); rest = rest.subspan(points_.rows)) {
      if (points_.rows > 1) std::ranges::generate(direction, [&] { return normal(generator_); });
      const double scale = 1 / (length(direction) * width);
      layer_.offsets.push_back(-scale * std::inner_product(direction.begin(), direction.end(), rest.begin(), 0.0));
      std::ranges::transform(direction, rest.begin(), [&](double entry) { return entry * scale; });
    }
    layer_.activation = {Shape::logistic};
  }

  // Frequencies are drawn from the kernel's Fourier transform (Rahimi and Recht 2007), and counted in turns.
  void make_waves() {
    std::normal_distribution<double> normal(0, std::sqrt(2 * kernel_.gamma));
    std::cauchy_distribution<double> cauchy(0, kernel_.gamma);
    std::uniform_real_distribution<double> phase;
    const bool rbf = kernel_.function.kind != backend::KernelKind::laplacian;
    for (Index j = 0; j < part_.size; ++j) {
      for (Index k = 0; k < points_.rows; ++k)
        layer_.centres.push_back((rbf ? normal(generator_) : cauchy(generator_)) / (2 * std::numbers::pi));
      layer_.offsets.push_back(phase(generator_));
    }
    layer_.activation = {Shape::cosine, std::sqrt(2 * kernel_.gain / static_cast<double>(part_.size))};
  }

  // With RᵀR the landmarks' own kernel matrix, φ = K(x, landmarks)R⁻¹ has φ(x)ᵀφ(z) ≈ K(x, z).
  void make_landmarks(std::vector<double>& errors) {
    const Index count = std::min(part_.size, points_.columns);
    layer_.centres.assign(points_.values.begin(), points_.values.begin() + (count * points_.rows));
    layer_.kernel = kernel_.plan();
    layer_.activation.gain = kernel_.gain;
    require_memory(3 * sizeof(double) * std::pow(count, 2), fmt::format("nystrom:{}", part_.size));

    const backend::Watch watch = watch_stage(builder_.training.control, "whitening");
    const MatrixView landmarks = points_.transposed().slice(0, count);
    backend::Backend& device =
        builder_.training.joint_device_for(2 * static_cast<double>(builder_.training.rows) * std::pow(count, 2));
    const auto points =
        device.points(layer_.kernel, landmarks, first_numbers(count), backend::Precision::float64, watch);
    // Close landmarks make the matrix singular to working precision, so its diagonal is raised a little.
    for (const double jitter : {1e-10, 1e-8, 1e-6}) {
      Dense square{count, count};
      points->write(landmarks, kernel_.gain, {square.values.data()}, watch);
      double largest = 0;
      for (Index j = 0; j < count; ++j) largest = std::max(largest, square(j, j));
      for (Index j = 0; j < count; ++j) square(j, j) += jitter * largest;
      const std::optional<Dense> upper =
          std::isnormal(largest) ? device.algebra().cholesky(std::move(square), watch) : std::nullopt;
      if (!upper) continue;
      layer_.whitening = std::make_shared<const Dense>(device.algebra().invert(*upper, watch));
      for (Index j = 0; j < count; ++j) errors[j] *= largest * length(layer_.whitening->column(j));
      return;
    }
    fail("nystrom: the kernel is not positive definite on these data, or overflows; use `scale`, or another kernel");
  }

  Builder& builder_;
  Part part_;
  Runtime& runtime_;
  std::mt19937_64 generator_;
  backend::Layer layer_;
  // The sample's inputs, a column for each row.
  Dense points_;
  ColumnStatistics statistics_;
  ResolvedKernel kernel_;
};

}  // namespace

void add_layer(Builder& builder, const Part& part, std::span<const Index> columns) {
  LayerMaker(builder, part, columns).add();
}

}  // namespace gramian::detail
