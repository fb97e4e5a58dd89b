#include "io/amount.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "support/text.hpp"
#include "support/unicode.hpp"

namespace gramian::detail {
namespace {

constexpr std::string_view digits = "0123456789";

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trim(text.substr(prefix.size()));
  return true;
}

// Only the commonest codes are known, since three capitals and a number are more often the name of something.
bool is_currency(std::string_view unit) {
  constexpr std::array<std::string_view, 14> signs{"$", "€", "£", "¥", "￥", "₹", "₩",
                                                   "₽", "₺", "₪", "₫", "₱",  "฿", "₦"};
  constexpr std::array<std::string_view, 14> codes{"USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD",
                                                   "CNY", "INR", "kr",  "zł",  "Kč",  "円",  "元"};
  // A sign may follow the letters of a country, as in US$ and R$.
  const std::size_t letters = unit.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return std::ranges::count(codes, unit) > 0 || (letters <= 3 && std::ranges::count(signs, unit.substr(letters)) > 0);
}

// Removes the marks from a whole number's groups of three digits. With commas they may also be of two, as in India.
bool ungroup(std::string& whole, char mark) {
  const std::size_t first = whole.find(mark);
  if (first == 0 || first > 3 || whole[0] == '0') return false;
  for (std::size_t at = first; at != std::string::npos;) {
    const std::size_t next = whole.find(mark, at + 1);
    const std::size_t size = std::min(next, whole.size()) - at - 1;
    if (size != 3 && !(size == 2 && mark == ',' && next != std::string::npos)) return false;
    at = next;
  }
  std::erase(whole, mark);
  return whole.find_first_not_of(digits) == std::string::npos;
}

// Reads digits, marks and perhaps an exponent, with no sign.
std::optional<Amount> parse_magnitude(std::string_view text, std::string_view unit) {
  Amount amount{.unit = std::string(unit)};
  std::string exponent(text.substr(std::min(text.find_first_of("eE"), text.size())));
  text.remove_suffix(exponent.size());
  // The last mark is decimal, unless it occurs twice.
  const std::size_t last = text.find_last_of(".,");
  const bool has_decimals = last != std::string_view::npos && text.find(text[last]) == last;
  std::string whole(has_decimals ? text.substr(0, last) : text);
  const std::string fraction(has_decimals ? text.substr(last + 1) : "");
  if (has_decimals) amount.decimal_mark = text[last];

  const std::size_t place = whole.find_first_not_of(digits);
  const char group = place == std::string::npos ? '\0' : whole[place];
  amount.is_grouped = group == ',' || group == '.';
  if (group != 0 && !((amount.is_grouped || group == ' ' || group == '\'') && ungroup(whole, group))) return {};
  if (amount.is_grouped) amount.decimal_mark = group == ',' ? '.' : ',';

  const bool doubtful = group == 0 && exponent.empty() && could_be_grouped(whole, fraction.size());
  // An exponent divides by 100 with one rounding, so that 12.3% has the bits of 0.123.
  if (unit == "%" && !exponent.empty()) return {};
  if (unit == "%") exponent = "e-2";
  const std::optional value = parse<double>(fmt::format("{}.{}{}", whole, fraction, exponent));
  if (!value) return {};
  amount.value = *value;
  if (doubtful) amount.value_if_grouped = parse<double>(whole + fraction + exponent);
  return amount;
}

}  // namespace

std::optional<Amount> parse_amount(std::string_view cell) {
  std::string plain = with_plain_spaces(cell);
  if (!is_ascii(plain)) {
    replace_all(plain, "\u2212", "-");
    replace_all(plain, "\u2019", "'");
  }
  std::string_view text = plain;
  bool negative = take_prefix(text, "-");
  const bool is_signed = negative || take_prefix(text, "+");
  const std::size_t before = std::min(text.find_first_of("0123456789.,+-("), text.size());
  std::string_view unit = trim(text.substr(0, before));
  text.remove_prefix(before);
  // Accounts write a zero as "$ -", and a negative sum in brackets. A bare "(1)" is more likely a name.
  if (text == "-" && is_currency(unit)) return Amount{.unit = std::string(unit)};
  if (!is_signed && text.starts_with('(') && text.ends_with(')')) {
    const std::string_view inner = trim(text.substr(1, text.size() - 2));
    if (inner.find_first_of("(-") != std::string_view::npos) return {};
    std::optional amount = parse_amount(fmt::format("-{}{}", unit, inner));
    return amount && (amount->decimal_mark != 0 || !amount->unit.empty()) ? amount : std::nullopt;
  }
  if (!is_signed && !unit.empty()) negative = take_prefix(text, "-");
  if (unit.empty()) {
    const std::size_t end = text.find_last_of("0123456789.") + 1;
    unit = trim(text.substr(end));
    text = text.substr(0, end);
  }
  if (!unit.empty() && unit != "%" && !is_currency(unit)) return {};
  std::optional amount = parse_magnitude(text, unit);
  if (!amount) return {};
  // Dollars and pounds that come before their number are written with a decimal point.
  if (amount->value_if_grouped && amount->decimal_mark == ',' && before > 0 &&
      (unit == "$" || unit == "US$" || unit == "£"))
    amount = Amount{*amount->value_if_grouped, amount->unit, '.', true};
  if (negative) amount->value = -amount->value;
  if (negative && amount->value_if_grouped) amount->value_if_grouped = -*amount->value_if_grouped;
  return amount;
}

// Plain numbers and words, which most cells are, are told apart without the search for units and groups.
bool is_number(std::string_view cell) {
  if (const std::optional plain = parse<double>(cell)) return std::isfinite(*plain);
  return cell.find_first_of("0123456789-") != std::string_view::npos && parse_amount(cell).has_value();
}

std::string common_unit(std::span<const std::string_view> cells) {
  if (std::ranges::all_of(cells, [](std::string_view cell) { return parse<double>(cell).has_value(); })) return {};
  std::map<std::string, Index> counts;
  for (const std::string_view cell : cells) {
    if (const std::optional amount = parse_amount(cell); amount && !(amount->unit.empty() && amount->value == 0))
      ++counts[amount->unit];
  }
  if (!counts.contains("%")) counts.erase("");
  const auto most = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return most == counts.end() ? "" : most->first;
}

}  // namespace gramian::detail
