// A pass of the iterative engine on the CPU. Each thread takes a fixed run of the rows, a block at a time, so that one
// reading of a block serves both products and the order of the additions never varies.
#pragma once

#include <functional>
#include <gramian/context.hpp>
#include <vector>

#include "backend/iterative.hpp"
#include "cpu/buffer.hpp"

namespace gramian::backend::cpu {

// One thread's view of a few rows of Φ. Its `values` have one number for each output of each row.
class TermBlock {
 public:
  virtual ~TermBlock() = default;
  virtual void load(Index first, Index count) = 0;
  virtual void multiply(const double* v, Index outputs, double* values) = 0;
  // The block may be used up.
  virtual void add_products(const double* values, Index outputs, bool squared, double* products) = 0;
};

// The work on one loaded block, whose row i is row_of(i). `values` is work space.
template <class RowOf>
RowSums visit_block(TermBlock& block, const RowPass& pass, Index height, const RowOf& row_of, double* values) {
  const RowTask task = pass.task;
  if (!pass.v.empty()) block.multiply(pass.v.data(), task.outputs, values);
  RowSums sums;
  for (Index i = 0; i < height; ++i) task.apply(row_of(i), &values[i * task.outputs], sums);
  if (!pass.products.empty()) block.add_products(values, task.outputs, pass.squared, pass.products.data());
  return sums;
}

class BlockPass {
 public:
  // Calls sweep(part, own) for each part, where `own` is the pass with products of its own, and adds up the results.
  RowSums run(const RowPass& pass, int parts, const std::function<RowSums(Index, const RowPass&)>& sweep);
  // There is a block for each thread, and it holds up to `block_rows` rows.
  RowSums run(const RowPass& pass, std::span<TermBlock* const> blocks, Index rows, Index block_rows,
              const Watch& watch);

 private:
  // The products of each thread but the first.
  std::vector<Buffer<double>> products_;
};

std::unique_ptr<TermMatrix> make_sparse_terms(const Matrix& rows, Resources resources);
std::unique_ptr<StreamedTerms> make_streamed_terms(const BasisPlan& plan, const Matrix& x, Resources resources,
                                                   const Watch& watch);
std::unique_ptr<KernelProduct> make_kernel_product(std::unique_ptr<Points> points, Index count);
RowSums sweep_system(const SystemSweep& sweep);

}  // namespace gramian::backend::cpu
