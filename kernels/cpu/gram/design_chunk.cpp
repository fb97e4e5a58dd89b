#include "cpu/gram/design_chunk.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gram/design_chunk.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gramian::backend::cpu::HWY_NAMESPACE {
namespace {

// Four vectors of rows that multiply as one, to spread the cost of reading a term's factors.
struct Rows {
  Vec<double> a, b, c, d;
  HWY_INLINE Rows operator*(const Rows& other) const { return {a * other.a, b * other.b, c * other.c, d * other.d}; }
};

}  // namespace

void write_terms(const BasisPlan& plan, const double* inputs, Index rows, Index stride, double* terms) {
  const Tag<double> d;
  constexpr Index n = lanes<double>;
  const auto one = hn::Set(d, 1.0);
  const TermTable table = plan.table();
  for (Index t = 0, end = plan.terms(); t < end; ++t) {
    for (Index i = 0; i < rows; i += 4 * n) {
      const Rows value = term_value(table, t, Rows{one, one, one, one}, [&](Index column) HWY_ATTR {
        const double* in = inputs + (column * stride) + i;
        return Rows{hn::Load(d, in), hn::Load(d, in + n), hn::Load(d, in + (2 * n)), hn::Load(d, in + (3 * n))};
      });
      double* out = terms + (t * stride) + i;
      hn::Store(value.a, d, out);
      hn::Store(value.b, d, out + n);
      hn::Store(value.c, d, out + (2 * n));
      hn::Store(value.d, d, out + (3 * n));
    }
  }
}

void activate_layer(const Layer& layer, Index rows, Index stride, double* terms) {
  const Tag<double> d;
  for (const double offset : layer.offsets) {
    for (Index i = 0; i < rows; i += lanes<double>) {
      const auto value = hn::Load(d, terms + i);
      // Adding value − value puts back a NaN that a clamp swallowed.
      hn::Store(activate(layer.activation, value + hn::Set(d, offset)) + hn::Sub(value, value), d, terms + i);
    }
    terms += stride;
  }
}

}  // namespace gramian::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "common/rows.hpp"
#include "cpu/blas.hpp"

