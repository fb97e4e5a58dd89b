// A table's records and cells, with no opinion on what they mean.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "io/text_file.hpp"

namespace gramian::detail {

// The text ended inside a quoted cell.
class OpenQuote : public Error {
 public:
  using Error::Error;
};

// Goes through the records that have a cell with something in it.
class Records {
 public:
  // `text` is the part of the file that follows `offset` lines.
  Records(const TextFile& file, char separator, std::string_view text, Index offset);
  Records(const TextFile& file, char separator) : Records(file, separator, file.contents(), 0) {}
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  ~Records();

  bool next();

  [[nodiscard]] Index line() const { return line_; }
  // A later one, if a cell holds line breaks.
  [[nodiscard]] Index last_line() const { return last_line_; }
  // What follows the record.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  // They are trimmed, and last until next().
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  // Without the empty ones at the end.
  [[nodiscard]] std::span<const std::string_view> filled_cells() const {
    std::span<const std::string_view> some = cells_;
    while (some.back().empty()) some = some.first(some.size() - 1);
    return some;
  }

 private:
  class Parser;

  // Cuts a line where it lies. It gives up at quotes that do more than wrap a cell.
  bool split(std::string_view text);
  void parse_quotes(std::string_view text);

  const TextFile& file_;
  char separator_;
  std::string_view rest_;
  Index line_ = 0;
  Index last_line_;
  std::vector<std::string_view> cells_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace gramian::detail
