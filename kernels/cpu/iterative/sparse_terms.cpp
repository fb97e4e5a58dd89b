// Products with sparse rows.
#include <algorithm>
#include <deque>

#include "cpu/iterative/block_pass.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/iterative/sparse_terms.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gramian::backend::cpu::HWY_NAMESPACE {
namespace {

// to += factor · from
HWY_INLINE void add_multiple(double factor, const double* HWY_RESTRICT from, Index count, double* HWY_RESTRICT to) {
#pragma omp simd
  for (Index k = 0; k < count; ++k) to[k] += factor * from[k];
}

// The outputs of a term span several cache lines, and the next terms lie anywhere. So those of the entry that is this
// far ahead are fetched early.
constexpr Index entries_ahead = 8;

HWY_INLINE void fetch_ahead(const SparseMatrix& x, Index entry, const double* by_term, Index outputs) {
  const double* numbers = by_term + (x.indices[std::min(entry + entries_ahead, std::ssize(x.indices) - 1)] * outputs);
  for (Index k = 0; k < outputs; k += 8) hwy::Prefetch(numbers + k);
}

}  // namespace

void multiply_outputs(const SparseMatrix& x, Index first, Index count, const double* v, Index outputs, double* values) {
  std::fill_n(values, count * outputs, 0.0);
  for (Index i = 0; i < count; ++i) {
    for (Index e = x.starts[first + i]; e < x.starts[first + i + 1]; ++e) {
      fetch_ahead(x, e, v, outputs);
      add_multiple(x.values[e], v + (x.indices[e] * outputs), outputs, values + (i * outputs));
    }
  }
}

void add_output_products(const SparseMatrix& x, Index first, Index count, const double* values, Index outputs,
                         bool squared, double* products) {
  for (Index i = 0; i < count; ++i) {
    for (Index e = x.starts[first + i]; e < x.starts[first + i + 1]; ++e) {
      fetch_ahead(x, e, products, outputs);
      add_multiple(x.values[e] * (squared ? x.values[e] : 1), values + (i * outputs), outputs,
                   products + (x.indices[e] * outputs));
    }
  }
}

}  // namespace gramian::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian::backend::cpu {

HWY_EXPORT(multiply_outputs);
HWY_EXPORT(add_output_products);

namespace {

class SparseBlock final : public TermBlock {
 public:
  explicit SparseBlock(const Matrix& x) : x_(x) {}

  void load(Index first, Index count) override {
    first_ = first;
    count_ = count;
  }

  void multiply(const double* v, Index outputs, double* values) override {
    if (outputs > 1)
      return HWY_DYNAMIC_DISPATCH(multiply_outputs)(*x_.sparse, x_.first_row + first_, count_, v, outputs, values);
    for (Index i = 0; i < count_; ++i) {
      const Nonzeros row = x_.nonzeros(first_ + i);
      double sum = 0;
      for (Index e = 0; e < row.size(); ++e) sum += row.values[e] * v[row.columns[e]];
      values[i] = sum;
    }
  }

  void add_products(const double* values, Index outputs, bool squared, double* products) override {
    if (outputs > 1 || squared) {
      return HWY_DYNAMIC_DISPATCH(add_output_products)(*x_.sparse, x_.first_row + first_, count_, values, outputs,
                                                       squared, products);
    }
    for (Index i = 0; i < count_; ++i) {
      const Nonzeros row = x_.nonzeros(first_ + i);
      const double value = values[i];
      if (value == 0) continue;
      for (Index e = 0; e < row.size(); ++e) products[row.columns[e]] += value * row.values[e];
    }
  }

 private:
  Matrix x_;
  Index first_ = 0;
  Index count_ = 0;
};

class SparseTerms final : public TermMatrix {
 public:
  SparseTerms(const Matrix& x, Resources resources) : x_(x), resources_(resources) {
    for (int thread = 0; thread < resources.threads; ++thread) pointers_.push_back(&blocks_.emplace_back(x));
  }

  // Each thread has products of its own to clear and add, so it must have at least as many entries to work on.
  RowSums pass(const RowPass& pass, const Watch& watch) override {
    constexpr Index block_rows = 64;
    constexpr Index least_work_of_a_thread = 20'000;
    const Index size = std::max<Index>(std::ssize(pass.products), 1);
    const Index work = x_.rows() * (x_.row_length() + 1) * pass.task.outputs;
    const Index threads = std::min({work / std::max(size, least_work_of_a_thread), std::ssize(pointers_),
                                    resources_.memory / (2 * size * bytes_of<double>)});
    return runner_.run(pass, std::span(pointers_).first(std::max<Index>(threads, 1)), x_.rows(), block_rows, watch);
  }

 private:
  Matrix x_;
  Resources resources_;
  std::deque<SparseBlock> blocks_;
  std::vector<TermBlock*> pointers_;
  BlockPass runner_;
};

}  // namespace

std::unique_ptr<TermMatrix> make_sparse_terms(const Matrix& rows, Resources resources) {
  return std::make_unique<SparseTerms>(rows, resources);
}

}  // namespace gramian::backend::cpu
#endif