namespace gramian::backend::cpu {

HWY_EXPORT(write_terms);
HWY_EXPORT(activate_layer);

namespace {

// A few rows at a time, so that rows and columns both stay in L1. Inputs beyond x's columns are left alone.
void read_columns(const MatrixView& x, std::span<const Input> inputs, Index stride, double* out) {
  constexpr Index strip = 32;
  x.visit([&](const auto* data) {
    const Index step = x.row_stride();
    for (Index first = 0; first < x.rows(); first += strip) {
      const Index end = std::min(first + strip, x.rows());
      for (Index k = 0; k < std::ssize(inputs); ++k) {
        const Input input = inputs[k];
        if (input.column >= x.columns()) continue;
        const auto* column = data + (input.column * x.column_stride());
        for (Index i = first; i < end; ++i) out[(k * stride) + i] = input_value(input, column[i * step]);
      }
    }
  });
}

}  // namespace

LayerCentres layer_centres(const BasisPlan& plan) {
  LayerCentres centres;
  for (const Layer& layer : plan.layers) {
    centres.emplace_back(layer.kernel, layer.centre_view(), first_numbers(layer.terms()),
                         Resources{1, std::numeric_limits<Index>::max()}, Watch{});
  }
  return centres;
}

// The stride covers whole groups of four vectors, and is an odd number of cache lines, so that columns do not
// compete for the same cache sets.
DesignChunk::DesignChunk(const Design& design, const LayerCentres& centres, Index capacity)
    : design_(design),
      centres_(centres),
      stride_(round_up(capacity, 32) + 8),
      called_(capacity * design.plan.callable_values),
      weights_(stride_, 1.0),
      factors_(design.plan.factor_count() * stride_),
      values_(design.width() * stride_) {
  std::fill_n(factors_.data(), design.plan.factor_count() * stride_, 0.0);
}

void DesignChunk::fill(Index first, Index count) {
  first_ = first;
  rows_ = count;
  read_inputs();
  const BasisPlan& plan = design_.plan;
  for (Index p = 0; p < plan.programs(); ++p) {
    double* out = &factors_[(std::ssize(plan.inputs) + p) * stride_];
    for (Index i = 0; i < count; ++i) {
      out[i] = program_value<double>(plan.program_table(), p, [&](Index k) { return factors_[(k * stride_) + i]; });
    }
  }
  HWY_DYNAMIC_DISPATCH(write_terms)(plan, factors_.data(), count, stride_, terms());
  write_layers();
  if (!design_.targets.empty()) read_columns(design_.y.slice(first, count), design_.targets, stride_, targets());
  if (!design_.weighted()) return;
  for (Index i = 0; i < count; ++i) weights_[i] = design_.weights(first + i, 0);
  clear_absent_rows(terms());
}

void DesignChunk::read_inputs() {
  const BasisPlan& plan = design_.plan;
  x_ = design_.x.slice(first_, rows_);
  if (design_.x.sparse != nullptr) {
    dense_.resize(rows_ * x_.columns());
    for (Index i = 0; i < rows_; ++i) copy_row(design_.x, first_ + i, &dense_[i * x_.columns()]);
    x_ = MatrixView::by_rows(dense_.data(), rows_, x_.columns());
  }
  read_columns(x_, plan.inputs, stride_, factors_.data());
  if (plan.callable_values == 0) return;
  std::vector<double> row(design_.x.columns());
  std::ranges::fill(called_, 0);
  for (Index i = 0; i < rows_; ++i) {
    if (design_.weighted() && design_.weights(first_ + i, 0) == 0) continue;
    copy_row(x_, i, row.data());
    plan.callable(row, std::span(called_).subspan(i * plan.callable_values, plan.callable_values));
    for (Index k = 0; k < std::ssize(plan.inputs); ++k) {
      const Input& input = plan.inputs[k];
      if (input.column >= std::ssize(row)) factors_[(k * stride_) + i] = input_value(input, raw(i, input.column));
    }
  }
}

void DesignChunk::write_layers() {
  for (auto centres = centres_.begin(); const Layer& layer : design_.plan.layers) {
    const auto inputs = MatrixView::strided(&factors_[layer.first_input * stride_], rows_, layer.inputs(), 1, stride_);
    double* out = terms() + (layer.first_term * stride_);
    (centres++)->write_columns(inputs, out, stride_, panels_);
    HWY_DYNAMIC_DISPATCH(activate_layer)(layer, rows_, stride_, out);
    if (!layer.whitening) continue;
    const int order = blas_size(layer.terms());
    blas()->dtrmm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, rows(), order, 1,
                  layer.whitening->values.data(), order, out, blas_size(stride_));
  }
}

void DesignChunk::clear_absent_rows(double* columns) const {
  for (Index i = 0; i < rows_; ++i) {
    if (weights_[i] != 0) continue;
    for (Index t = 0; t < design_.width(); ++t) columns[(t * stride_) + i] = 0;
  }
}

void DesignChunk::weigh() {
  if (!design_.weighted()) return;
  std::vector<double> roots(rows_);
  for (Index i = 0; i < rows_; ++i) roots[i] = std::sqrt(weights_[i]);
  scale_rows(roots.data(), design_.width(), terms());
}

void DesignChunk::scale_rows(const double* factors, Index columns, double* out) const {
  for (Index start = 0; start < columns * stride_; start += stride_) {
    const double* in = terms() + start;
#pragma omp simd
    for (Index i = 0; i < rows_; ++i) out[start + i] = in[i] * factors[i];
  }
}

double* DesignChunk::work_space(Index columns) {
  work_space_.resize(columns * stride_);
  return work_space_.data();
}

}  // namespace gramian::backend::cpu
#endif
