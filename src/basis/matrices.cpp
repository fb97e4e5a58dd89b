#include <cmath>
#include <gramian/matrices.hpp>

#include "basis/kernel.hpp"
#include "basis/resolved_basis.hpp"
#include "basis/specification.hpp"
#include "options/formula/outline.hpp"
#include "support/text.hpp"

namespace gramian {

struct detail::FeatureMapBody {
  Schema schema;
  ResolvedBasis basis;

  static const FeatureMapBody& of(const FeatureMap& map) { return *map.body_; }
};

namespace {

using detail::DataAccess;
using detail::FeatureMapBody;
using detail::Runtime;

// A result: the caller's device memory, or else a vector of our own.
class Destination {
 public:
  Destination(std::string_view what, Index rows, Index columns, const DeviceSpan* span)
      : rows_(rows), columns_(columns), span_(span) {
    const double size = static_cast<double>(rows) * static_cast<double>(columns);
    if (span == nullptr) {
      detail::require_memory(sizeof(double) * size, what);
      values_.resize(rows * columns);
    } else if (static_cast<double>(span->size()) != size) {
      fail<OptionError>("{} is {} × {}, and there is room for {}", what, rows, columns,
                        counted(span->size(), "number"));
    }
  }

  [[nodiscard]] bool on_device() const { return span_ != nullptr; }
  backend::Output output() { return {on_device() ? span_->data() : values_.data(), on_device()}; }
  bool is_finite(Runtime& runtime) {
    const backend::Matrix all{MatrixView::by_rows(output().data, rows_, columns_), on_device()};
    return rows_ == 0 || column_statistics(runtime, all, {}, detail::Variance::skip, {}).finite;
  }
  std::vector<double> take() { return std::move(values_); }

 private:
  Index rows_;
  Index columns_;
  const DeviceSpan* span_;
  std::vector<double> values_;
};

enum class Product { design, gram };

std::vector<double> from_design(Product product, Context& context, const FeatureMap& map, const Features& features,
                                const DeviceSpan* span, const Control& control) {
  Runtime& runtime = Runtime::of(context);
  const auto& [schema, basis] = FeatureMapBody::of(map);
  const detail::FeatureStore& x = DataAccess::store(features);
  schema.require_match(x);
  const bool gram = product == Product::gram;
  const Index terms = basis.plan.terms();
  const std::string_view what = gram ? "the Gram matrix" : "the design matrix";
  Destination out(what, gram ? terms : x.values.rows(), terms, span);

  const double operations = static_cast<double>(x.values.rows()) * static_cast<double>(terms * (gram ? 2 * terms : 1));
  backend::Backend& device = runtime.backend_for(operations, x.values.on_device || out.on_device());
  const backend::Watch watch = detail::watch_stage(control, what);
  if (gram) device.passes().gram({basis.plan, x.values}, out.output(), watch);
  if (!gram && x.values.rows() > 0) device.passes().write({basis.plan, x.values}, out.output(), watch);
  if (out.is_finite(runtime)) return out.take();
  require_finite(runtime, x);
  require_finite_terms(device, basis.plan, basis.names, x, {}, watch);
  fail("{} is beyond the range of float64; scale the features", what);
}

std::vector<double> from_kernel(Context& context, const Kernel& kernel, const Features& left, const Features& right,
                                const DeviceSpan* span, const Control& control) {
  Runtime& runtime = Runtime::of(context);
  detail::check_options(KernelRidge{kernel});
  if (detail::is_opaque(kernel)) fail<OptionError>("the kernel matrix takes a kernel that has a formula");
  const backend::Matrix& x = DataAccess::store(left).values;
  const backend::Matrix& z = DataAccess::store(right).values;
  if (x.columns() != z.columns() || x.columns() == 0)
    fail("the kernel matrix: x has {}, and z has {}", counted(x.columns(), "column"), z.columns());
  if (!DataAccess::store(left).categories.empty() || !DataAccess::store(right).categories.empty()) {
    fail("the kernel matrix takes numbers; design_matrix turns categories into them");
  }
  Destination out("the kernel matrix", x.rows(), z.rows(), span);
  if (x.rows() == 0 || z.rows() == 0) return {};

  const backend::Watch watch = detail::watch_stage(control, "the kernel matrix");
  const auto statistics = [&](const Features& rows, detail::Variance variance) {
    const detail::FeatureStore& store = DataAccess::store(rows);
    detail::ColumnStatistics columns = column_statistics(runtime, store.values, {}, variance, {control.stop});
    if (!columns.finite) require_finite(runtime, store);
    return columns;
  };
  statistics(left, detail::Variance::skip);
  const auto resolved = detail::ResolvedKernel::of(kernel, statistics(right, detail::variance_for(kernel)));
  const backend::KernelPlan plan = resolved.plan();
  const double operations = 2 * static_cast<double>(x.rows()) * static_cast<double>(z.rows() * x.columns());
  runtime.backend_for(operations, x.on_device || z.on_device || out.on_device())
      .points(plan, z, first_numbers(z.rows()), backend::Precision::float64, {control.stop})
      ->write(x, resolved.gain, out.output(), watch);
  if (!out.is_finite(runtime)) fail("the kernel matrix is beyond the range of float64; scale the features");
  return out.take();
}

}  // namespace

FeatureMap::FeatureMap(Context& context, const FeatureMapOptions& options, const Features& x) {
  detail::check_options(LeastSquares{options.basis});
  const Targets none;
  const Control control;
  detail::Training training(context, "the basis", x, none, control, detail::Training::Needs::own_rows);
  detail::require_memory(detail::bytes_for_a_term * count_terms(options.basis, training.schema),
                         describe_size(options.basis, training.schema) + ", which");
  const bool intercept = detail::with_formulas_intercept(options).intercept;
  const detail::BasisUse use{.scale = options.scale, .constant = intercept, .independent = intercept};
  detail::ResolvedBasis basis = resolve_basis(options.basis, use, training);
  body_ = std::make_shared<const FeatureMapBody>(FeatureMapBody{std::move(training.schema), std::move(basis)});
}

std::span<const std::string> FeatureMap::terms() const noexcept { return body_->basis.names; }

std::vector<double> design_matrix(Context& context, const FeatureMap& map, const Features& x, const Control& control) {
  return from_design(Product::design, context, map, x, nullptr, control);
}

void design_matrix(Context& context, const FeatureMap& map, const Features& x, DeviceSpan out, const Control& control) {
  from_design(Product::design, context, map, x, &out, control);
}

std::vector<double> gram_matrix(Context& context, const FeatureMap& map, const Features& x, const Control& control) {
  return from_design(Product::gram, context, map, x, nullptr, control);
}

void gram_matrix(Context& context, const FeatureMap& map, const Features& x, DeviceSpan out, const Control& control) {
  from_design(Product::gram, context, map, x, &out, control);
}

std::vector<double> kernel_matrix(Context& context, const Kernel& kernel, const Features& x, const Features& z,
                                  const Control& control) {
  return from_kernel(context, kernel, x, z, nullptr, control);
}

void kernel_matrix(Context& context, const Kernel& kernel, const Features& x, const Features& z, DeviceSpan out,
                   const Control& control) {
  from_kernel(context, kernel, x, z, &out, control);
}

}  // namespace gramian
