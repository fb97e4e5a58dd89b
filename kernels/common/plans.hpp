// Kernels and bases, resolved into what a back end runs.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "common/basis.hpp"
#include "common/kernel_function.hpp"
#include "common/matrix.hpp"
#include "common/program.hpp"
#include "common/rows.hpp"

namespace gramian::backend {

// A kernel on the points (x − shift) · scale. The scale carries γ.
struct KernelPlan {
  KernelFunction function;
  std::vector<double> shift;
  double scale = 1;
  // Where the values do not come from coordinates: K between two rows of x, by their numbers. It runs on the host.
  // Points of such a plan only add sums and start batches.
  std::shared_ptr<const std::function<double(Index, Index)>> entry = {};

  bool operator==(const KernelPlan&) const = default;
  // Whether the rows are very sparse and their points stay so, which they do when nothing is subtracted.
  [[nodiscard]] bool keeps_sparse(const Matrix& x) const {
    return x.is_very_sparse() && std::ranges::all_of(shift, [](double value) { return value == 0; });
  }
};

// Terms that compare a run of inputs u with centres: term first_term + j is activation(K(u, centre j) + offsets[j]).
struct Layer {
  Index first_input = 0;
  Index first_term = 0;
  KernelPlan kernel;
  // By rows.
  std::vector<double> centres;
  std::vector<double> offsets;
  Activation activation = {};
  // If there is one, the row of terms is then multiplied by this upper triangle. Copies of a plan share it.
  std::shared_ptr<const Dense> whitening = {};

  [[nodiscard]] Index inputs() const { return std::ssize(kernel.shift); }
  [[nodiscard]] Index terms() const { return std::ssize(offsets); }
  [[nodiscard]] MatrixView centre_view() const { return MatrixView::by_rows(centres.data(), terms(), inputs()); }
};

// The basis functions, in four stages: inputs from the columns, programs on the inputs, products of those, and layers.
struct BasisPlan {
  std::vector<Input> inputs;

  std::vector<Index> program_starts{0};
  std::vector<Step> steps = {};
  std::vector<double> knots = {};

  // A factor is an input or, counting on from them, a program. A term with none is 1, unless it is a layer's.
  std::vector<Index> starts{0};
  std::vector<Index> factors = {};

  std::vector<Layer> layers = {};

  // The caller's own function of a row, which runs on the host. Its values count as columns after those of x.
  std::function<void(std::span<const double> row, std::span<double> values)> callable = {};
  Index callable_values = 0;

  [[nodiscard]] Index programs() const { return std::ssize(program_starts) - 1; }
  [[nodiscard]] Index factor_count() const { return std::ssize(inputs) + programs(); }
  [[nodiscard]] Index terms() const { return std::ssize(starts) - 1; }
  [[nodiscard]] ProgramTable program_table() const { return {program_starts.data(), steps.data(), knots.data()}; }
  [[nodiscard]] TermTable table() const { return {starts.data(), factors.data()}; }
  [[nodiscard]] std::span<const Index> factors_of(Index term) const {
    return std::span(factors).subspan(starts[term], starts[term + 1] - starts[term]);
  }
};

// Φ = x
inline BasisPlan identity_plan(Index columns) {
  BasisPlan plan;
  for (Index c = 0; c < columns; ++c) plan.inputs.push_back({c});
  plan.starts = first_numbers(columns + 1);
  plan.factors = first_numbers(columns);
  return plan;
}

// [Φ Y], which never exists whole: the rows of x through the plan, beside the targets.
struct Design {
  const BasisPlan& plan;
  Matrix x;
  Matrix y = {};
  // Y's columns, as inputs from y.
  std::span<const Input> targets = {};
  // One column, or none for equal weights.
  Matrix weights = {};
  // Whether every rank has these same rows, and not its own share of them. A back end need not care.
  bool is_replicated = false;

  [[nodiscard]] Index width() const { return plan.terms() + std::ssize(targets); }
  [[nodiscard]] bool weighted() const { return weights.columns() > 0; }
  [[nodiscard]] bool on_device() const { return x.on_device || y.on_device || weights.on_device; }
};

}  // namespace gramian::backend
