// Numbers as people and spreadsheets write them: 1234.5, "1.234,5", $1,234.50, (12.00), 12.5%.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gramian::detail {

struct Amount {
  // Per cent are divided by 100. A doubtful mark is taken here as decimal.
  double value = 0;
  // A currency, "%", or nothing.
  std::string unit = {};
  // The decimal mark that it uses or, by grouping its thousands with the other mark, implies. Otherwise 0.
  char decimal_mark = 0;
  // Whether a point or a comma surely groups its thousands.
  bool is_grouped = false;
  // If its one mark could as well group thousands, as in "1,234", this is the value that it would then have.
  std::optional<double> value_if_grouped = {};

  // Whether it may stand in a column of that unit. A currency may be left out, and so may the % of a 0.
  [[nodiscard]] bool fits(std::string_view column_unit) const {
    return unit == column_unit || (unit.empty() && (column_unit != "%" || value == 0));
  }
};

// Whether the mark between a whole part and so many more digits could group thousands.
inline bool could_be_grouped(std::string_view whole, std::size_t digits_after) {
  return digits_after == 3 && !whole.empty() && whole.size() <= 3 && whole[0] != '0';
}

// Returns nothing unless the cell is a finite number.
std::optional<Amount> parse_amount(std::string_view cell);

bool is_number(std::string_view cell);

// The commonest unit among a column's cells. For "%", it must be more common than having none.
std::string common_unit(std::span<const std::string_view> cells);

}  // namespace gramian::detail
