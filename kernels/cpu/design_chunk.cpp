#include "cpu/design_chunk.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/design_chunk.cpp"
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

}  // namespace gramian::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "common/rows.hpp"

namespace gramian::backend::cpu {

HWY_EXPORT(write_terms);

// The stride covers whole groups of four vectors, and is an odd number of cache lines, so that columns do not
// compete for the same cache sets.
DesignChunk::DesignChunk(const Design& design, Index capacity)
    : design_(design),
      stride_(round_up(capacity, 32) + 8),
      inputs_(design.x.columns() * stride_),
      values_((design.plan.terms() + 1) * stride_) {
  std::fill_n(inputs_.data(), design.x.columns() * stride_, 0.0);
}

void DesignChunk::fill(Index first, Index count) {
  const Affine* maps = design_.plan.inputs.data();
  const Index stride = stride_;
  for (Index i = 0; i < count; ++i) {
    double* inputs = &inputs_[i];
    for_each_in_row(design_.x, first + i, [=](Index c, double x) { inputs[c * stride] = standardise(maps[c], x); });
  }
  HWY_DYNAMIC_DISPATCH(write_terms)(design_.plan, inputs_.data(), count, stride_, terms());
  if (design_.y.size() == 0) return;
  double* y = targets();
  for (Index i = 0; i < count; ++i) y[i] = standardise(design_.target, design_.y[first + i]);
}

}  // namespace gramian::backend::cpu
#endif
