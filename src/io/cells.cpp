#include "io/cells.hpp"

#include <algorithm>
#include <array>
#include <clocale>
#include <cwctype>
#include <locale>
#include <utility>

namespace gramian::detail {
namespace {

// No-break, narrow no-break and thin.
constexpr std::array<std::string_view, 3> odd_spaces{"\u00A0", "\u202F", "\u2009"};

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

void replace_all(std::string& text, std::string_view from, char to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos;) text.erase(at, from.size() - 1)[at] = to;
}

// Spreadsheets group thousands by no-break spaces. A plain space could as well part two numbers, so it is refused.
std::string without_groups(std::string_view cell) {
  if (cell.find(' ') != std::string_view::npos) return {};
  std::string text = with_plain_spaces(cell);
  replace_all(text, "\u2212", '-');
  for (std::size_t at = 0; (at = text.find(' ', at)) != std::string::npos; text.erase(at, 1)) {
    if (std::min(text.find_first_not_of("0123456789", at + 1), text.size()) != at + 4) return {};
  }
  return text;
}

// Text that is not UTF-8 is taken a byte at a time.
std::u32string code_points(std::string_view text) {
  const std::u8string bytes(text.begin(), text.end());
  std::u32string points(bytes.begin(), bytes.end());
  if (is_ascii(text)) return points;
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  std::mbstate_t state{};
  const char8_t* read = nullptr;
  char32_t* written = nullptr;
  const auto result = std::use_facet<Decoder>(std::locale::classic())
                          .in(state, bytes.data(), bytes.data() + bytes.size(), read, points.data(),
                              points.data() + points.size(), written);
  return result == Decoder::ok ? std::u32string(points.data(), written) : std::u32string(bytes.begin(), bytes.end());
}

char32_t small_letter(char32_t c) {
  if (c < 0x80) return c >= U'A' && c <= U'Z' ? c - U'A' + U'a' : c;
  static const auto unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return unicode != nullptr ? towlower_l(c, unicode) : c;
}

}  // namespace

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 8> words{"", "na", "nan", "n/a", "#n/a", "<na>", "null", "?"};
  return cell.size() <= 4 && std::ranges::find(words, lower_case(cell)) != words.end();
}

std::optional<double> cell_number(std::string_view cell) {
  std::optional<double> number = parse<double>(cell);
  if (!number) {
    std::string plain = is_ascii(cell) ? std::string(cell) : without_groups(cell);
    std::ranges::replace(plain, ',', '.');
    number = parse<double>(plain);
  }
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain(text);
  if (is_ascii(text)) return plain;
  for (const std::string_view space : odd_spaces) replace_all(plain, space, ' ');
  return plain;
}

std::u32string folded(std::string_view text) {
  std::u32string key;
  for (char32_t c : code_points(with_plain_spaces(text))) {
    if (c >= U'\uFF01' && c <= U'\uFF5E') c = c - U'\uFF01' + U'!';
    if (c != U' ' || !key.ends_with(U' ')) key += small_letter(c);
  }
  return key;
}

void require_utf8(const TextFile& file, Index line, std::string_view noun, std::string_view cell) {
  if (is_ascii(cell) || is_utf8(std::string(cell))) return;
  file.fail_at(line, "the {} {} is not UTF-8; name the file's encoding, as with --encoding windows-1252", noun,
               quote(cell));
}

void require_plain_text(const TextFile& file, Index line, std::string_view noun, std::string_view cell) {
  if (cell.find('\n') != std::string_view::npos) file.fail_at(line, "the {} {} has a line break", noun, quote(cell));
  require_utf8(file, line, noun, cell);
}

double DecimalMarks::read_other(Index line, std::string_view cell) {
  if (const std::optional<double> plain = parse<double>(cell); plain && std::isfinite(*plain)) {
    if (!point_.surely_decimal) point_.see(line, cell);
    return *plain;
  }
  const std::optional<double> number = cell_number(cell);
  if (!number) return hole;
  point_.see(line, cell);
  comma_.see(line, cell);
  return *number;
}

void DecimalMarks::merge(const DecimalMarks& later) {
  for (const auto& [own, other] : {std::pair{&point_, &later.point_}, {&comma_, &later.comma_}}) {
    if (own->line == 0) *own = *other;
    own->surely_decimal |= other->surely_decimal;
  }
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
