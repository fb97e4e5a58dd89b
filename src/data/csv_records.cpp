#include "data/csv_records.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <new>
#include <utility>
#include <vector>

namespace gramian::detail {
namespace {

// libcsv, fed a line at a time so that each record's line is known.
class Parser {
 public:
  explicit Parser(char separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&parser_); }

  // Returns whether the line ended a record.
  bool feed(std::string_view line) {
    if (std::exchange(complete_, false)) {
      text_.clear();
      ends_.clear();
    }
    for (const std::string_view part : {line, std::string_view("\n")}) {
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it
      if (csv_parse(&parser_, part.data(), part.size(), on_cell, on_record, this) != part.size()) starved_ = true;
    }
    if (starved_) throw std::bad_alloc();
    return complete_;
  }

  std::span<const std::string_view> cells() {
    cells_.clear();
    std::size_t begin = 0;
    for (const std::size_t end : ends_) {
      cells_.push_back(trim(std::string_view(text_).substr(begin, end - begin)));
      begin = end;
    }
    return cells_;
  }

 private:
  // No exception may pass through the C library.
  static void on_cell(void* data, std::size_t size, void* parser) noexcept {
    auto& self = *static_cast<Parser*>(parser);
    try {
      if (size > 0) self.text_.append(static_cast<const char*>(data), size);
      self.ends_.push_back(self.text_.size());
    } catch (const std::bad_alloc&) {
      self.starved_ = true;
    }
  }
  static void on_record(int /*terminator*/, void* parser) noexcept { static_cast<Parser*>(parser)->complete_ = true; }

  csv_parser parser_{};
  std::string text_;
  std::vector<std::size_t> ends_;
  std::vector<std::string_view> cells_;
  bool complete_ = false;
  bool starved_ = false;
};

}  // namespace

void for_each_record(const TextFile& file, char separator,
                     const std::function<bool(Index, std::span<const std::string_view>)>& use) {
  Parser parser(separator);
  Index start = 0;  // of the record in hand, if there is one
  TextFile::for_each_line(file.contents(), 0, [&](Index number, std::string_view line) {
    if (start == 0 && trim(line).empty()) return true;
    if (start == 0) start = number;
    if (!parser.feed(line)) return true;
    const Index first_line = std::exchange(start, 0);
    // This is how pandas writes a missing value that is alone on its line.
    if (line == R"("")") return use(first_line, std::array<std::string_view, 1>{"NA"});
    const auto cells = parser.cells();
    return std::ranges::all_of(cells, &std::string_view::empty) || use(first_line, cells);
  });
  if (start != 0) file.fail_at(start, "a quote opens here and never closes");
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 7> words{"", "na", "nan", "n/a", "#n/a", "null", "?"};
  return cell.size() <= 4 && std::ranges::find(words, lower_case(cell)) != words.end();
}

std::optional<double> cell_number(std::string_view cell) {
  std::optional<double> number = parse<double>(cell);
  if (!number && std::ranges::count(cell, ',') == 1) {
    std::string with_point(cell);
    std::ranges::replace(with_point, ',', '.');
    number = parse<double>(with_point);
  }
  return number && std::isfinite(*number) ? number : std::nullopt;
}

void require_plain_text(const TextFile& file, Index line, std::string_view noun, std::string_view cell) {
  if (cell.find('\n') != std::string_view::npos) file.fail_at(line, "the {} {} has a line break", noun, quote(cell));
  if (!is_utf8(std::string(cell)))
    file.fail_at(line, "the {} {} is not UTF-8; save the file as UTF-8", noun, quote(cell));
}

void DecimalMarks::judge(const TextFile& file, char separator, std::vector<std::string>& warnings) const {
  if (comma_.line != 0 && point_.line != 0) {
    file.fail_at(std::max(comma_.line, point_.line),
                 "{} on line {} has a comma, and {} on line {} a point; use one decimal mark, and no thousands mark",
                 quote(comma_.cell), comma_.line, quote(point_.cell), point_.line);
  }
  const Mark& mark = comma_.line != 0 ? comma_ : point_;
  if (mark.line == 0 || mark.surely_decimal) return;
  if (separator == ';') {
    warnings.push_back(file.at(mark.line, "the mark in {} is read as decimal, and not as thousands", quote(mark.cell)));
  } else if (&mark == &comma_) {
    file.fail_at(mark.line, "the comma in {} could mark thousands or decimals; save numbers without it",
                 quote(mark.cell));
  }
}

void DecimalMarks::Mark::see(Index at, std::string_view number) {
  const std::size_t place = surely_decimal ? std::string_view::npos : number.find(symbol);
  if (place == std::string_view::npos) return;
  if (line == 0) std::tie(line, cell) = std::pair{at, number};
  const std::size_t digits = number.find_first_not_of("+-");
  surely_decimal = number.size() - place != 4 || place - digits > 3 || number[digits] <= '0';
}

}  // namespace gramian::detail
