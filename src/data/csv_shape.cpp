#include "data/csv_shape.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "data/csv_records.hpp"
#include "data/schema.hpp"

namespace gramian::detail {
namespace {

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
};

Sample take_sample(const TextFile& file, char separator) {
  Sample sample{separator, {}};
  std::map<Index, Index> sizes;
  for_each_record(file, separator, [&](Index line, std::span<const std::string_view> cells) {
    while (cells.back().empty()) cells = cells.first(cells.size() - 1);
    sample.records.push_back({line, {cells.begin(), cells.end()}});
    ++sizes[std::ssize(cells)];
    return std::ssize(sample.records) < sample_size;
  });
  for (const auto& [size, votes] : sizes) {
    if (votes >= sample.votes) std::tie(sample.width, sample.votes) = std::pair{size, votes};
  }
  return sample;
}

// The comma comes last, since decimal commas split a record too.
Sample choose_separator(const TextFile& file) {
  for (const char separator : {'\t', ';', '|'}) {
    try {
      if (Sample sample = take_sample(file, separator); sample.width > 1) return sample;
    } catch (const Error&) {
      continue;  // under the wrong separator, good quotes can look unclosed
    }
  }
  return take_sample(file, ',');
}

// Titles and the header are outvoted: the records before the first full one with a number in it have no say.
std::vector<bool> numeric_columns(std::span<const Record> records, Index width) {
  const auto first =
      std::ranges::find_if(records, [&](const Record& r) { return r.size() >= width && r.numbers() > 0; });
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

// Among the records above the data: the last that names every column in words. Failing that, the first that fills
// the width, or else the last, if it is more than a title.
const Record* find_header(std::span<const Record> above, Index columns) {
  const Record* in_words = nullptr;
  const Record* first_full = nullptr;
  for (const Record& record : above) {
    if (record.filled() < columns) continue;
    if (record.numbers() == 0) in_words = &record;
    if (first_full == nullptr) first_full = &record;
  }
  if (in_words != nullptr) return in_words;
  if (first_full != nullptr) return first_full;
  return !above.empty() && above.back().filled() > 1 ? &above.back() : nullptr;
}

Index leading_empties(const Record& record) {
  return std::ranges::find_if_not(record.cells, &std::string::empty) - record.cells.begin();
}

bool counts_from_zero(const Record& record) {
  const Index margin = leading_empties(record);
  for (Index c = margin; c < record.size(); ++c) {
    if (record.cells[c] != std::to_string(c - margin)) return false;
  }
  return record.size() - margin >= 3;
}

void read_header(const TextFile& file, const Record& header, TableShape& shape) {
  std::set<std::string> seen;
  for (const std::string& cell : std::span(header.cells).subspan(shape.margin)) {
    // NumPy writes its header as a comment.
    std::string name = shape.names.empty() && cell.starts_with("# ") ? cell.substr(2) : cell;
    if (name.empty()) name = default_name(shape.width());
    if (!is_utf8(name)) file.fail_at(header.line, "the name {} is not UTF-8; save the file as UTF-8", quote(name));
    if (!seen.insert(lower_case(name)).second) file.fail_at(header.line, "two columns are named {}", quote(name));
    shape.names.push_back(std::move(name));
  }
  if (header.numbers() > 0) {
    shape.warnings.push_back(file.at(header.line, "read as the header, since it has words where numbers belong"));
  }
}

}  // namespace

TableShape find_shape(const TextFile& file) {
  const Sample sample = choose_separator(file);
  const std::span<const Record> records = sample.records;
  if (records.empty()) fail("{}: there are no rows", file.name());

  TableShape shape;
  shape.separator = sample.separator;
  shape.numeric = numeric_columns(records, sample.width);
  auto data = std::ranges::find_if(records, [&](const Record& record) { return is_data(record, shape.numeric); });
  if (data == records.end()) {
    if (records.size() == 1) fail("{}: there are no rows below the header", file.name());
    const Record& row = records.back();
    file.fail_at(row.line, "no row holds numbers; this one starts with {}, read with {} between the cells",
                 quote(row.cells[0]), quote({&sample.separator, 1}));
  }

  Index empty_margin = sample.width - 1;
  for (const Record& row : std::span(data, records.end())) empty_margin = std::min(empty_margin, leading_empties(row));
  const Record* header = find_header({records.begin(), data}, sample.width - empty_margin);
  shape.has_header = header != nullptr;
  shape.first_line = shape.has_header ? header[1].line : data->line;
  shape.margin = shape.has_header ? leading_empties(*header) : empty_margin;
  if (shape.has_header) {
    read_header(file, *header, shape);
    if (shape.margin > empty_margin) {
      shape.warnings.push_back(file.at(header->line, "the first column has no name, and is skipped as row labels"));
    }
  } else {
    for (Index c = shape.margin; c < sample.width; ++c) shape.names.push_back(default_name(c - shape.margin));
    if (counts_from_zero(*data)) {
      shape.warnings.push_back(file.at(data->line, "read as data; if it is the header, name the columns in words"));
    }
  }
  for (const Record& title : records) {
    if (&title == header || title.line >= shape.first_line) break;
    if (!shape.has_header || title.filled() >= shape.width()) {
      shape.warnings.push_back(file.at(title.line, "skipped as a title"));
    }
  }
  shape.numeric.erase(shape.numeric.begin(), shape.numeric.begin() + shape.margin);
  return shape;
}

}  // namespace gramian::detail
