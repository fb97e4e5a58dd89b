// What one cell's text means.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/table.hpp"
#include "io/text_file.hpp"

namespace gramian::detail {

// Whether the cell is a hole: empty, NA, NaN or the like.
bool is_missing(std::string_view cell);

// A finite number, with a decimal point or a decimal comma, and perhaps no-break spaces between its thousands.
std::optional<double> cell_number(std::string_view cell);

// Most cells are a few digits and a mark. Up to 15 digits and their power of ten are both exact as doubles, so one
// division rounds as from_chars does, at a fraction of its cost.
struct ShortDecimal {
  double value = 0;
  // The point or the comma, if there is one.
  char mark = 0;
  bool valid = false;

  explicit ShortDecimal(std::string_view text) {
    static constexpr std::array<double, 16> tens{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    if (text.empty() || text.size() >= tens.size()) return;
    const bool negative = text[0] == '-';
    const char* next = text.data() + (negative ? 1 : 0);
    const char* end = text.data() + text.size();
    std::int64_t digits = 0;
    const auto take_digits = [&] {
      const char* first = next;
      for (; next != end && *next >= '0' && *next <= '9'; ++next) digits = (10 * digits) + (*next - '0');
      return next - first;
    };
    const Index whole = take_digits();
    if (next != end && (*next == '.' || *next == ',')) mark = *next++;
    const Index decimals = take_digits();
    valid = next == end && whole + decimals > 0;
    value = std::copysign(static_cast<double>(digits) / tens[decimals], negative ? -1.0 : 1.0);
  }
};

// Reads a file's numbers, and gathers the evidence on whether the comma in "1,234" marks thousands or decimals.
class DecimalMarks {
 public:
  // As cell_number, but with NaN for what is not one.
  double read(Index line, std::string_view cell) {
    const ShortDecimal quick(cell);
    if (!quick.valid) return read_other(line, cell);
    Mark& mark = quick.mark == ',' ? comma_ : point_;
    if (!mark.surely_decimal && quick.mark != 0) mark.see(line, cell);
    return quick.value;
  }

  // Adds the evidence of later lines.
  void merge(const DecimalMarks& later);
  // Throws, or adds a warning, where the file leaves doubt.
  void judge(const TextFile& file, char separator, std::vector<std::string>& warnings) const;

  static auto fields(auto& self) { return std::tie(self.point_, self.comma_); }

 private:
  struct Mark {
    char symbol;
    // Where it was first seen.
    Index line = 0;
    std::string cell = {};
    bool surely_decimal = false;

    void see(Index at, std::string_view number);
    static auto fields(auto& self) { return std::tie(self.line, self.cell, self.surely_decimal); }
  };

  double read_other(Index line, std::string_view cell);

  Mark point_{'.'};
  Mark comma_{','};
};

}  // namespace gramian::detail
