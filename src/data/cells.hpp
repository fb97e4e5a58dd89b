// What one cell's text means.
#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/text_file.hpp"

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

// "1,234" is either a thousand and more, or one and a bit. This watches a file's numbers for the evidence.
class DecimalMarks {
 public:
  // As cell_number.
  std::optional<double> read(Index line, std::string_view cell) {
    const std::optional<double> plain = parse<double>(cell);
    if (!plain || !std::isfinite(*plain)) return read_unusual(line, cell);
    if (!point_.surely_decimal) point_.see(line, cell);
    return plain;
  }

  // Adds the evidence of later lines.
  void merge(const DecimalMarks& later);
  // Throws, or adds a warning, where the file leaves doubt.
  void judge(const TextFile& file, char separator, std::vector<std::string>& warnings) const;

 private:
  struct Mark {
    char symbol;
    // Where it was first seen.
    Index line = 0;
    std::string cell = {};
    bool surely_decimal = false;

    void see(Index at, std::string_view number);
  };

  std::optional<double> read_unusual(Index line, std::string_view cell);

  Mark point_{'.'};
  Mark comma_{','};
};

}  // namespace gramian::detail
