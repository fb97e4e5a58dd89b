#include "data/stores.hpp"

#include "support/text.hpp"

namespace gramian {
namespace detail {

Features DataAccess::adopt(FeatureStore store, Index rows, Index columns) {
  store.view = MatrixView::by_rows(store.owned.data(), rows, columns);
  Features x{MatrixView{}};
  x.store_ = std::make_shared<const FeatureStore>(std::move(store));
  return x;
}

Targets DataAccess::adopt(TargetStore store) {
  store.view = store.owned;
  Targets y;
  y.store_ = std::make_shared<const TargetStore>(std::move(store));
  return y;
}

void TargetBuilder::add_number(double value, std::string_view spelling) {
  store_.owned.push_back(value);
  if (std::ssize(store_.spellings) < max_classes) store_.spellings.try_emplace(value, spelling);
}

bool TargetBuilder::add_label(std::string_view label) {
  auto found = first_seen_.find(label);
  const bool is_new = found == first_seen_.end();
  if (is_new) found = first_seen_.emplace(label, first_seen_.size()).first;
  store_.owned.push_back(static_cast<double>(found->second));
  return is_new;
}

Targets TargetBuilder::finish(std::string name) && {
  store_.name = std::move(name);
  store_.text = !first_seen_.empty();
  if (store_.text) {
    std::vector<double> sorted_place(first_seen_.size());
    for (const auto& [label, seen] : first_seen_) {
      sorted_place[seen] = static_cast<double>(store_.spellings.size());
      store_.spellings.emplace(sorted_place[seen], label);
    }
    for (double& value : store_.owned) value = sorted_place[static_cast<Index>(value)];
  }
  return DataAccess::adopt(std::move(store_));
}

std::string spelling(const TargetStore& y, double value) {
  const auto found = y.spellings.find(value);
  return found != y.spellings.end() ? found->second : fmt::to_string(value);
}

}  // namespace detail

Features::Features(MatrixView values, std::vector<std::string> names) {
  const bool named = !names.empty();
  if (named && std::ssize(names) != values.columns()) {
    fail<OptionError>("{} for {}", counted(std::ssize(names), "name"), counted(values.columns(), "column"));
  }
  for (const std::string& name : names) {
    if (!is_utf8(name)) fail("the column name {} is not UTF-8", quote(name));
  }
  store_ = std::make_shared<const detail::FeatureStore>(detail::FeatureStore{values, std::move(names), named});
}

Index Features::rows() const noexcept { return store_->view.rows(); }
Index Features::columns() const noexcept { return store_->view.columns(); }
MatrixView Features::values() const { return store_->view; }
std::span<const std::string> Features::names() const noexcept { return store_->names; }
std::span<const std::string> Features::warnings() const noexcept { return store_->warnings; }

Targets::Targets(VectorView values)
    : store_(std::make_shared<const detail::TargetStore>(detail::TargetStore{values})) {}

Targets::Targets(const std::vector<int>& labels)
    : Targets(detail::DataAccess::adopt({.view = {}, .owned = std::vector<double>(labels.begin(), labels.end())})) {}

Targets::Targets(const std::vector<std::string>& labels) {
  detail::TargetBuilder builder;
  for (const std::string& label : labels) {
    if (builder.add_label(label) && !is_utf8(label)) fail("the label {} is not UTF-8", quote(label));
  }
  *this = std::move(builder).finish();
}

Index Targets::size() const noexcept { return store_->view.size(); }
VectorView Targets::values() const { return store_->view; }

}  // namespace gramian
