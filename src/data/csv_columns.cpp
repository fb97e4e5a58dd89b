#include "data/csv_columns.hpp"

#include <algorithm>
#include <unordered_map>

#include "common/rows.hpp"

namespace gramian::detail {
namespace {

class ColumnFinder {
 public:
  ColumnFinder(const TextFile& file, const TableShape& shape) : file_(file), shape_(shape) {
    for (Index c = 0; c < shape.width(); ++c) positions_.emplace(lower_case(shape.names[c]), c);
  }

  [[nodiscard]] Index by_name(std::string_view name) const {
    const auto found = positions_.find(lower_case(trim(name)));
    return found == positions_.end() ? no_column : found->second;
  }

  [[nodiscard]] Index by_name_or_position(std::string_view wanted) const {
    if (const Index named = by_name(wanted); named != no_column) return named;
    const std::optional<Index> position = parse<Index>(wanted);
    if (!position || *position < 1 || *position > shape_.width()) refuse(wanted);
    return *position - 1;
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    constexpr Index most = 8;
    std::string listed;
    for (Index c = 0; c < std::min(shape_.width(), most); ++c) listed += (c > 0 ? ", " : "") + quote(shape_.names[c]);
    fail("{}: there is no column {}; it has {}{}", file_.name(), quote(wanted), listed,
         shape_.width() > most ? fmt::format(" and {} more", shape_.width() - most) : "");
  }

 private:
  const TextFile& file_;
  const TableShape& shape_;
  std::unordered_map<std::string, Index> positions_;
};

// The training table's columns, the same without the target, or the features alone.
TableLayout match_by_position(const TextFile& file, const TableShape& shape, const TableLayout& trained) {
  const Index width = shape.width();
  const Index features = std::ssize(trained.features);
  if (width == trained.width) return trained;
  if (width == features) return {width, first_numbers(width), no_column};
  if (width != trained.width - 1) {
    fail("{}: the table has {}; the model needs {}, or {} as in training", file.name(), counted(width, "column"),
         counted(features, "feature"), trained.width);
  }
  TableLayout layout{width, trained.features, no_column};
  for (Index& position : layout.features) position -= position > trained.target ? 1 : 0;
  return layout;
}

}  // namespace

TableLayout choose_columns(const TextFile& file, const TableShape& shape, const ReadOptions& options) {
  const ColumnFinder finder(file, shape);
  std::vector<bool> dropped(shape.width());
  for (const std::string& column : options.drop) dropped[finder.by_name_or_position(column)] = true;

  TableLayout layout{shape.width(), {}, no_column};
  for (Index c = 0; c < shape.width(); ++c) {
    if (!dropped[c]) layout.features.push_back(c);
  }
  if (!layout.features.empty()) {
    layout.target = options.target.empty() ? layout.features.back() : finder.by_name_or_position(options.target);
    std::erase(layout.features, layout.target);
  }
  if (layout.features.empty()) fail("{}: no column is left to be a feature, beside the target", file.name());
  return layout;
}

TableLayout match_columns(const TextFile& file, TableShape& shape, const Schema& schema) {
  if (!shape.has_header) return match_by_position(file, shape, schema.layout);
  const ColumnFinder finder(file, shape);
  TableLayout layout{shape.width(), {}, finder.by_name(schema.target)};
  for (const std::string& name : schema.features) layout.features.push_back(finder.by_name(name));

  if (!schema.named && std::ranges::count(layout.features, no_column) == std::ssize(layout.features)) {
    layout = match_by_position(file, shape, schema.layout);
    shape.warnings.push_back(fmt::format("{}: the model's columns have no names, so they go by position: {} is {}",
                                         file.name(), schema.features[0], quote(shape.names[layout.features[0]])));
    return layout;
  }
  if (const auto absent = std::ranges::find(layout.features, no_column); absent != layout.features.end()) {
    finder.refuse(schema.features[absent - layout.features.begin()]);
  }
  // A model that knows no name for its target finds it where it was in training.
  if (layout.target == no_column && (!schema.named || schema.target.empty()) && layout.width == schema.layout.width &&
      layout.features == schema.layout.features) {
    layout.target = schema.layout.target;
  }
  return layout;
}

}  // namespace gramian::detail
