// A pass of the iterative engine on the CPU. Each thread takes a fixed run of the rows, a block at a time, so that one
// reading of a block serves both products and the order of the additions never varies.
#pragma once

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

class BlockPass {
 public:
  // There is a block for each thread, and it holds up to `block_rows` rows.
  RowSums run(const RowPass& pass, std::span<TermBlock* const> blocks, Index rows, Index block_rows,
              const Watch& watch);

 private:
  // The products of each thread but the first.
  std::vector<Buffer<double>> products_;
};

std::unique_ptr<TermMatrix> make_sparse_terms(const Matrix& rows, Resources resources);
std::unique_ptr<StreamedTerms> make_streamed_terms(const BasisPlan& plan, const Matrix& x, Resources resources);

}  // namespace gramian::backend::cpu
