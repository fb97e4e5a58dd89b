#include "io/cells.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "support/unicode.hpp"

namespace gramian::detail {
namespace {

// Spreadsheets group thousands by no-break spaces. A plain space could as well part two numbers, so it is refused.
std::string without_groups(std::string_view cell) {
  if (cell.find(' ') != std::string_view::npos) return {};
  std::string text = with_plain_spaces(cell);
  replace_all(text, "\u2212", "-");
  for (std::size_t at = 0; (at = text.find(' ', at)) != std::string::npos; text.erase(at, 1)) {
    if (std::min(text.find_first_not_of("0123456789", at + 1), text.size()) != at + 4) return {};
  }
  return text;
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
  // A thousands mark has one to three digits before it, of which the first is not 0, and exactly three after it.
  const std::size_t digits = number.find_first_not_of("+-");
  surely_decimal = number.size() - place != 4 || place - digits > 3 || number[digits] <= '0';
}

}  // namespace gramian::detail
