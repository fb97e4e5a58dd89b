// What one cell's text means.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_file.hpp"

namespace gramian::detail {

// What a reader stores for a cell with no value, until holes.hpp drops or fills it.
inline constexpr double hole = std::numeric_limits<double>::quiet_NaN();

// Empty, NA, NaN and the like.
bool is_missing(std::string_view cell);

// A finite number, with a decimal point or a decimal comma, and perhaps no-break spaces between its thousands.
std::optional<double> cell_number(std::string_view cell);

// With plain spaces for no-break ones.
std::string with_plain_spaces(std::string_view text);

// What names and levels are compared by: letter case, full-width forms and the kind and number of spaces are lost.
std::u32string folded(std::string_view text);

// A name, a label or a level must be UTF-8.
void require_utf8(const TextFile& file, Index line, std::string_view noun, std::string_view cell);
// The last two must also be on one line.
void require_plain_text(const TextFile& file, Index line, std::string_view noun, std::string_view cell);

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

// "1,234" is either a thousand and more, or one and a bit. This watches a file's numbers for the evidence.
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
