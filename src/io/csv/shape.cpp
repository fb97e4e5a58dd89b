#include "io/csv/shape.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <span>

#include "data/levels.hpp"
#include "data/schema.hpp"
#include "io/amount.hpp"
#include "io/csv/arff.hpp"
#include "io/csv/sample.hpp"
#include "support/dates.hpp"
#include "support/unicode.hpp"

namespace gramian::detail {
namespace {

// Each of several joined tables is taken to have at least so many rows. It is a judgement.
constexpr Index rows_per_header = 8;

// Whether most cells of each column are numbers. The count starts at the first full record with a number in it, to
// leave out titles and the header.
std::vector<bool> numeric_columns(const TextFile& file, std::span<const Record> records, Index width) {
  auto first = std::ranges::find_if(records, [&](const Record& r) { return r.size() >= width && r.numbers > 0; });
  // If numbers start only in the second half of the sample, they are levels among words, and all the records count.
  if (2 * (first - records.begin()) > std::ssize(records) + 8 || first == records.end()) first = records.begin();
  Index widest = 0;
  for (const Record& record : records) widest = std::max(widest, record.size());
  std::vector<Index> lead(widest);
  for (const Record& record : std::span(first, records.end())) {
    for (Index c = 0; c < record.size(); ++c) {
      if (!file.holes().contains(record.cells[c])) lead[c] += is_number(record.cells[c]) ? 1 : -1;
    }
  }
  std::vector<bool> numeric(widest);
  for (Index c = 0; c < widest; ++c) numeric[c] = lead[c] >= 0;
  return numeric;
}

bool is_data(const TextFile& file, const Record& record, const std::vector<bool>& numeric) {
  for (Index c = 0; c < record.size(); ++c) {
    if (numeric[c] && !file.holes().contains(record.cells[c]) && !is_number(record.cells[c])) return false;
  }
  return record.numbers > 0;
}

// pandas calls the nameless column of an earlier export "Unnamed: 0".
Index leading_empties(const Record& record) {
  const auto nameless = [](const std::string& cell) { return cell.empty() || cell == "Unnamed: 0"; };
  return std::ranges::find_if_not(record.cells, nameless) - record.cells.begin();
}

// Numbers that rise in even steps, as years, wavelengths and pandas' default names do.
bool counts_up(const Record& record) {
  std::vector<double> numbers;
  for (const std::string& cell : record.cells) {
    if (const auto number = parse<Index>(cell)) numbers.push_back(static_cast<double>(*number));
  }
  if (std::ssize(numbers) != record.numbers || numbers.size() < 2) return false;
  const double step = numbers[1] - numbers[0];
  const auto uneven = [&](double a, double b) { return b - a != step; };
  return numbers.size() == 2 ? numbers == std::vector{0.0, 1.0}
                             : step > 0 && std::ranges::adjacent_find(numbers, uneven) == numbers.end();
}

// A word in the first row that never comes again, in a column whose other words keep coming.
bool has_lone_label(std::span<const Record> rows) {
  for (Index c = 0; c < rows[0].size(); ++c) {
    if (is_number(rows[0].cells[c])) continue;
    std::set<std::string> labels;
    for (const Record& row : rows.subspan(1)) labels.insert(c < row.size() ? row.cells[c] : "");
    if (!labels.contains(rows[0].cells[c]) && 2 * labels.size() < rows.size()) return true;
  }
  return false;
}

// Finds the header among a sample's records, or else the first row of data.
class HeaderSearch {
 public:
  HeaderSearch(const TextFile& file, const TableSample& sample, const ShapeHints& hints, TableShape& shape)
      : file_(file), hints_(hints), shape_(shape), records_(sample.records), width_(sample.width) {
    const auto data = [&](const Record& record) {
      return all_words() ? record.filled() >= width_ : is_data(file, record, shape.numeric);
    };
    if (all_words() && (records_.size() < 2 || (width_ < 2 && !hints.for_model))) refuse(sample.separator);
    first_data_ = std::ranges::find_if(records_, data) - records_.begin();
    first_full_ = std::ranges::find_if(records_, [&](const Record& r) { return r.size() >= width_ && data(r); }) -
                  records_.begin();
    if (first_full_ == std::ssize(records_)) first_full_ = first_data_;
    if (first_full_ == std::ssize(records_)) refuse(sample.separator);
    margin_ = width_ - 1;
    for (const Record& row : records_.subspan(first_full_)) margin_ = std::min(margin_, leading_empties(row));
  }

  // The cells that are empty at the start of every row.
  [[nodiscard]] Index margin() const { return margin_; }
  [[nodiscard]] const Record& first_row() const { return records_[hints_.header == false ? 0 : first_data_]; }

