#include "io/csv/records.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "support/libsvm_text.hpp"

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

Records::Records(const TextFile& file, Dialect dialect, std::string_view text, Index offset)
    : file_(file), dialect_(dialect), rest_(text), last_line_(offset) {}

bool Records::next() {
  while (!rest_.empty()) {
    const std::string_view text = take_line(rest_);
    line_ = ++last_line_;
    if (dialect_.separator == ' ') {
      split_at_blanks(text);
    } else {
      split(text);
      if (text.find(dialect_.quote) != std::string_view::npos) unquote(text);
    }
    // This is how pandas writes a missing value that is alone on its line.
    if (text == R"("")") return true;
    if (!std::ranges::all_of(cells_, &std::string_view::empty)) return true;
  }
  return false;
}

bool Records::is_comment() const {
  const std::string_view first = cells_[0];
  if (!first.starts_with('#') && !first.starts_with('%')) return false;
  return first.size() == 1 || first[1] == ' ' || first[1] == first[0] || dialect_.separator == ' ';
}

void Records::split_at_blanks(std::string_view line) {
  cells_.clear();
  copies_.clear();
  // A comment's quotes need not pair up.
  const bool has_quotes = !line.starts_with('#') || std::ranges::count(line, dialect_.quote) % 2 == 0;
  while (true) {
    line = {std::ranges::find_if_not(line, is_blank), line.end()};
    if (line.empty()) break;
    if (!has_quotes && line[0] == dialect_.quote) line.remove_prefix(1);
    cells_.push_back(take_cell(line));
  }
}

// Cuts the line at every separator, which is all that a line without quotes needs.
void Records::split(std::string_view line) {
  std::size_t count = 0;
  const char* begin = line.data();
  const auto add = [&](const char* end) {
    if (count == cells_.size()) cells_.emplace_back();
    cells_[count++] = trimmed({begin, end});
  };
  for_each_place(line, dialect_.separator, [&](const char* place) {
    add(place);
    begin = place + 1;
  });
  add(line.data() + line.size());
  cells_.resize(count);
}

// Most quotes only wrap a cell. From the first cell in which they do more, the rest of the record is cut afresh.
void Records::unquote(std::string_view line) {
  auto cell = cells_.begin();
  for (; cell != cells_.end(); ++cell) {
    if (!cell->starts_with(dialect_.quote)) continue;
    if (cell->find(dialect_.quote, 1) != cell->size() - 1) break;
    *cell = trimmed(cell->substr(1, cell->size() - 2));
  }
  if (cell == cells_.end()) return;
  line.remove_prefix(cell->data() - line.data());
  cells_.erase(cell, cells_.end());
  copies_.clear();
  for (cells_.push_back(take_cell(line)); !line.empty(); cells_.push_back(take_cell(line))) line.remove_prefix(1);
}

std::string_view Records::take_cell(std::string_view& line) {
  const auto up_to_separator = [&] {
    return dialect_.separator == ' ' ? std::string_view(line.begin(), std::ranges::find_if(line, is_blank))
                                     : line.substr(0, line.find(dialect_.separator));
  };
  const std::string_view plain = trimmed(up_to_separator());
  if (!plain.starts_with(dialect_.quote)) {
    line.remove_prefix(up_to_separator().size());
    return plain;
  }
  line.remove_prefix(plain.data() + 1 - line.data());
  std::string& cell = copies_.emplace_back();
  while (true) {
    const std::size_t quote = line.find(dialect_.quote);
    cell += line.substr(0, quote);
    if (quote == std::string_view::npos) {
      if (rest_.empty()) throw OpenQuote(file_.at(line_, "a quote opens here and never closes"));
      cell += '\n';
      line = take_line(rest_);
      ++last_line_;
      continue;
    }
    line.remove_prefix(quote + 1);
    if (!line.starts_with(dialect_.quote) && trimmed(up_to_separator()).empty()) break;
    cell += dialect_.quote;
    if (line.starts_with(dialect_.quote)) line.remove_prefix(1);
  }
  line.remove_prefix(up_to_separator().size());
  return trimmed(cell);
}

TextFile::Part records_starting_in(const TextFile& file, Dialect dialect, TextFile::Part part, Index first,
                                   Index bytes) {
  Records records(file, dialect, part.text, part.offset);
  const auto next_start = [&](Index place) {
    while (std::ssize(part.text) - std::ssize(records.rest()) < place && records.next()) {
    }
    return TextFile::Part{records.rest(), records.last_line()};
  };
  TextFile::Part found = next_start(first);
  found.text.remove_suffix(next_start(first + bytes).text.size());
  return found;
}

}  // namespace gramian::detail
