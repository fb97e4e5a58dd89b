#include "common/softmax.hpp"

#include "cpu/blas.hpp"
#include "cpu/gram/chunk_sums.hpp"

namespace gramian::backend::cpu {

Index softmax_columns(const Design& design) {
  const Index others = std::ssize(design.targets);
  return SoftmaxColumns::count(others) + (others * design.plan.terms());
}

void add_softmax(DesignChunk& chunk, const Dense& w, SoftmaxSums& sums) {
  const int terms = blas_size(w.rows);
  const int others = blas_size(w.columns);
  const int order = blas_size(w.rows * w.columns);
  const int rows = chunk.rows();
  const int stride = blas_size(chunk.stride());
  double* space = chunk.work_space(softmax_columns(chunk.design()));
  const auto columns = SoftmaxColumns::in(space, others, stride, chunk.targets(), chunk.weights());

  blas()->dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rows, others, terms, 1, chunk.terms(), stride,
                w.values.data(), terms, 0, columns.scores, stride);
  for (Index i = 0; i < rows; ++i) softmax_row(columns, i);
  sums.loss += blas()->ddot(rows, columns.loss, 1, chunk.weights(), 1);
  blas()->dgemm(CblasColMajor, CblasTrans, CblasNoTrans, terms, others, rows, 1, chunk.terms(), stride, columns.scores,
                stride, 1, sums.gradient.values.data(), terms);

  // From the last class back, so that the later classes' Bₗ are at hand.
  for (Index k = others - 1; k >= 0; --k) {
    const Index corner = k * terms;
    double* scaled = columns.loss + ((1 + corner) * stride);
    chunk.scale_rows(columns.own + (k * stride), terms, scaled);
    blas()->dsyrk(CblasColMajor, CblasLower, CblasTrans, terms, rows, 1, scaled, stride, 1,
                  &sums.hessian(corner, corner), order);
    if (others > 1) chunk.scale_rows(columns.cross + (k * stride), terms, scaled);
    if (k + 1 == others) continue;
    blas()->dgemm(CblasColMajor, CblasTrans, CblasNoTrans, blas_size(order - corner - terms), terms, rows, -1,
                  scaled + (w.rows * stride), stride, scaled, stride, 1, &sums.hessian(corner + terms, corner), order);
  }
}

}  // namespace gramian::backend::cpu
