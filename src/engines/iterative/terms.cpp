#include "engines/iterative/terms.hpp"

#include <algorithm>
#include <numeric>

#include "basis/builder.hpp"
#include "basis/term_map.hpp"
#include "common/first_touch.hpp"
#include "common/parallel.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// With no more columns in use than this, sparse rows are streamed like dense ones. The preconditioner is then the
// Hessian itself, so that each Newton step is a direct solve.
constexpr Index few_used_columns = 128;

// For each input, how many times the plan reads it.
std::vector<Index> count_readers(const backend::BasisPlan& plan) {
  std::vector<Index> readers(plan.factor_count());
  for (const Index factor : plan.factors) ++readers[factor];
  for (const backend::Step& step : plan.steps) {
    if (step.operation == backend::Operation::input) ++readers[step.index];
  }
  for (const backend::Layer& layer : plan.layers) {
    for (Index k = 0; k < layer.inputs(); ++k) ++readers[layer.first_input + k];
  }
  return readers;
}

std::vector<double> apply_to_plane(const TermMap& map, bool has_constant, std::span<const double> plane) {
  std::vector<double> result;
  for (const DoubleDouble& sum : map.apply(widen(plane.subspan(has_constant ? 0 : 1)))) result.push_back(sum.high);
  if (!has_constant) result[0] += plane[0];
  return result;
}

}  // namespace

bool TermSource::stays_sparse(const Training& training, const Basis& basis) {
  return is_plain(basis) && training.x.categories.empty() && training.split.all(training.x.values.sparse != nullptr);
}

TermSource TermSource::sparse(Training& training, Scale scale, bool intercept) {
  TermSource source{.basis = {}, .intercept = intercept};
  if (scale == Scale::none) return source;
  const Basis plain;
  const BasisUse use{.scale = scale, .constant = false};
  const Builder builder(plain, use, training);
  for (Index c = 0; c < builder.width(); ++c) source.scales.push_back(builder.scaled(c).scale);
  return source;
}

std::vector<double> TermSource::to_raw(std::vector<double> plane) const {
  for (std::size_t c = 0; c < scales.size(); ++c) plane[c + 1] *= scales[c];
  return basis ? apply_to_plane(TermMap::to_raw(*basis), basis->constant, plane) : std::move(plane);
}

std::vector<double> TermSource::from_raw(std::vector<double> plane) const {
  for (std::size_t c = 0; c < scales.size(); ++c) plane[c + 1] /= scales[c];
  if (!basis) return plane;
  ResolvedBasis raw = *basis;
  std::vector<backend::Affine> maps;
  maps.reserve(raw.plan.inputs.size());
  for (backend::Input& input : raw.plan.inputs) maps.push_back(std::exchange(input.map, {}));
  for (const backend::Layer& layer : raw.plan.layers) {
    if (layer.whitening) std::fill_n(plane.begin() + layer.first_term + (raw.constant ? 0 : 1), layer.terms(), 0.0);
  }
  return apply_to_plane({raw, maps}, raw.constant, plane);
}

double TermSource::pass_operations(const Training& training) const {
  Index length =
      basis ? basis->plan.terms() : (training.split.sum(training.x.values.row_length()) / training.split.ranks()) + 1;
  for (const backend::Layer& layer : basis ? std::span(basis->plan.layers) : std::span<const backend::Layer>{})
    length += layer.terms() * (layer.inputs() + backend::kernel_function_cost) / 2;
  return 4 * static_cast<double>(training.rows) * static_cast<double>(length);
}

Terms::Terms(const Training& data, backend::Backend& own_device, const TermSource& source,
             std::span<const Index> own_rows)
    : training(data), device(own_device), source_(source), all_rows_(data.split.sum(std::ssize(own_rows))) {
  const Index rows = std::ssize(own_rows);
  if (source.basis) {
    const backend::Matrix& x = training.x.values;
    x_ = rows == x.rows() ? Numbers(x) : copy_rows(training.runtime, x, own_rows);
    plan_terms(*source.basis);
  } else {
    keep_used_columns(own_rows);
    x_ = Numbers(backend::Matrix(kept_));
    if (count() <= few_used_columns) plan_ = backend::identity_plan(count());
  }
  entries_ = plan_ ? all_rows_ * count() : training.split.sum(std::ssize(kept_.values));
  ones_ = {1, first_numbers(rows + 1), std::vector<std::int32_t>(rows), std::vector(rows, 1.0)};
  training.split.together([&] {
    if (rows == 0) return;
    backend::IterativeOperations& operations = device.iteration();
    constant_ = operations.sparse(backend::Matrix(ones_));
    if (plan_) streamed_ = operations.streamed(*plan_, x_, training.quiet());
    if (!plan_) sparse_ = operations.sparse(x_);
  });
}

