// A table's records and cells, with no opinion on what they mean.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/text_file.hpp"

namespace gramian::detail {

// Calls use(first line, trimmed cells) for each record that has a cell with something in it, until that returns false.
void for_each_record(const TextFile& file, char separator,
                     const std::function<bool(Index, std::span<const std::string_view>)>& use);

// Empty, NA, NaN and the like.
bool is_missing(std::string_view cell);

// A finite number, with a decimal point or a decimal comma.
std::optional<double> cell_number(std::string_view cell);

// A label or a level must be UTF-8, on one line.
void require_plain_text(const TextFile& file, Index line, std::string_view noun, std::string_view cell);

// "1,234" is either a thousand and more, or one and a bit. This watches a file's numbers for the evidence.
class DecimalMarks {
 public:
  void see(Index line, std::string_view number) {
    point_.see(line, number);
    comma_.see(line, number);
  }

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
  Mark point_{'.'};
  Mark comma_{','};
};

}  // namespace gramian::detail
