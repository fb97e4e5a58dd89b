#include "engines/gram/small_matrices.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

namespace gramian::detail {

backend::BasisPlan callable_plan(Index columns, Index values, decltype(backend::BasisPlan::callable) callable) {
  backend::BasisPlan plan = identity_plan(values);
  for (backend::Input& input : plan.inputs) input.column += columns;
  plan.callable = std::move(callable);
  plan.callable_values = values;
  return plan;
}

void solve_with_factor(const Dense& r, std::span<double> x) {
  for (Index j = 0; j < r.rows; ++j) x[j] = (x[j] - dot(r.column(j).first(j), x)) / r(j, j);
  for (Index j = r.rows - 1; j >= 0; --j) {
    x[j] /= r(j, j);
    for (Index i = 0; i < j; ++i) x[i] -= r(i, j) * x[j];
  }
}

// The rows of BᵀAᵀ are the columns of AB.
Dense product(backend::Backend& device, const MatrixView& a, const MatrixView& b, const backend::Watch& watch) {
  Dense result{a.rows(), b.columns()};
  device.passes().evaluate({.plan = identity_plan(b.rows()), .x = transpose(b), .is_replicated = true},
                           Dense::copy_of(transpose(a)), backend::Reduction::none, result.values, watch);
  return result;
}

void fold_whitening(backend::Backend& device, const backend::BasisPlan& plan, Dense& weights,
                    const backend::Watch& watch) {
  for (const backend::Layer& layer : plan.layers) {
    if (!layer.whitening) continue;
    const MatrixView whitened = weights.block(layer.first_term, 0, layer.terms(), weights.columns);
    weights.paste(layer.first_term, 0, product(device, layer.whitening->view(), whitened, watch).view());
  }
}

Dense triangle_of(backend::Backend& device, const MatrixView& a, const backend::Watch& watch) {
  return device.passes().triangle({.plan = identity_plan(a.columns()), .x = a, .is_replicated = true}, watch);
}

Dense stack(const MatrixView& a, const MatrixView& b) {
  Dense both{a.rows() + b.rows(), std::max(a.columns(), b.columns())};
  both.paste(0, 0, a);
  both.paste(a.rows(), 0, b);
  return both;
}

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

double length(std::span<const double> v) {
  const double squares = dot(v, v);
  if (squares > 1e-280 && squares < 1e280) return std::sqrt(squares);
  return std::accumulate(v.begin(), v.end(), 0.0, [](double sum, double entry) { return std::hypot(sum, entry); });
}

std::vector<double> row_lengths(const Dense& a) {
  const Dense turned = Dense::copy_of(a.transposed());
  std::vector<double> lengths(a.rows);
  for (Index i = 0; i < a.rows; ++i) lengths[i] = length(turned.column(i));
  return lengths;
}

double spectral_norm(const Dense& a, std::vector<double>* left) {
  std::minstd_rand generator;
  std::vector<double> v(a.rows);
  for (double& entry : v) entry = (static_cast<double>(generator()) / std::minstd_rand::max()) - 0.5;
  double square = length(v);
  for (int step = 0; step < 30; ++step) {
    std::vector<double> next(a.rows);
    for (Index j = 0; j < a.columns; ++j) {
      const std::span column = a.column(j);
      const double along = dot(column, v) / square;
      for (Index i = 0; i < a.rows; ++i) next[i] += along * column[i];
    }
    v = std::move(next);
    const double before = std::exchange(square, length(v));
    if (step >= 4 && !(square > 1.002 * before)) break;
  }
  for (double& entry : v) entry /= square;
  if (left != nullptr) *left = std::move(v);
  return std::sqrt(square);
}

}  // namespace gramian::detail
