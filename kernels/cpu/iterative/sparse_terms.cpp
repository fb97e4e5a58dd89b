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

namespace hn = hwy::HWY_NAMESPACE;

// The outputs of a term span several cache lines, and a row's terms lie anywhere, so those of the next row are fetched
// early.
HWY_INLINE void fetch_row(const Matrix& x, Index row, const double* by_term, Index outputs) {
  for (const Index term : x.nonzeros(std::min(row, x.rows() - 1)).columns) {
    for (Index k = 0; k < outputs + 7; k += 8) hwy::Prefetch(by_term + (term * outputs) + std::min(k, outputs - 1));
  }
}

// Calls use(d, k, fresh) for vectors of type d that begin at output k and cover all the outputs. The last may overlap
// the one before, and only its lanes from `fresh` on are new.
template <class Use>
HWY_INLINE void cover_outputs(Index outputs, const Use& use) {
  const hn::ScalableTag<double> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  for (Index k = 0; k < outputs && outputs < lanes; ++k) use(hn::CappedTag<double, 1>{}, k, 0);
  for (Index k = 0; k < outputs && outputs >= lanes; k += lanes)
    use(d, std::min(k, outputs - lanes), k - std::min(k, outputs - lanes));
}

}  // namespace

void multiply_outputs(const Matrix& x, Index first, Index count, const double* v, Index outputs, double* values) {
  for (Index i = 0; i < count; ++i) {
    fetch_row(x, first + i + 1, v, outputs);
    const Nonzeros row = x.nonzeros(first + i);
    cover_outputs(outputs, [&](auto d, Index k, Index /*fresh*/) HWY_ATTR {
      auto sum = hn::Zero(d);
      for (Index e = 0; e < row.size(); ++e)
        sum = hn::MulAdd(hn::Set(d, row.values[e]), hn::LoadU(d, v + (row.columns[e] * outputs) + k), sum);
      hn::StoreU(sum, d, values + (i * outputs) + k);
    });
  }
}

void add_output_products(const Matrix& x, Index first, Index count, const double* values, Index outputs, bool squared,
                         double* products) {
  for (Index i = 0; i < count; ++i) {
    fetch_row(x, first + i + 1, products, outputs);
    const Nonzeros row = x.nonzeros(first + i);
    cover_outputs(outputs, [&](auto d, Index k, Index fresh) HWY_ATTR {
      const auto own = hn::IfThenZeroElse(hn::FirstN(d, fresh), hn::LoadU(d, values + (i * outputs) + k));
      for (Index e = 0; e < row.size(); ++e) {
        double* sums = products + (row.columns[e] * outputs) + k;
        const double entry = row.values[e] * (squared ? row.values[e] : 1);
        hn::StoreU(hn::MulAdd(hn::Set(d, entry), own, hn::LoadU(d, sums)), d, sums);
      }
    });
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
    if (outputs > 1) return HWY_DYNAMIC_DISPATCH(multiply_outputs)(x_, first_, count_, v, outputs, values);
    for (Index i = 0; i < count_; ++i) {
      const Nonzeros row = x_.nonzeros(first_ + i);
      double sum = 0;
      for (Index e = 0; e < row.size(); ++e) sum += row.values[e] * v[row.columns[e]];
      values[i] = sum;
    }
  }

  void add_products(const double* values, Index outputs, bool squared, double* products) override {
    if (outputs > 1) {
      return HWY_DYNAMIC_DISPATCH(add_output_products)(x_, first_, count_, values, outputs, squared, products);
    }
    for (Index i = 0; i < count_; ++i) {
      const Nonzeros row = x_.nonzeros(first_ + i);
      const double value = values[i];
      if (value == 0) continue;
      for (Index e = 0; e < row.size(); ++e)
        products[row.columns[e]] += value * row.values[e] * (squared ? row.values[e] : 1);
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
