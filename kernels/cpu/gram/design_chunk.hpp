#pragma once

#include <deque>
#include <vector>

#include "backend/backend.hpp"
#include "cpu/buffer.hpp"
#include "cpu/dual/kernel_matrix.hpp"

namespace gramian::backend::cpu {

// Each layer's centres, which the chunks of a pass share.
using LayerCentres = std::deque<KernelMatrix<double>>;
LayerCentres layer_centres(const BasisPlan& plan);

// Some rows of [Φ Y], by columns. It is filled again and again, so that it stays in cache.
class DesignChunk {
 public:
  DesignChunk(const Design& design, const LayerCentres& centres, Index capacity);

  // The rows are not weighted yet, but those of weight 0 are zeros.
  void fill(Index first, Index count);
  // Multiplies each row by the root of its weight.
  void weigh();
  // out's columns become the first `columns` of the chunk, with each row times its factor.
  void scale_rows(const double* factors, Index columns, double* out) const;
  // Clears the rows of weight 0, in an array laid out like the chunk.
  void clear_absent_rows(double* columns) const;

  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] Index first() const { return first_; }
  [[nodiscard]] int rows() const { return static_cast<int>(rows_); }
  [[nodiscard]] Index stride() const { return stride_; }
  // A column of x, or after those one of the callable's values.
  [[nodiscard]] double raw(Index i, Index column) const {
    const Index own = column - design_.x.columns();
    return own < 0 ? x_(i, column) : called_[(i * design_.plan.callable_values) + own];
  }
  [[nodiscard]] const double* factors() const { return factors_.data(); }
  [[nodiscard]] double* terms() const { return values_.data(); }
  [[nodiscard]] double* targets() const { return &values_[design_.plan.terms() * stride_]; }
  [[nodiscard]] const double* weights() const { return weights_.data(); }

  // An array of so many columns, laid out like the chunk, for this chunk's thread. It starts as zeros, and is kept.
  double* work_space(Index columns);

 private:
  void read_inputs();
  void write_layers();

  const Design& design_;
  const LayerCentres& centres_;
  Index stride_;
  Index first_ = 0;
  Index rows_ = 0;
  // The chunk's rows of x, which are written out in full if they are sparse.
  MatrixView x_;
  std::vector<double> dense_;
  std::vector<double> called_;
  std::vector<double> weights_;
  Buffer<double> factors_;
  Buffer<double> values_;
  std::vector<double> work_space_;
  Panels<double> panels_;
};

}  // namespace gramian::backend::cpu
