// A table's cells, turned into features and targets.
#include <algorithm>
#include <map>

#include "data/csv_columns.hpp"
#include "data/csv_records.hpp"
#include "data/readers.hpp"

namespace gramian::detail {
namespace {

// "1,234" is either a thousand and more, or one and a bit. This watches a file for the evidence.
class DecimalMarks {
 public:
  void see(Index line, std::string_view number) {
    if (point_.line == 0 && number.find('.') != std::string_view::npos) point_ = {line, std::string(number)};
    const std::size_t comma = number.find(',');
    if (comma == std::string_view::npos) return;
    if (comma_.line == 0) comma_ = {line, std::string(number)};
    const std::size_t digits = number.find_first_not_of("+-");
    const bool could_group = number.size() - comma == 4 && comma - digits <= 3 && number[digits] > '0';
    decimal_comma_ = decimal_comma_ || !could_group;
  }

  void require_clear(const TextFile& file, char separator) const {
    if (comma_.line == 0) return;
    if (point_.line != 0) {
      file.fail_at(std::max(comma_.line, point_.line),
                   "{} on line {} has a comma, and {} on line {} a point; use one decimal mark, and no thousands mark",
                   quote(comma_.cell), comma_.line, quote(point_.cell), point_.line);
    }
    if (!decimal_comma_ && separator != ';') {
      file.fail_at(comma_.line, "the comma in {} could mark thousands or decimals; save numbers without it",
                   quote(comma_.cell));
    }
  }

 private:
  struct Sighting {
    Index line = 0;
    std::string cell;
  };
  Sighting point_;
  Sighting comma_;
  bool decimal_comma_ = false;
};

class TableReader {
 public:
  TableReader(const TextFile& file, TableShape shape, TableLayout layout, bool text_target)
      : file_(file), shape_(std::move(shape)), text_target_(text_target) {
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
    marks_.require_clear(file_, shape_.separator);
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
      file_.fail_at(line, "the row has {}, and the table has {}", counted(std::ssize(cells), "cell"), end);
    }
    cells = cells.subspan(shape_.margin);
    for (const Index c : store_.layout.features) store_.owned.push_back(number(line, c, cells[c]));
    if (const Index c = store_.layout.target; c == no_column) {
      return;
    } else if (text_target_) {
      read_label(line, c, cells[c]);
    } else {
      targets_.add_number(number(line, c, cells[c]), cells[c]);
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
                    quote(cell), shape_.numeric[column] ? "" : "; code the column as numbers, or use --drop");
    }
    marks_.see(line, cell);
    return *value;
  }

  void read_label(Index line, Index column, std::string_view cell) {
    if (!targets_.add_label(cell)) return;
    require_present(line, column, cell);
    if (cell.find('\n') != std::string_view::npos) file_.fail_at(line, "the label {} has a line break", quote(cell));
    if (!is_utf8(std::string(cell))) {
      file_.fail_at(line, "the label {} is not UTF-8; save the file as UTF-8", quote(cell));
    }
    if (const auto [other, is_new] = labels_.try_emplace(lower_case(cell), cell); !is_new) {
      store_.warnings.push_back(file_.at(line, "the labels {} and {} differ only in case, and are two classes",
                                         quote(other->second), quote(cell)));
    }
  }

  const TextFile& file_;
  TableShape shape_;
  bool text_target_;
  FeatureStore store_;
  TargetBuilder targets_;
  DecimalMarks marks_;
  std::map<std::string, std::string> labels_;
};

}  // namespace

Data read_table(const TextFile& file, const ReadOptions& options) {
  TableShape shape = find_shape(file);
  TableLayout layout = choose_columns(file, shape, options);
  const bool text_target = !shape.numeric[layout.target];
  return TableReader(file, std::move(shape), std::move(layout), text_target).read();
}

Data read_table(const TextFile& file, const Schema& schema) {
  TableShape shape = find_shape(file);
  TableLayout layout = match_columns(file, shape, schema);
  return TableReader(file, std::move(shape), std::move(layout), schema.text_classes).read();
}

}  // namespace gramian::detail
