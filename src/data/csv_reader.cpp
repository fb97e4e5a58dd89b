// A table's cells, turned into features and targets.
#include <algorithm>
#include <map>
#include <utility>

#include "data/csv_columns.hpp"
#include "data/csv_records.hpp"
#include "data/readers.hpp"

namespace gramian::detail {
namespace {

// "1,234" is either a thousand and more, or one and a bit. This watches a file for the evidence.
class DecimalMarks {
 public:
  void see(Index line, std::string_view number) {
    point_.see(line, number);
    comma_.see(line, number);
  }

  // Throws, or adds a warning, where the file leaves doubt.
  void judge(const TextFile& file, char separator, std::vector<std::string>& warnings) const {
    if (comma_.line != 0 && point_.line != 0) {
      file.fail_at(std::max(comma_.line, point_.line),
                   "{} on line {} has a comma, and {} on line {} a point; use one decimal mark, and no thousands mark",
                   quote(comma_.cell), comma_.line, quote(point_.cell), point_.line);
    }
    const Mark& mark = comma_.line != 0 ? comma_ : point_;
    if (mark.line == 0 || mark.surely_decimal) return;
    if (separator == ';') {
      warnings.push_back(
          file.at(mark.line, "the mark in {} is read as decimal, and not as thousands", quote(mark.cell)));
    } else if (&mark == &comma_) {
      file.fail_at(mark.line, "the comma in {} could mark thousands or decimals; save numbers without it",
                   quote(mark.cell));
    }
  }

 private:
  struct Mark {
    char symbol;
    // Where it was first seen.
    Index line = 0;
    std::string cell = {};
    bool surely_decimal = false;

    void see(Index at, std::string_view number) {
      const std::size_t place = surely_decimal ? std::string_view::npos : number.find(symbol);
      if (place == std::string_view::npos) return;
      if (line == 0) std::tie(line, cell) = std::pair{at, number};
      const std::size_t digits = number.find_first_not_of("+-");
      surely_decimal = number.size() - place != 4 || place - digits > 3 || number[digits] <= '0';
    }
  };
  Mark point_{'.'};
  Mark comma_{','};
};

class TableReader {
 public:
  // `schema` is null for training data.
  TableReader(const TextFile& file, TableShape shape, TableLayout layout, const Schema* schema)
      : file_(file),
        shape_(std::move(shape)),
        schema_(schema),
        text_target_(schema != nullptr ? schema->text_classes : !shape_.numeric[layout.target]) {
    store_.layout = std::move(layout);
    store_.warnings = shape_.warnings;
  }

  Data read() && {
    Index rows = 0;
    for_each_record(file_, shape_.separator, [&](Index line, std::span<const std::string_view> cells) {
      if (line >= shape_.first_line) {
        read_row(line, cells);
        ++rows;
      }
      return true;
    });
    marks_.judge(file_, shape_.separator, store_.warnings);
    for (const Index c : store_.layout.features) store_.names.push_back(shape_.names[c]);
    store_.named = shape_.has_header;
    const Index target = store_.layout.target;
    const Index columns = std::ssize(store_.names);
    if (target == no_column) store_.layout = {};
    return {DataAccess::adopt(std::move(store_), rows, columns),
            std::move(targets_).finish(target == no_column ? "" : shape_.names[target])};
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
    for (const Index c : store_.layout.features) store_.owned.push_back(number(line, c, cells[c]));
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
    if (column == store_.layout.target && schema_ == nullptr)
      return ", though most of the column is; labels must be all numbers, or mostly words";
    if (cell.find_first_of("0123456789") != std::string_view::npos)
      return shape_.numeric[column] || schema_ != nullptr ? "; write it with no unit or thousands mark"
                                                          : "; write it with no unit or thousands mark, or use --drop";
    return shape_.numeric[column] || schema_ != nullptr ? "" : "; code the column as numbers, or use --drop";
  }

  void read_label(Index line, Index column, std::string_view cell) {
    if (!targets_.add_label(cell)) return;
    require_present(line, column, cell);
    if (cell.find('\n') != std::string_view::npos) file_.fail_at(line, "the label {} has a line break", quote(cell));
    if (!is_utf8(std::string(cell))) {
      file_.fail_at(line, "the label {} is not UTF-8; save the file as UTF-8", quote(cell));
    }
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
  TargetBuilder targets_;
  DecimalMarks marks_;
  std::map<std::string, std::string> labels_;
  bool met_unknown_label_ = false;
};

}  // namespace

Data read_table(const TextFile& file, const ReadOptions& options) {
  ShapeHints hints{options.drop, options.header};
  hints.names.push_back(options.target);
  std::erase_if(hints.names, [](const std::string& name) { return name.empty() || parse<Index>(name); });
  TableShape shape = find_shape(file, hints);
  TableLayout layout = choose_columns(file, shape, options);
  return TableReader(file, std::move(shape), std::move(layout), nullptr).read();
}

Data read_table(const TextFile& file, const Schema& schema) {
  TableShape shape =
      find_shape(file, {.names = schema.named ? schema.features : std::vector<std::string>{}, .for_model = true});
  TableLayout layout = match_columns(file, shape, schema);
  return TableReader(file, std::move(shape), std::move(layout), &schema).read();
}

}  // namespace gramian::detail
