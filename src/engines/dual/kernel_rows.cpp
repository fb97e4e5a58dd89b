#include "engines/dual/kernel_rows.hpp"

#include <cmath>

#include "basis/specification.hpp"
#include "ranks/split_points.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

std::optional<ResolvedBasis> resolve_if_any(Training& training, const Basis& basis, Scale scale, const Kernel& kernel,
                                            bool streams) {
  if (is_plain(basis) && scale == Scale::none && training.x.categories.empty()) return std::nullopt;
  if (std::holds_alternative<Precomputed>(kernel)) {
    fail("{}: a precomputed kernel takes numbers, and no basis, feature or scaling", training.kind);
  }
  const double for_a_term =
      bytes_for_a_term + (streams ? 0 : sizeof(double) * static_cast<double>(training.x.values.rows()));
  require_memory(
      for_a_term * count_terms(basis, training.schema),
      fmt::format("{}: {}, and holding them for every row", training.kind, describe_size(basis, training.schema)));
  return resolve_basis(basis, {.scale = scale, .constant = false}, training);
}

// LIBSVM's files give each row's column as its feature 0.
std::vector<Index> find_columns(const Training& training, const backend::Matrix& k) {
  if (training.x.layout.indexed && training.schema.features[0] == "x0") {
    std::vector<Index> columns(k.rows());
    for (Index row = 0; row < k.rows(); ++row) {
      const double serial = element(k, row, 0);
      if (serial < 1 || serial >= static_cast<double>(k.columns()) || serial != std::floor(serial)) {
        fail("{}: its serial number, 0:{}, is not from 1 to {}", training.place(row), serial, k.columns() - 1);
      }
      columns[row] = static_cast<Index>(serial);
    }
    return columns;
  }
  if (k.rows() == k.columns()) return first_numbers(k.rows());
  fail("{}: a precomputed kernel has a column for each row; there are {} and {}", training.kind,
       counted(k.rows(), "row"), counted(k.columns(), "column"));
}

}  // namespace

LiftedRows::LiftedRows(backend::Backend& device, const backend::BasisPlan& plan, const backend::Matrix& x,
                       const backend::Watch& watch)
    : storage(device.data().allocate(x.rows() * plan.terms())),
      rows(MatrixView::by_rows(storage->output().data, x.rows(), plan.terms()), storage->output().on_device) {
  if (x.rows() > 0) device.passes().write({plan, x}, storage->output(), watch);
}

KernelRows::KernelRows(Training& training, const Basis& requested, Scale scale, const Kernel& chosen, Use use)
    : basis(resolve_if_any(training, requested, scale, chosen, use.streams)),
      device(training.device_for(
          use.operations * static_cast<double>(16 + (basis ? basis->plan.terms() : training.x.values.row_length())))),
      x(training.x.values),
      split(training.split),
      streams(use.streams),
      runtime_(training.runtime) {
  if (streams) use.weights = ResolvedKernel::Weights::any;
  if (!basis) {
    kernel = ResolvedKernel::of(chosen, training.feature_statistics(variance_for(chosen)), use.weights);
  } else if (streams) {
    kernel = {.gain = std::get<Linear>(chosen).scale, .centre = std::vector(basis->plan.terms(), 0.0)};
  } else {
    lift(training, chosen, use);
  }
  plan = kernel.plan();
  if (is_opaque(chosen)) {
    replicate();
    read_entries(training, chosen);
  } else if (!streams) {
    norms = point_norms(training.runtime.holder(x.on_device), plan, x, training.quiet());
    const std::vector weights = training.host_weights();
    for (Index row = 0; row < x.rows(); ++row) norms[row] = weights[row] > 0 ? norms[row] : 0;
    norms = split.group.join(std::move(norms));
  }
  // These follow the length of the rows, which differs between the ranks' shares.
  rounding = {plan, x};
  row_bytes = (x.row_length() + 1) * (bytes_of<double> + (x.sparse != nullptr ? bytes_of<std::int32_t> : 0));
  split.group.broadcast(split.fullest(), rounding, row_bytes);
}

