#include "io/csv/shape.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>

#include "data/levels.hpp"
#include "data/schema.hpp"
#include "io/cells.hpp"
#include "io/csv/records.hpp"
#include "support/unicode.hpp"

namespace gramian::detail {
namespace {

// So many records are enough to outvote a title, a header and a few stray words, and take no time to read.
constexpr Index sample_size = 100;

struct Record {
  Index line;
  // Without the empty ones at the end.
  std::vector<std::string> cells;

  [[nodiscard]] Index size() const { return std::ssize(cells); }
  [[nodiscard]] Index filled() const { return size() - std::ranges::count(cells, ""); }
  [[nodiscard]] Index numbers() const {
    return std::ranges::count_if(cells, [](const std::string& cell) { return cell_number(cell).has_value(); });
  }
};

struct Sample {
  char separator;
  std::vector<Record> records;
  // The commonest size of a record, and how many have it.
  Index width = 0;
  Index votes = 0;

  [[nodiscard]] bool has_numbers() const { return std::ranges::any_of(records, &Record::numbers); }
};

Sample take_sample(const TextFile& file, char separator) {
  Sample sample{separator, {}};
  std::map<Index, Index> sizes;
  for (Records records(file, separator); std::ssize(sample.records) < sample_size && records.next();) {
    const std::span cells = records.filled_cells();
    sample.records.push_back({records.line(), {cells.begin(), cells.end()}});
    ++sizes[std::ssize(cells)];
  }
  for (const auto& [size, votes] : sizes) {
    if (votes >= sample.votes) std::tie(sample.width, sample.votes) = std::pair{size, votes};
  }
  return sample;
}

// The comma comes last, since decimal commas split a record too.
Sample choose_separator(const TextFile& file) {
  std::optional<Sample> words;
  for (const char separator : {'\t', ';', '|'}) {
    try {
      Sample sample = take_sample(file, separator);
      if (sample.width > 1 && (sample.records.size() == 1 || sample.has_numbers())) return sample;
      if (sample.width > 1 && !words) words = std::move(sample);
    } catch (const Error&) {
      continue;  // under the wrong separator, good quotes can look unclosed
    }
  }
  const Sample commas = take_sample(file, ',');
  return words && (commas.width < 2 || !commas.has_numbers()) ? *words : commas;
}

// Whether most cells of each column are numbers. The count starts at the first full record with a number in it, to
// leave out titles and the header.
std::vector<bool> numeric_columns(std::span<const Record> records, Index width) {
  auto first = std::ranges::find_if(records, [&](const Record& r) { return r.size() >= width && r.numbers() > 0; });
  // If numbers start only in the second half of the sample, they are levels among words, and all the records count.
  if (2 * (first - records.begin()) > std::ssize(records) + 8 || first == records.end()) first = records.begin();
  Index widest = 0;
  for (const Record& record : records) widest = std::max(widest, record.size());
  std::vector<Index> lead(widest);
  for (const Record& record : std::span(first, records.end())) {
    for (Index c = 0; c < record.size(); ++c) {
      if (!is_missing(record.cells[c])) lead[c] += cell_number(record.cells[c]) ? 1 : -1;
    }
  }
  std::vector<bool> numeric(widest);
  for (Index c = 0; c < widest; ++c) numeric[c] = lead[c] >= 0;
  return numeric;
}

bool is_data(const Record& record, const std::vector<bool>& numeric) {
  for (Index c = 0; c < record.size(); ++c) {
    if (numeric[c] && !is_missing(record.cells[c]) && !cell_number(record.cells[c])) return false;
  }
  return record.numbers() > 0;
}

// pandas calls the nameless column of an earlier export "Unnamed: 0".
Index leading_empties(const Record& record) {
  const auto nameless = [](const std::string& cell) { return cell.empty() || cell == "Unnamed: 0"; };
  return std::ranges::find_if_not(record.cells, nameless) - record.cells.begin();
}

bool holds_all(const Record& record, const std::vector<std::string>& names) {
  std::set<std::string> cells;
  for (const std::string& cell : record.cells) cells.insert(folded(cell));
  return !names.empty() && std::ranges::all_of(names, [&](const auto& name) { return cells.contains(folded(name)); });
}

// Numbers that rise in even steps, as years, wavelengths and pandas' default names do.
bool counts_up(const Record& record) {
  std::vector<double> numbers;
  for (const std::string& cell : record.cells) {
    if (const auto number = parse<Index>(cell)) numbers.push_back(static_cast<double>(*number));
  }
  if (std::ssize(numbers) != record.numbers() || numbers.size() < 2) return false;
  const double step = numbers[1] - numbers[0];
  const auto uneven = [&](double a, double b) { return b - a != step; };
  return numbers.size() == 2 ? numbers == std::vector{0.0, 1.0}
                             : step > 0 && std::ranges::adjacent_find(numbers, uneven) == numbers.end();
}

// A word in the first row that never comes again, in a column whose other words keep coming.
bool has_lone_label(std::span<const Record> rows) {
  for (Index c = 0; c < rows[0].size(); ++c) {
    if (cell_number(rows[0].cells[c])) continue;
    std::set<std::string> labels;
    for (const Record& row : rows.subspan(1)) labels.insert(c < row.size() ? row.cells[c] : "");
    if (!labels.contains(rows[0].cells[c]) && 2 * labels.size() < rows.size()) return true;
  }
  return false;
}

// Finds the header among a sample's records, or else the first row of data.
class HeaderSearch {
 public:
  HeaderSearch(const TextFile& file, const Sample& sample, const ShapeHints& hints, TableShape& shape)
      : file_(file), hints_(hints), shape_(shape), records_(sample.records), width_(sample.width) {
    const auto data = [&](const Record& record) {
      return all_words() ? record.filled() >= width_ : is_data(record, shape.numeric);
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
    if (all_words()) return header_of_words();
    if (const Record* above = header_above_data()) return above;
    return hints_.header == true ? &records_[first_full_] : header_of_numbers();
  }

 private:
  [[nodiscard]] bool all_words() const {
    return std::none_of(shape_.numeric.begin(), shape_.numeric.begin() + width_, std::identity{});
  }

  // In a table of categories alone, names are words that never come again in their columns.
  [[nodiscard]] const Record* header_of_words() const {
    const std::span rows = records_.subspan(first_full_);
    if (hints_.header == true) return rows.data();
    const auto repeats = [&](const Record& row) {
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
                  spaced ? "a table needs commas, semicolons or tabs, and LIBSVM text needs --format libsvm"
                         : fmt::format("cells were split at {}", quote({&separator, 1})));
  }

  // The first record that names every column in words; a second such, of units say, is then refused as a row.
  // Failing that, the first that fills the width, or else the last, if it is more than a title.
  [[nodiscard]] const Record* header_above_data() const {
    const auto is_full = [&](const Record& record) { return record.filled() >= width_ - margin_; };
    for (const Record& record : records_.first(first_full_)) {
      if (is_full(record) && record.size() == width_ && record.numbers() == 0) return &record;
    }
    const std::span above = records_.first(first_data_);
    const auto full = std::ranges::find_if(above, is_full);
    const Record* last = above.empty() || above.back().filled() < 2 ? nullptr : &above.back();
    const Record* found = full != above.end() ? &*full : last;
    if (found != nullptr && found->numbers() > 0) {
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
      warn(rows[0], "read as the header, though its names are numbers; --no-header reads it as data");
      return rows.data();
    }
    if (counts || (labelled && !hints_.for_model)) warn(rows[0], "read as data; if it is the header, use --header");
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

void read_header(const TextFile& file, const Record& header, TableShape& shape) {
  std::set<std::string> seen;
  for (const std::string& cell : std::span(header.cells).subspan(shape.margin)) {
    // NumPy writes its header as a comment.
    std::string name = with_plain_spaces(shape.names.empty() && cell.starts_with("# ") ? cell.substr(2) : cell);
    if (name.empty()) name = default_name(shape.width());
    require_utf8(fmt::format("{}:{}", file.name(), header.line), "name", name);
    if (!seen.insert(folded(name)).second) file.fail_at(header.line, "two columns are named {}", quote(name));
    shape.names.push_back(std::move(name));
  }
}

}  // namespace

TableShape find_shape(const TextFile& file, const ShapeHints& hints) {
  const Sample sample = choose_separator(file);
  const std::span<const Record> records = sample.records;
  if (records.empty()) fail("{}: there are no rows", file.name());

  TableShape shape;
  shape.separator = sample.separator;
  shape.numeric = numeric_columns(records, sample.width);
  const HeaderSearch search(file, sample, hints, shape);
  const Record* header = search.header();
  shape.has_header = header != nullptr;
  if (header == &records.back()) fail("{}: there are no rows below the header", file.name());
  if (header != nullptr) {
    shape.first_line = header[1].line;
    shape.margin = leading_empties(*header);
    read_header(file, *header, shape);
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
  shape.blank.assign(shape.width(), true);
  for (const Record& row : records) {
    const Index end = row.line < shape.first_line ? 0 : std::min(shape.width(), row.size() - shape.margin);
    for (Index c = 0; c < end; ++c) shape.blank[c] = shape.blank[c] && is_missing(row.cells[shape.margin + c]);
  }
  return shape;
}

void judge_late_columns(const TextFile& file, std::vector<Index> columns, TableShape& shape) {
  // As in the sample, one stray word does not make a category.
  constexpr Index enough = 5;
  std::erase_if(columns, [&](Index c) { return !shape.blank[c]; });
  std::vector<Index> numbers(shape.width());
  std::vector<Index> words(shape.width());
  for (Records records(file, shape.separator); !columns.empty() && records.next();) {
    if (records.line() < shape.first_line || std::ssize(records.cells()) < shape.margin + shape.width()) continue;
    for (const Index c : columns) {
      const std::string_view cell = records.cells()[shape.margin + c];
      if (!is_missing(cell)) ++(cell_number(cell) ? numbers : words)[c];
      shape.numeric[c] = numbers[c] >= words[c];
    }
    std::erase_if(columns, [&](Index c) { return numbers[c] + words[c] >= enough; });
  }
}

}  // namespace gramian::detail
