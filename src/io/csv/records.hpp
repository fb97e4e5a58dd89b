// A table's records and cells, with no opinion on what they mean.
#pragma once

#include <list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_file.hpp"

namespace gramian::detail {

// The text ended inside a quoted cell.
class OpenQuote : public Error {
 public:
  using Error::Error;
};

struct Dialect {
  // A space stands for any run of spaces and tabs.
  char separator = ',';
  char quote = '"';
};

// Goes through the records, passing over those whose cells are all empty. Quotes are read as in RFC 4180, except that
// blanks may stand around them, and that a quote which neither opens nor closes a cell is plain text.
class Records {
 public:
  // `text` is the part of the file that follows `offset` lines.
  Records(const TextFile& file, Dialect dialect, std::string_view text, Index offset);
  Records(const TextFile& file, Dialect dialect) : Records(file, dialect, file.contents(), 0) {}
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  ~Records() = default;

  bool next();

  [[nodiscard]] Dialect dialect() const { return dialect_; }
  // Whether the record starts as a comment does, with # or %. It may still be a header or a row.
  [[nodiscard]] bool is_comment() const;
  [[nodiscard]] Index line() const { return line_; }
  // The record's last line, which is a later one if a cell holds line breaks.
  [[nodiscard]] Index last_line() const { return last_line_; }
  // What follows the record.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  // They are trimmed, and last until next().
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  // Without the empty ones at the end.
  [[nodiscard]] std::span<const std::string_view> filled_cells() const {
    std::span<const std::string_view> some = cells_;
    while (some.size() > 1 && some.back().empty()) some = some.first(some.size() - 1);
    return some;
  }

 private:
  void split(std::string_view line);
  void split_at_blanks(std::string_view line);
  void unquote(std::string_view line);
  // Removes the first cell from what is left of a line, up to its separator. A quoted cell may go on to later lines.
  std::string_view take_cell(std::string_view& line);

  const TextFile& file_;
  Dialect dialect_;
  std::string_view rest_;
  Index line_ = 0;
  Index last_line_;
  std::vector<std::string_view> cells_;
  // The text of the cells that cannot be viewed where they lie in the file.
  std::list<std::string> copies_;
};

// The whole records of `part` that start within so many bytes from `first`. It reads the part from its top.
TextFile::Part records_starting_in(const TextFile& file, Dialect dialect, TextFile::Part part, Index first,
                                   Index bytes);

}  // namespace gramian::detail
