// Residuals in double-double. The loops are plain, and the compiler vectorises them for each instruction set.
#include <algorithm>
#include <array>
#include <utility>

#include "cpu/gram/chunk_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gram/residuals.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gramian::backend::cpu::HWY_NAMESPACE {
namespace {

// A column of double-doubles, in two arrays.
struct Column {
  double* high;
  double* low;

  HWY_INLINE DoubleDouble operator[](Index i) const { return {high[i], low[i]}; }
  HWY_INLINE void set(Index i, DoubleDouble value) const {
    high[i] = value.high;
    low[i] = value.low;
  }
};

HWY_INLINE DoubleDouble dot(Column a, Column b, Index rows) {
  constexpr Index group = 16;
  std::array<double, group> highs{};
  std::array<double, group> lows{};
  const Column sums{highs.data(), lows.data()};
  Index first = 0;
  for (; first + group <= rows; first += group) {
#pragma omp simd
    for (Index k = 0; k < group; ++k) sums.set(k, sums[k] + (a[first + k] * b[first + k]));
  }
  DoubleDouble sum;
  for (Index k = 0; k < group; ++k) sum = sum + sums[k];
  for (; first < rows; ++first) sum = sum + (a[first] * b[first]);
  return sum;
}

void find_remainders(const DesignChunk& chunk, double* factors, double* targets) {
  const Design& design = chunk.design();
  const Index stride = chunk.stride();
  double* out = factors;
  for (const Input& input : design.plan.inputs) {
    for (Index i = 0; i < chunk.rows(); ++i) out[i] = input_remainder(input, chunk.raw(i, input.column));
    out += stride;
  }
  for (Index p = 0; p < design.plan.programs(); ++p, out += stride) {
    // A spline is only ever as exact as a double, and a comparison is exact, so neither is worth running again.
    const Operation last = design.plan.steps[design.plan.program_starts[p + 1] - 1].operation;
    if (last == Operation::spline || last >= Operation::among) {
      std::fill_n(out, chunk.rows(), 0.0);
      continue;
    }
    for (Index i = 0; i < chunk.rows(); ++i) {
      const auto factor = [&](Index k) {
        return DoubleDouble{chunk.factors()[(k * stride) + i], factors[(k * stride) + i]};
      };
      out[i] = program_remainder(design.plan.program_table(), p, chunk.factors()[out - factors + i], factor);
    }
  }
  for (const Input& target : design.targets) {
    for (Index i = 0; i < chunk.rows(); ++i)
      targets[i] = input_remainder(target, design.y(chunk.first() + i, target.column));
    targets += stride;
  }
}

// A term with no factors stays as it is, with a low part of zero.
void multiply_factors(const DesignChunk& chunk, const double* remainders, Column terms) {
  const BasisPlan& plan = chunk.design().plan;
  const Index stride = chunk.stride();
  const Index rows = chunk.rows();
  for (Index t = 0; t < plan.terms(); ++t) {
    const Column term{terms.high + (t * stride), terms.low + (t * stride)};
    for (bool first = true; const Index factor : plan.factors_of(t)) {
      const double* high = chunk.factors() + (factor * stride);
      const double* low = remainders + (factor * stride);
      if (std::exchange(first, false)) {
        std::copy_n(high, rows, term.high);
        std::copy_n(low, rows, term.low);
        continue;
      }
#pragma omp simd
      for (Index i = 0; i < rows; ++i) term.set(i, term[i] * DoubleDouble{high[i], low[i]});
    }
  }
}

}  // namespace

void add_products(DesignChunk& chunk, std::span<const DoubleDouble> w, std::span<DoubleDouble> sums) {
  const Design& design = chunk.design();
  const Index stride = chunk.stride();
  const Index rows = chunk.rows();
  const Index terms = design.plan.terms();
  double* remainders = chunk.work_space(residual_columns(design));
  double* lows = remainders + (design.plan.factor_count() * stride);
  const Column weighted{lows + (design.width() * stride), lows + ((design.width() + 1) * stride)};
  const auto column = [&](Index t) { return Column{chunk.terms() + (t * stride), lows + (t * stride)}; };

  find_remainders(chunk, remainders, column(terms).low);
  multiply_factors(chunk, remainders, column(0));
  chunk.clear_absent_rows(chunk.terms());
  chunk.clear_absent_rows(lows);
  const double* weights = chunk.weights();
  for (Index target = 0; target < std::ssize(design.targets); ++target) {
    const Column residuals = column(terms + target);
    for (Index t = 0; t < terms; ++t) {
      const Column term = column(t);
      const DoubleDouble weight = -w[(target * terms) + t];
#pragma omp simd
      for (Index i = 0; i < rows; ++i) residuals.set(i, residuals[i] + (term[i] * weight));
    }
#pragma omp simd
    for (Index i = 0; i < rows; ++i) weighted.set(i, residuals[i] * weights[i]);
    for (Index t = 0; t <= terms; ++t) {
      DoubleDouble& sum = sums[(target * (terms + 1)) + t];
      sum = sum + dot(t < terms ? column(t) : residuals, weighted, rows);
    }
  }
}

}  // namespace gramian::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian::backend::cpu {

HWY_EXPORT(add_products);

void add_residual_products(DesignChunk& chunk, std::span<const DoubleDouble> w, std::span<DoubleDouble> sums) {
  HWY_DYNAMIC_DISPATCH(add_products)(chunk, w, sums);
}

}  // namespace gramian::backend::cpu
#endif