std::unique_ptr<backend::DualPoints> KernelRows::points(std::span<const Index> rows, backend::Precision precision,
                                                        const backend::Watch& watch, Index memory) const {
  if (split.group.is_alone()) return device.points(plan, x, rows, precision, watch, memory);
  return std::make_unique<SplitPoints>(*this, rows, precision, watch, memory);
}

void KernelRows::replicate() {
  if (split.group.is_alone()) return;
  x = replica_ = gather(first_numbers(split.total()));
  lifted_.reset();
  dealers = std::exchange(split, RowSplit({}, x.rows())).group;
}

Index KernelRows::room_for_rows() const { return std::min(device.memory(), runtime_.holder(false).memory()) / 4; }

Index KernelRows::memory() const { return device.memory() - (lifted_ ? x.rows() * x.columns() * bytes_of<double> : 0); }

// On the CPU, pairs of classes lose little by taking turns, and thin points by a smaller cache. So unless the caller
// names a size, they take what keeps the threads busy, or what holds a third of one problem's kernel matrix.
Index KernelRows::memory_for(Index largest) const {
  const Resources& given = runtime_.resources();
  const bool loses_little = 2 * largest <= split.total() || plan.keeps_thin(x);
  if (device.name() != "cpu" || given.memory > 0 || !loses_little) return memory();
  const Index for_one = largest * (backend::bytes_for_a_variable + (largest / 3 * bytes_of<float>));
  return std::min(memory(), std::max((Index{128} << 20) * given.threads, for_one));
}

void KernelRows::lift(Training& training, const Kernel& chosen, Use use) {
  if (!basis) return;
  const Index bytes = x.rows() * basis->plan.terms() * bytes_of<double>;
  if (bytes > device.memory()) {
    fail("{}: the {} of every row take {} bytes ({}), and {} may use {}; raise --memory, or use the linear kernel",
         training.kind, counted(basis->plan.terms(), "term"), bytes, in_bytes(static_cast<double>(bytes)),
         device.name(), in_bytes(static_cast<double>(device.memory())));
  }
  x = lifted_.emplace(device, basis->plan, x, watch_stage(training.control, "basis")).rows;
  const ColumnStatistics found =
      column_statistics(training.runtime, x, training.weights, variance_for(chosen), training.quiet(), training.group);
  if (!found.finite) {
    training.group.together([&] {
      require_finite_terms(device, basis->plan, basis->names, training.x, training.weights.column, training.quiet());
    });
    fail("{}: the terms are beyond the range of float64; rescale the data", training.kind);
  }
  kernel = ResolvedKernel::of(chosen, found, use.weights);
}

void KernelRows::read_entries(Training& training, const Kernel& chosen) {
  const auto* custom = std::get_if<CustomKernel>(&chosen);
  const bool in_place = !x.on_device && (custom == nullptr || (!holds_floats(x) && x.column_stride() == 1));
  on_host_ = in_place ? Numbers(x) : Numbers(host_copy(training.runtime, x), x.rows(), x.columns());
  std::function<double(Index, Index)> entry;
  if (custom != nullptr) {
    kernel.callable = custom->function;
    entry = [this](Index i, Index j) { return kernel.call(row_span(on_host_, i), row_span(on_host_, j)); };
  } else {
    columns = find_columns(training, on_host_);
    entry = [this](Index i, Index j) { return element(on_host_, i, columns[j]); };
  }
  norms = training.all_weights();
  for (Index row = 0, last = -1; row < x.rows(); ++row) {
    if (norms[row] == 0) continue;
    norms[row] = std::abs(entry(row, row));
    if (last >= 0 && std::abs(entry(row, last) - entry(last, row)) >
                         1e-3 * (norms[row] + norms[last] + std::abs(entry(row, last)))) {
      fail("{}: the kernel must be symmetric, and rows {} and {} give {} one way and {} the other", training.kind,
           last + 1, row + 1, entry(last, row), entry(row, last));
    }
    last = row;
  }
  plan = {.function = {}, .shift = {}, .entry = std::make_shared<const decltype(entry)>(std::move(entry))};
}

}  // namespace gramian::detail