  [[nodiscard]] const Record* header() const {
    if (hints_.header == false) return nullptr;
    for (const Record& record : records_.first(first_full_ + 1)) {
      if (holds_all(record, hints_.names) && (hints_.for_model || record.size() >= width_)) return &record;
    }
    if (all_words() && first_full_ > 0 && is_short_header(records_[first_full_ - 1])) return &records_[first_full_ - 1];
    if (all_words()) return header_of_words();
    if (const Record* above = header_above_data()) return above;
    return hints_.header == true ? &records_[first_full_] : header_of_numbers();
  }

  // R's write.table gives the row labels no cell in the header. They are words or whole numbers, and all differ.
  [[nodiscard]] bool is_short_header(const Record& header) const {
    const std::span rows(&header + 1, std::to_address(records_.end()));
    if (header.size() < 2 || header.filled() < header.size() || rows.empty() || width_ != header.size() + 1 ||
        rows[0].all_cells <= header.all_cells)
      return false;
    std::set<std::string> labels;
    return std::ranges::all_of(rows, [&](const Record& row) {
      const std::string& label = row.cells[0];
      return row.cells == header.cells ||
             (!label.empty() && (!is_number(label) || parse<Index>(label)) && labels.insert(label).second);
    });
  }

 private:
  [[nodiscard]] bool all_words() const {
    return std::none_of(shape_.numeric.begin(), shape_.numeric.begin() + width_, std::identity{});
  }

  // In a table of categories alone, names are words that never come again in their columns.
  [[nodiscard]] const Record* header_of_words() const {
    const std::span rows = records_.subspan(first_full_);
    if (hints_.header == true) return rows.data();
    // A header may come again whole where tables were joined, but only seldom.
    const bool is_rare =
        rows_per_header * (std::ranges::count(rows, rows[0].cells, &Record::cells) - 1) <= std::ssize(rows);
    const auto repeats = [&](const Record& row) {
      if (is_rare && row.size() > 1 && row.cells == rows[0].cells) return false;
      return !std::equal(row.cells.begin(), row.cells.begin() + std::min(row.size(), rows[0].size()),
                         rows[0].cells.begin(), std::not_equal_to{});
    };
    return hints_.for_model || std::ranges::any_of(rows.subspan(1), repeats) ? nullptr : rows.data();
  }

  [[noreturn]] void refuse(char separator) const {
    if (records_.size() == 1 && records_[0].size() > 1) fail("{}: there are no rows below the header", file_.name());
    const Record& row = records_[std::min<std::size_t>(1, records_.size() - 1)];
    const bool spaced = row.size() == 1 && row.cells[0].find(' ') != std::string::npos;
    file_.fail_at(row.line, "no row holds numbers; this one starts with {}; {}", quote(row.cells[0]),
                  spaced ? "each row of a table needs as many cells, and LIBSVM text needs `format = Format::libsvm`"
                         : fmt::format("cells were split at {}", quote({&separator, 1})));
  }

  // The first record that names every column in words; a second such, of units say, is then refused as a row.
  // Failing that, the first that fills the width, or else the last, if it is more than a title.
  [[nodiscard]] const Record* header_above_data() const {
    const auto is_full = [&](const Record& record) { return record.filled() >= width_ - margin_; };
    for (const Record& record : records_.first(first_full_)) {
      if (is_full(record) && record.size() == width_ && record.numbers == 0) return &record;
    }
    const std::span above = records_.first(first_data_);
    const auto full = std::ranges::find_if(above, is_full);
    const Record* last = above.empty() || above.back().filled() < 2 ? nullptr : &above.back();
    const Record* found = full != above.end() ? &*full : last;
    if (found != nullptr && found->numbers > 0) {
      warn(*found, "read as the header, since it has words where numbers belong");
    }
    return found;
  }

  // A first row that reads as data is taken for a header only on two signs. One sign earns a warning.
  [[nodiscard]] const Record* header_of_numbers() const {
    const std::span rows = records_.subspan(first_full_);
    if (rows.size() < 2) return nullptr;
    const bool counts = counts_up(rows[0]) && !(counts_up(rows[1]) && counts_up(rows.back()));
    const bool labelled = has_lone_label(rows) || leading_empties(rows[0]) > margin_;
    if (counts && labelled) {
      warn(rows[0], "read as the header, though its names are numbers; `header = false` reads it as data");
      return rows.data();
    }
    if (counts || (labelled && !hints_.for_model))
      warn(rows[0], "read as data; if it is the header, use `header = true`");
    return nullptr;
  }

  void warn(const Record& record, std::string_view text) const {
    shape_.warnings.push_back(file_.at(record.line, "{}", text));
  }