// The constant becomes a column like the others. Without it, the first column is always kept, so that there is a term.
// A column that every row has, such as a date beside some words, is centred, which fills nothing in.
void Terms::keep_used_columns(std::span<const Index> rows) {
  const backend::Matrix& x = training.x.values;
  const Index constants = has_constant() ? 1 : 0;
  plane_size_ = x.columns() + 1;
  // For each column, the number of rows that have it, and then its term.
  std::vector numbers = large_vector<double>(x.columns());
  kept_.starts.resize(rows.size() + 1);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const backend::Nonzeros row = x.nonzeros(rows[i]);
    for (const std::int32_t column : row.columns) ++numbers[column];
    kept_.starts[i + 1] = kept_.starts[i] + constants + row.size();
  }
  training.split.add_up(numbers);
  std::vector<Index> full_terms;
  places_.reserve(plane_size_);
  places_.resize(constants);
  for (Index c = 0; c < x.columns(); ++c) {
    const auto users = static_cast<Index>(std::exchange(numbers[c], static_cast<double>(count())));
    if (users == all_rows_ && has_constant()) full_terms.push_back(count());
    if (users > 0 || count() == 0) places_.push_back(c + 1);
  }
  kept_.columns = count();
  const int threads = training.runtime.resources().threads;
  kept_.indices = touched_vector<std::int32_t>(threads, kept_.starts.back());
  kept_.values = touched_vector<double>(threads, kept_.starts.back());
  const std::vector<double>& scales = source_.scales;
  const auto copy = [&](Index first, Index length) {
    for (Index i = first; i < first + length; ++i) {
      const backend::Nonzeros row = x.nonzeros(rows[i]);
      if (has_constant()) kept_.values[kept_.starts[i]] = 1;
      for (Index e = 0, to = kept_.starts[i] + constants; e < row.size(); ++e, ++to) {
        kept_.indices[to] = static_cast<std::int32_t>(numbers[row.columns[e]]);
        kept_.values[to] = row.values[e] * (scales.empty() ? 1 : scales[row.columns[e]]);
      }
    }
  };
  parallel_runs(threads, std::ssize(rows), rows_per_task(x.row_length()), copy);
  if (!full_terms.empty()) centre_columns(full_terms);
}

void Terms::centre_columns(std::span<const Index> terms) {
  std::vector<double> sums(count());
  for (std::size_t e = 0; e < kept_.values.size(); ++e) sums[kept_.indices[e]] += kept_.values[e];
  training.split.add_up(sums);
  means_.resize(count());
  for (const Index t : terms) means_[t] = sums[t] / static_cast<double>(all_rows_);
  for (std::size_t e = 0; e < kept_.values.size(); ++e) kept_.values[e] -= means_[kept_.indices[e]];
}

// A term that is just a column is centred, which changes only the intercept and keeps an offset from costing digits.
void Terms::plan_terms(const ResolvedBasis& basis) {
  backend::BasisPlan& plan = plan_.emplace(basis.plan);
  if (has_constant() && !basis.constant) {
    plan.starts.insert(plan.starts.begin(), 0);
    for (backend::Layer& layer : plan.layers) ++layer.first_term;
  }
  places_.resize(plan.terms());
  std::iota(places_.begin(), places_.end(), has_constant() ? 0 : 1);
  plane_size_ = places_.back() + 1;
  if (!has_constant()) return;
  const std::vector readers = count_readers(plan);
  std::vector<double> column_means;
  means_.resize(plan.terms());
  for (Index t = 1; t < plan.terms(); ++t) {
    const std::span factors = plan.factors_of(t);
    if (factors.size() != 1 || factors[0] >= std::ssize(plan.inputs) || readers[factors[0]] > 1) continue;
    backend::Input& input = plan.inputs[factors[0]];
    if (input.levels > 0 || input.column >= x_.columns()) continue;
    if (column_means.empty()) column_means = training.feature_statistics(Variance::skip).mean;
    means_[t] = input_value(input, column_means[input.column]);
    input.map.shift = column_means[input.column];
  }
}

const SparseMatrix& Terms::as_sparse(SparseMatrix& room) const {
  if (!source_.basis || !plan_) return kept_;
  room = {count()};
  const Index slab = 16 * rows_per_task(count());
  std::vector<double> values(std::min(slab, own_rows()) * count());
  for (Index first = 0; first < own_rows(); first += slab) {
    const Index rows = std::min(slab, own_rows() - first);
    device.passes().write({*plan_, x_.slice(first, rows)}, {values.data()}, training.quiet());
    for (Index i = 0; i < rows; ++i) {
      for (std::int32_t t = 0; t < count(); ++t) {
        if (values[(i * count()) + t] == 0) continue;
        room.indices.push_back(t);
        room.values.push_back(values[(i * count()) + t]);
      }
      room.starts.push_back(std::ssize(room.values));
    }
  }
  return room;
}

std::vector<std::vector<double>> Terms::to_planes(std::span<const double> w, Index outputs) const {
  std::vector<std::vector<double>> planes(outputs);
  for (Index k = 0; k < outputs; ++k) {
    planes[k] = large_vector<double>(plane_size_);
    for (Index t = 0; t < count(); ++t) planes[k][places_[t]] = w[(t * outputs) + k];
    for (Index t = 0; t < std::ssize(means_); ++t) planes[k][0] -= means_[t] * w[(t * outputs) + k];
  }
  return planes;
}

std::vector<double> Terms::from_planes(std::span<const std::vector<double>> planes) const {
  const Index outputs = std::ssize(planes);
  std::vector<double> w(count() * outputs);
  for (Index k = 0; k < outputs; ++k) {
    for (Index t = 0; t < count(); ++t) w[(t * outputs) + k] = planes[k][places_[t]];
    for (Index t = 0; t < std::ssize(means_); ++t) w[k] += means_[t] * w[(t * outputs) + k];
  }
  return w;
}

void Terms::refuse_overflow() const {
  if (const std::optional<ResolvedBasis>& basis = source_.basis) {
    training.split.together([&] {
      require_finite(training.runtime, training.x, training.weights.column);
      require_finite_terms(device, basis->plan, basis->names, training.x, training.weights.column, training.quiet());
    });
  }
  fail("{}: the products of the terms are beyond the range of float64; use `scale`, or rescale the data",
       training.kind);
}

}  // namespace gramian::detail
