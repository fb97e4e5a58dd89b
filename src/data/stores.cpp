#include "data/stores.hpp"

#include <cmath>
#include <cstdlib>
#include <set>

#include "support/text.hpp"

namespace gramian {
namespace detail {

Numbers::Numbers(std::vector<double> values, Index rows, Index columns) {
  const auto kept = std::make_shared<const std::vector<double>>(std::move(values));
  *this = {MatrixView::by_rows(kept->data(), rows, columns), kept};
}

Numbers::Numbers(SparseMatrix values) {
  const auto kept = std::make_shared<const SparseMatrix>(std::move(values));
  *this = {Matrix(*kept), kept};
}

Numbers Numbers::zeros(Index rows, Index columns, double*& values) {
  const std::shared_ptr<void> kept(std::calloc((rows * columns) + 1, sizeof(double)), std::free);
  if (!kept) throw std::bad_alloc();
  values = static_cast<double*>(kept.get());
  return {MatrixView::by_rows(values, rows, columns), kept};
}

void put_in_order(SparseMatrix& matrix) {
  auto& [columns, starts, indices, values] = matrix;
  if (columns < 0 || starts.empty() || starts.front() != 0 || !std::ranges::is_sorted(starts) ||
      starts.back() != std::ssize(values) || indices.size() != values.size()) {
    fail<OptionError>("a sparse matrix's starts must ascend from 0 to its number of indices, and of values");
  }
  std::vector<std::pair<std::int32_t, double>> row;
  for (Index i = 0; i < matrix.rows(); ++i, row.clear()) {
    for (Index k = starts[i]; k < starts[i + 1]; ++k) row.emplace_back(indices[k], values[k]);
    if (!std::is_sorted(indices.begin() + starts[i], indices.begin() + starts[i + 1]))
      std::ranges::sort(row, {}, [](auto entry) { return entry.first; });
    for (Index k = starts[i]; const auto& [column, value] : row) {
      if (column < 0 || column >= columns) fail("sparse row {} has column {}, of {}", i, column, columns);
      if (k > starts[i] && indices[k - 1] == column) fail("sparse row {} has column {} twice", i, column);
      if (!std::isfinite(value)) fail("x({}, {}) is {}; every number must be finite", i, column, value);
      indices[k] = column;
      values[k++] = value;
    }
  }
}

std::span<const std::string> levels_of(const Categories& categories, Index column, Index columns) {
  if (column < 0 || column >= columns) fail<OptionError>("there is no feature {} among {}", column, columns);
  const auto found = categories.find(column);
  return found == categories.end() ? std::span<const std::string>{} : found->second;
}

std::string FeatureStore::place(Index row) const {
  if (!lines.empty()) return fmt::format("{}:{}: row {}", file, lines[row], first_row + row + 1);
  return fmt::format("{}{}row {} (from 1)", file, file.empty() ? "" : ": ", first_row + row + 1);
}

Features DataAccess::adopt(FeatureStore store) {
  Features x{MatrixView{}};
  x.store_ = std::make_shared<const FeatureStore>(std::move(store));
  return x;
}

Targets DataAccess::adopt(TargetStore store) {
  Targets y;
  y.store_ = std::make_shared<const TargetStore>(std::move(store));
  return y;
}

void TargetBuilder::add_number(double value, std::string_view spelling) {
  values_.push_back(value);
  if (!std::isnan(value) && std::ssize(store_.spellings) < max_classes) store_.spellings.try_emplace(value, spelling);
}

bool TargetBuilder::add_label(std::string_view label) {
  auto found = first_seen_.find(label);
  const bool is_new = found == first_seen_.end();
  if (is_new) found = first_seen_.emplace(label, first_seen_.size()).first;
  values_.push_back(static_cast<double>(found->second));
  return is_new;
}

bool TargetBuilder::know_label(std::string_view label) { return first_seen_.emplace(label, first_seen_.size()).second; }

TargetStore TargetBuilder::finish(std::string name) && {
  store_.name = std::move(name);
  store_.text = !first_seen_.empty();
  if (store_.text) {
    std::vector<double> sorted_place(first_seen_.size());
    for (const auto& [label, seen] : first_seen_) {
      sorted_place[seen] = static_cast<double>(store_.spellings.size());
      store_.spellings.emplace(sorted_place[seen], label);
    }
    for (double& value : values_) value = std::isnan(value) ? value : sorted_place[static_cast<Index>(value)];
  }
  const Index rows = size();
  store_.values = {std::move(values_), rows, 1};
  return std::move(store_);
}

std::string spelling(const TargetStore& y, double value) {
  const auto found = y.spellings.find(value);
  return found != y.spellings.end() ? found->second : fmt::to_string(value);
}

}  // namespace detail

namespace {

using backend::Matrix;
using detail::DataAccess;

std::shared_ptr<const detail::FeatureStore> make_store(const detail::Numbers& values, std::vector<std::string> names) {
  const bool named = !names.empty();
  if (named && std::ssize(names) != values.columns()) {
    fail<OptionError>("{} for {}", counted(std::ssize(names), "name"), counted(values.columns(), "column"));
  }
  for (const std::string& name : names) {
    if (!is_utf8(name)) fail("the column name {} is not UTF-8", quote(name));
  }
  return std::make_shared<const detail::FeatureStore>(detail::FeatureStore{values, std::move(names), named});
}

Targets weighted(detail::TargetStore store, const detail::Numbers& weights) {
  if (weights.columns() != 1) fail<OptionError>("the weights must be one column; got {}", weights.columns());
  if (store.values.rows() > 0 && weights.rows() != store.values.rows()) {
    fail("{} for {}", counted(weights.rows(), "weight"), counted(store.values.rows(), "row"));
  }
  store.weights = weights;
  return DataAccess::adopt(std::move(store));
}

const MatrixView& on_host(const Matrix& values) {
  if (values.on_device) fail<OptionError>("the values are on a device, and the host cannot read them");
  if (values.sparse != nullptr) fail<OptionError>("the values are sparse; sparse() has them");
  return values;
}

}  // namespace

Features::Features(MatrixView values, std::vector<std::string> names)
    : store_(make_store(Matrix(values), std::move(names))) {}

Features::Features(detail::Held values, std::vector<std::string> names)
    : store_(make_store({Matrix(values.view), std::move(values.owner)}, std::move(names))) {}

Features::Features(SparseMatrix values, std::vector<std::string> names) {
  detail::put_in_order(values);
  store_ = make_store(detail::Numbers(std::move(values)), std::move(names));
}

Features::Features(DeviceView values, std::vector<std::string> names)
    : store_(make_store(Matrix(values.layout(), true), std::move(names))) {}

Features Features::with_category(Index column, std::vector<std::string> levels) const {
  detail::levels_of(store_->categories, column, columns());
  std::set<std::string> seen;
  for (const std::string& level : levels) {
    if (!is_utf8(level)) fail("the level {} is not UTF-8", quote(level));
    if (!seen.insert(level).second) fail<OptionError>("the level {} is listed twice", quote(level));
  }
  if (levels.empty()) fail<OptionError>("a category needs a level");
  detail::FeatureStore store = *store_;
  store.categories[column] = std::move(levels);
  return DataAccess::adopt(std::move(store));
}

Index Features::rows() const noexcept { return store_->values.rows(); }
Index Features::columns() const noexcept { return store_->values.columns(); }
MatrixView Features::values() const { return on_host(store_->values); }
Index Features::dropped_rows() const noexcept { return store_->dropped_rows; }
const SparseMatrix* Features::sparse() const noexcept { return store_->values.sparse; }
std::span<const std::string> Features::names() const noexcept { return store_->names; }
std::span<const std::string> Features::warnings() const noexcept { return store_->warnings; }
const CopiedColumns& Features::copied() const noexcept { return store_->copied; }
std::span<const std::string> Features::levels(Index column) const {
  return detail::levels_of(store_->categories, column, columns());
}

Targets::Targets(VectorView values) : Targets(values.as_column()) {}
Targets::Targets(MatrixView values) : Targets(detail::Held(values, nullptr)) {}
Targets::Targets(detail::Held values)
    : store_(std::make_shared<const detail::TargetStore>(
          detail::TargetStore{{Matrix(values.view), std::move(values.owner)}})) {}
Targets::Targets(DeviceView values)
    : Targets(DataAccess::adopt({.values = Matrix(values.layout(), true), .name = {}})) {}

Targets::Targets(const std::vector<int>& labels) : Targets(detail::exact_labels(labels)) {}

Targets::Targets(const std::vector<std::string>& labels) {
  detail::TargetBuilder builder;
  for (const std::string& label : labels) {
    if (builder.add_label(label) && !is_utf8(label)) fail("the label {} is not UTF-8", quote(label));
  }
  *this = DataAccess::adopt(std::move(builder).finish());
}

Targets Targets::with_weights(VectorView weights) const { return weighted(*store_, Matrix(weights.as_column())); }
Targets Targets::with_weights(detail::Held weights) const {
  return weighted(*store_, {Matrix(weights.view), std::move(weights.owner)});
}
Targets Targets::with_weights(DeviceView weights) const { return weighted(*store_, Matrix(weights.layout(), true)); }

Index Targets::size() const noexcept { return store_->values.rows(); }

VectorView Targets::values() const {
  const MatrixView& view = on_host(store_->values);
  if (view.columns() == 0) return {};
  return view.visit([&](const auto* data) { return VectorView(data, view.rows(), view.row_stride()); });
}

}  // namespace gramian
