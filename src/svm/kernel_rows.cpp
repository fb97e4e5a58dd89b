#include "svm/kernel_rows.hpp"

#include "basis/specification.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

std::optional<ResolvedBasis> resolve_if_any(Training& training, const Basis& basis, Scale scale) {
  const bool plain = parse_parts(basis.parts) == std::vector<Part>{{Family::poly, 1}} && basis.features.empty() &&
                     !basis.callable.function;
  if (plain && scale == Scale::none && training.x.categories.empty()) return std::nullopt;
  const double for_a_term = bytes_for_a_term + (sizeof(double) * static_cast<double>(training.x.values.rows()));
  require_memory(
      for_a_term * count_terms(basis, training.schema),
      fmt::format("{}: {}, and holding them for every row", training.kind, describe_size(basis, training.schema)));
  return resolve_basis(basis, {.scale = scale, .constant = false}, training);
}

}  // namespace

LiftedRows::LiftedRows(backend::Backend& device, const backend::BasisPlan& plan, const backend::Matrix& x,
                       const backend::Watch& watch)
    : storage(device.data().allocate(x.rows() * plan.terms())),
      rows(MatrixView::by_rows(storage->output().data, x.rows(), plan.terms()), storage->output().on_device) {
  device.passes().write({plan, x}, storage->output(), watch);
}

KernelRows::KernelRows(Training& training, const Basis& requested, Scale scale, const Kernel& chosen,
                       ResolvedKernel::Weights weights, double kernel_values)
    : basis(resolve_if_any(training, requested, scale)),
      device(training.device_for(
          2 * kernel_values * static_cast<double>(16 + (basis ? basis->plan.terms() : training.x.values.columns())))),
      x(training.x.values) {
  if (!basis) {
    kernel = ResolvedKernel::of(chosen, training.feature_statistics(variance_for(chosen)), weights);
    return;
  }
  x = lifted_.emplace(device, basis->plan, x, watch_stage(training.control, "basis")).rows;
  const ColumnStatistics columns =
      column_statistics(training.runtime, x, training.weights, variance_for(chosen), training.quiet());
  if (!columns.finite) {
    require_finite_terms(device, basis->plan, basis->names, training.x, training.weights.column, training.quiet());
    fail("{}: the terms are beyond the range of float64; rescale the data", training.kind);
  }
  kernel = ResolvedKernel::of(chosen, columns, weights);
}

}  // namespace gramian::detail