  const TextFile& file_;
  const ShapeHints& hints_;
  TableShape& shape_;
  std::span<const Record> records_;
  Index width_;
  Index first_data_;
  Index first_full_;
  Index margin_;
};

// NumPy writes its header as a comment, "# a,b". The # stays in a name of several words, such as "# of rooms".
std::string first_name(const Record& header, const std::string& cell) {
  const std::string rest = cell.starts_with("# ") ? cell.substr(2) : cell;
  return rest.find(' ') == std::string::npos &&
                 (rest == cell || std::ranges::count(header.cells, folded(rest), folded) == 0)
             ? rest
             : cell;
}

// A model is not stopped by a fault in a name that it does not need.
void read_header(const TextFile& file, const Record& header, const ShapeHints& hints, TableShape& shape) {
  std::set<std::string> needed;
  for (const std::string& name : hints.names) needed.insert(folded(name));
  std::set<std::string> seen;
  for (const std::string& cell : std::span(header.cells).subspan(leading_empties(header))) {
    std::string name = with_plain_spaces(shape.names.empty() ? first_name(header, cell) : cell);
    if (name.empty()) name = default_name(shape.width());
    const bool matters = !hints.for_model || needed.contains(folded(name));
    if (matters) require_utf8(fmt::format("{}:{}", file.name(), header.line), "name", name);
    if (!seen.insert(folded(name)).second && matters)
      file.fail_at(header.line, "two columns are named {}", quote(name));
    shape.names.push_back(std::move(name));
  }
  // A header of numbers could not be told from a row if it came again.
  if (header.numbers < header.size()) shape.header = header.cells;
}

// Finds which columns are blank so far, which hold dates, and the unit of each.
void survey_columns(const TextFile& file, std::span<const Record> records, TableShape& shape) {
  for (Index c = shape.margin; c < shape.margin + shape.width(); ++c) {
    std::vector<std::string_view> cells;
    for (const Record& row : records) {
      if (row.line >= shape.first_line && c < row.size() && !file.holes().contains(row.cells[c]))
        cells.push_back(row.cells[c]);
    }
    shape.blank.push_back(cells.empty());
    const auto is_date = [](std::string_view cell) { return parse_date(cell).has_value(); };
    shape.dates.push_back(2 * std::ranges::count_if(cells, is_date) > std::ssize(cells));
    shape.units.push_back(common_unit(cells));
  }
}

}  // namespace

TableShape find_shape(const TextFile& file, const ShapeHints& hints) {
  if (std::optional arff = arff_shape(file)) return *std::move(arff);
  const TableSample sample = sample_table(file, hints);
  const std::span<const Record> records = sample.records;
  if (records.empty()) fail("{}: there are no rows", file.name());

  TableShape shape;
  shape.dialect = {sample.separator};
  shape.warnings = sample.warnings;
  shape.numeric = numeric_columns(file, records, sample.width);
  const HeaderSearch search(file, sample, hints, shape);
  const Record* header = search.header();
  shape.has_header = header != nullptr;
  if (header == &records.back()) fail("{}: there are no rows below the header", file.name());
  if (header != nullptr) {
    shape.first_line = header[1].line;
    shape.margin = search.is_short_header(*header) ? 1 : leading_empties(*header);
    read_header(file, *header, hints, shape);
    if (shape.margin > search.margin()) {
      shape.warnings.push_back(file.at(header->line, "the first column has no name, and is skipped as row labels"));
    }
  } else {
    shape.first_line = search.first_row().line;
    shape.margin = hints.for_model ? 0 : search.margin();
    for (Index c = shape.margin; c < sample.width; ++c) shape.names.push_back(default_name(c - shape.margin));
  }
  for (const Record& title : records) {
    if (&title == header || title.line >= shape.first_line) break;
    if (!shape.has_header || title.filled() >= shape.width()) {
      shape.warnings.push_back(file.at(title.line, "skipped as a title"));
    }
  }
  shape.numeric.erase(shape.numeric.begin(), shape.numeric.begin() + shape.margin);
  survey_columns(file, records, shape);
  return shape;
}

void judge_late_columns(const TextFile& file, std::vector<Index> columns, TableShape& shape) {
  // As in the sample, one stray word does not make a category.
  constexpr Index enough = 5;
  std::erase_if(columns, [&](Index c) { return !shape.blank[c]; });
  std::vector<Index> numbers(shape.width());
  std::vector<Index> words(shape.width());
  for (Records records(file, shape.dialect); !columns.empty() && records.next();) {
    if (records.line() < shape.first_line || std::ssize(records.cells()) < shape.margin + shape.width()) continue;
    for (const Index c : columns) {
      const std::string_view cell = records.cells()[shape.margin + c];
      if (!file.holes().contains(cell)) ++(is_number(cell) ? numbers : words)[c];
      shape.numeric[c] = numbers[c] >= words[c];
      shape.dates[c] = !shape.numeric[c] && (shape.dates[c] || parse_date(cell));
      if (shape.units[c].empty()) shape.units[c] = common_unit({&cell, 1});
    }
    std::erase_if(columns, [&](Index c) { return numbers[c] + words[c] >= enough; });
  }
}

}  // namespace gramian::detail
