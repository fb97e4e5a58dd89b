// One row through a basis.
#include <algorithm>
#include <memory>
#include <numeric>

#include "backend/backend.hpp"
#include "backend/host.hpp"
#include "common/formulas.hpp"
#include "common/rows.hpp"

namespace gramian::backend {
namespace {

class ScalarRowBasis final : public RowBasis {
 public:
  ScalarRowBasis(const BasisPlan& plan, Index columns) : plan_(plan), columns_(columns) {
    for (const Layer& layer : plan.layers) {
      kernels_.push_back(
          row_kernel(layer.kernel, layer.centre_view(), Expansion::identity(layer.terms()), Precision::float64));
      kernel_size_ = std::max(kernel_size_, ceil_div(kernels_.back()->scratch_bytes(), bytes_of<double>));
    }
  }

  [[nodiscard]] Index scratch_size() const override {
    return plan_.terms() + plan_.factor_count() + columns_ + plan_.callable_values + kernel_size_;
  }

  [[nodiscard]] std::span<const double> terms(VectorView row, std::span<double> scratch) const override {
    const std::span terms = scratch.first(plan_.terms());
    const std::span factors = scratch.subspan(plan_.terms(), plan_.factor_count());
    const std::span raw = scratch.subspan(terms.size() + factors.size(), columns_ + plan_.callable_values);
    copy_row(as_row(row), 0, raw.data());
    std::ranges::fill(raw.subspan(columns_), 0);
    if (plan_.callable_values > 0) plan_.callable(raw.first(columns_), raw.subspan(columns_));

    const auto factor = [&](Index k) { return factors[k]; };
    auto next = factors.begin();
    for (const Input& input : plan_.inputs) *next++ = input_value(input, raw[input.column]);
    for (Index p = 0; p < plan_.programs(); ++p) *next++ = program_value<double>(plan_.program_table(), p, factor);
    for (Index t = 0; t < plan_.terms(); ++t) terms[t] = scalar::term_value(plan_.table(), t, 1.0, factor);
    for (Index k = 0; k < std::ssize(kernels_); ++k) write_layer(k, factors, scratch.last(kernel_size_), terms);
    return terms;
  }

 private:
  void write_layer(Index k, std::span<const double> factors, std::span<double> scratch, std::span<double> terms) const {
    const Layer& layer = plan_.layers[k];
    const std::span inputs = factors.subspan(layer.first_input, layer.inputs());
    const std::span out = terms.subspan(layer.first_term, layer.terms());
    kernels_[k]->expand(inputs, std::as_writable_bytes(scratch), out);
    // The clamps in the vector functions swallow a NaN.
    const bool finite = std::isfinite(std::inner_product(inputs.begin(), inputs.end(), inputs.begin(), 0.0));
    for (Index j = 0; j < layer.terms(); ++j) {
      out[j] = finite ? scalar::activate(layer.activation, out[j] + layer.offsets[j]) : NAN;
    }
    for (Index j = layer.terms() - 1; j >= 0 && layer.whitening; --j) {
      out[j] = std::inner_product(out.begin(), out.begin() + j + 1, layer.whitening->column(j).begin(), 0.0);
    }
  }

  const BasisPlan& plan_;
  Index columns_;
  std::vector<std::unique_ptr<RowKernel>> kernels_;
  Index kernel_size_ = 0;
};

}  // namespace

std::unique_ptr<RowBasis> row_basis(const BasisPlan& plan, Index columns) {
  return std::make_unique<ScalarRowBasis>(plan, columns);
}

}  // namespace gramian::backend
