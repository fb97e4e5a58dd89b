#include "io/csv/records.hpp"

#include <csv.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <new>
#include <string>
#include <utility>

namespace gramian::detail {
namespace {

// Nearly every cell has nothing to trim.
std::string_view trimmed(std::string_view cell) {
  const auto is_ink = [](unsigned char c) { return c > ' ' && c < 0x80; };
  return cell.empty() || (is_ink(cell.front()) && is_ink(cell.back())) ? cell : trim(cell);
}

// Calls use(place) wherever `symbol` is. It looks at eight bytes at once: cells are too short to repay a memchr each.
template <class Use>
void for_each_place(std::string_view text, char symbol, const Use& use) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t ones = 0x0101010101010101;
  constexpr std::uint64_t low_bits = 0x7F * ones;
  std::uint64_t word = 0;
  for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    word ^= ones * static_cast<unsigned char>(symbol);
    // The top bit of each byte that is now 0.
    for (std::uint64_t hits = ~(((word & low_bits) + low_bits) | word | low_bits); hits != 0; hits &= hits - 1)
      use(&text[std::countr_zero(hits) / 8]);
  }
  for (const char& c : text) {
    if (c == symbol) use(&c);
  }
}

}  // namespace

// libcsv, fed a line at a time so that each record's line is known.
class Records::Parser {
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

  void get_cells(std::vector<std::string_view>& cells) const {
    cells.clear();
    std::size_t begin = 0;
    for (const std::size_t end : ends_) {
      cells.push_back(trim(std::string_view(text_).substr(begin, end - begin)));
      begin = end;
    }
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
  bool complete_ = false;
  bool starved_ = false;
};

Records::Records(const TextFile& file, char separator, std::string_view text, Index offset)
    : file_(file), separator_(separator), rest_(text), last_line_(offset) {}

Records::~Records() = default;

bool Records::next() {
  while (!rest_.empty()) {
    const std::string_view text = take_line(rest_);
    line_ = ++last_line_;
    if (!split(text)) parse_quotes(text);
    // This is how pandas writes a missing value that is alone on its line.
    if (text == R"("")") cells_ = {"NA"};
    if (!std::ranges::all_of(cells_, &std::string_view::empty)) return true;
  }
  return false;
}

bool Records::split(std::string_view text) {
  std::size_t count = 0;
  const char* begin = text.data();
  const auto add = [&](const char* end) {
    if (count == cells_.size()) cells_.emplace_back();
    cells_[count++] = trimmed({begin, end});
  };
  for_each_place(text, separator_, [&](const char* place) {
    add(place);
    begin = place + 1;
  });
  add(text.data() + text.size());
  cells_.resize(count);
  if (text.find('"') == std::string_view::npos) return true;
  for (std::string_view& cell : cells_) {
    if (!cell.starts_with('"')) continue;
    if (cell.find('"', 1) != cell.size() - 1) return false;
    cell = trimmed(cell.substr(1, cell.size() - 2));
  }
  return true;
}

void Records::parse_quotes(std::string_view text) {
  if (!parser_) parser_ = std::make_unique<Parser>(separator_);
  for (; !parser_->feed(text); text = take_line(rest_), ++last_line_) {
    if (rest_.empty()) throw OpenQuote(file_.at(line_, "a quote opens here and never closes"));
  }
  parser_->get_cells(cells_);
}

}  // namespace gramian::detail
