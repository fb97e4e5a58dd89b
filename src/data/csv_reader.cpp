// A table's cells, turned into features and targets.
#include <algorithm>
#include <map>
#include <utility>

#include "data/columns.hpp"
#include "data/csv_records.hpp"
#include "data/csv_shape.hpp"
#include "data/levels.hpp"
#include "data/readers.hpp"

namespace gramian::detail {
namespace {

class TableReader {
 public:
  // `schema` is null for training data.
  TableReader(const TextFile& file, TableShape shape, TableLayout layout, const Schema* schema)
      : file_(file),
        shape_(std::move(shape)),
        schema_(schema),
        text_target_(schema != nullptr ? schema->text_classes
                                       : layout.target != no_column && !shape_.numeric[layout.target]) {
    store_.layout = std::move(layout);
    store_.warnings = shape_.warnings;
  }

  Stores read() && {
    const TableLayout& layout = store_.layout;
    const Index columns = std::ssize(layout.features);
    for (Index k = 0; k < columns; ++k) {
      const Index c = layout.features[k];
      store_.names.push_back(shape_.names[c]);
      const auto known =
          schema_ != nullptr ? levels_of(schema_->categories, k, columns) : std::span<const std::string>{};
      std::optional<LevelCoder>& coder = coders_.emplace_back();
      if (schema_ != nullptr ? !known.empty() : !shape_.numeric[c])
        coder.emplace(file_, shape_.names[c], known, store_.warnings);
    }
    for_each_record(file_, shape_.separator, [&](Index line, std::span<const std::string_view> cells) {
      if (line >= shape_.first_line) read_row(line, cells);
      return true;
    });
    marks_.judge(file_, shape_.separator, store_.warnings);

    const Index rows = std::ssize(store_.lines);
    store_.values = {std::move(values_), rows, columns};
    store_.named = shape_.has_header;
    store_.file = file_.name();
    for (Index k = 0; std::optional<LevelCoder> & coder : coders_) {
      if (coder) store_.categories[k] = std::move(*coder).finish();
      ++k;
    }
    TargetStore y = std::move(targets_).finish(layout.target == no_column ? "" : shape_.names[layout.target]);
    if (layout.weights != no_column) y.weights = {std::move(weights_), rows, 1};
    return {std::move(store_), std::move(y)};
  }

 private:
  void read_row(Index line, std::span<const std::string_view> cells) {
    const Index end = shape_.margin + shape_.width();
    while (std::ssize(cells) > end && cells.back().empty()) cells = cells.first(cells.size() - 1);
    if (std::ssize(cells) != end) {
      const bool unnamed = shape_.has_header && line == shape_.first_line && std::ssize(cells) == end + 1;
      file_.fail_at(
          line, "the row has {}, and the table has {}{}", counted(std::ssize(cells), "cell"), end,
          unnamed ? "; if rows start with a label, give that column a name or an empty cell in the header" : "");
    }
    cells = cells.subspan(shape_.margin);
    store_.lines.push_back(line);
    for (auto next = coders_.begin(); const Index c : store_.layout.features) {
      std::optional<LevelCoder>& coder = *next++;
      if (coder) require_present(line, c, cells[c]);
      values_.push_back(coder ? static_cast<double>(coder->code(line, cells[c])) : number(line, c, cells[c]));
    }
    if (const Index c = store_.layout.weights; c != no_column) {
      if (weights_.emplace_back(number(line, c, cells[c])) < 0) {
        file_.fail_at(line, "the weight {} in column {} is negative", cells[c], quote(shape_.names[c]));
      }
    }
    if (const Index c = store_.layout.target; c != no_column) read_target(line, c, cells[c]);
  }

  void read_target(Index line, Index column, std::string_view cell) {
    if (schema_ != nullptr && is_missing(cell)) {
      store_.warnings.push_back(
          file_.at(line, "the target {} has no value, so nothing is scored", quote(shape_.names[column])));
      store_.layout.target = no_column;
      targets_ = {};
    } else if (text_target_) {
      read_label(line, column, cell);
    } else {
      targets_.add_number(number(line, column, cell), cell);
    }
  }

  void require_present(Index line, Index column, std::string_view cell) const {
    if (!is_missing(cell)) return;
    file_.fail_at(line, "column {} {}", quote(shape_.names[column]),
                  cell.empty() ? "is empty" : fmt::format("has no value ({})", cell));
  }

  double number(Index line, Index column, std::string_view cell) {
    const std::optional<double> value = cell_number(cell);
    if (!value) {
      require_present(line, column, cell);
      file_.fail_at(line, "column {} holds {}, which is not a finite number{}", quote(shape_.names[column]),
                    quote(cell), advice(column, cell));
    }
    marks_.see(line, cell);
    return *value;
  }

  [[nodiscard]] std::string_view advice(Index column, std::string_view cell) const {
    if (column == store_.layout.target && schema_ == nullptr) {
      return ", though most of the column is; labels must be all numbers, or mostly words";
    }
    const bool has_digit = cell.find_first_of("0123456789") != std::string_view::npos;
    return has_digit ? "; write it with no unit or thousands mark" : "";
  }

  void read_label(Index line, Index column, std::string_view cell) {
    if (!targets_.add_label(cell)) return;
    require_present(line, column, cell);
    require_plain_text(file_, line, "label", cell);
    if (schema_ != nullptr) {
      if (std::ranges::count(schema_->classes, cell) > 0 || std::exchange(met_unknown_label_, true)) return;
      store_.warnings.push_back(file_.at(line, "the model has no class {}, so such rows count as wrong", quote(cell)));
    } else if (const auto [other, is_new] = labels_.try_emplace(lower_case(cell), cell); !is_new) {
      store_.warnings.push_back(file_.at(line, "the labels {} and {} differ only in case, and are two classes",
                                         quote(other->second), quote(cell)));
    }
  }

  const TextFile& file_;
  TableShape shape_;
  const Schema* schema_;
  bool text_target_;
  FeatureStore store_;
  std::vector<double> values_;
  std::vector<double> weights_;
  // One for each feature that is a category.
  std::vector<std::optional<LevelCoder>> coders_;
  TargetBuilder targets_;
  DecimalMarks marks_;
  std::map<std::string, std::string> labels_;
  bool met_unknown_label_ = false;
};

}  // namespace

Stores read_table(const TextFile& file, const ReadOptions& options, const Schema* schema) {
  ShapeHints hints{options.drop, options.header, schema != nullptr};
  hints.names.insert(hints.names.end(), {options.target, options.weights});
  std::erase_if(hints.names, [](const std::string& name) { return name.empty() || parse<Index>(name); });
  if (schema != nullptr && schema->named) hints.names = schema->features;
  TableShape shape = find_shape(file, hints);

  const FileColumns columns{file.name(), shape.names};
  TableLayout layout = schema == nullptr  ? choose_columns(columns, options, !options.target_file.empty())
                       : shape.has_header ? match_by_name(columns, *schema, shape.warnings)
                                          : match_by_position(columns, *schema);
  if (schema != nullptr && !schema->layout.scores_target) layout.target = no_column;
  return TableReader(file, std::move(shape), std::move(layout), schema).read();
}

}  // namespace gramian::detail
