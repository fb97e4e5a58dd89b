// A text file in memory, and the errors that point into it.
#pragma once

#include <functional>
#include <gramian/views.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/hole_spellings.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian::detail {

class TextFile {
 public:
  // `encoding` is iconv's name for it, or empty for UTF-8.
  TextFile(std::string name, MappedFile file, const std::string& encoding, HoleSpellings holes);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view contents() const { return file_.contents; }
  [[nodiscard]] const HoleSpellings& holes() const { return holes_; }

  // Calls use(number, line) for each line, whatever ends it, until that returns false. The numbers go on from `offset`.
  // Returns how many lines it took.
  template <class Use>
  static Index for_each_line(std::string_view text, Index offset, const Use& use) {
    Index count = 0;
    while (!text.empty() && use(offset + ++count, take_line(text))) {
    }
    return count;
  }

  // Whole lines, and the number of lines before them.
  struct Part {
    std::string_view text;
    Index offset = 0;
  };
  // The file from the line of that number on.
  [[nodiscard]] Part from_line(Index line) const;
  // The whole lines of `text` that start within so many bytes from `first`.
  [[nodiscard]] static std::string_view lines_starting_in(std::string_view text, Index first, Index bytes);

  // Cuts text into runs of whole lines, for threads to read apart.
  [[nodiscard]] static std::vector<std::string_view> pieces(std::string_view text);
  // Calls read(piece, 0) for each piece, in parallel, which returns the piece's number of lines. The first piece that
  // throws an Error is read again with the number of lines before it, so that its message names the right line.
  // Returns the number of lines before each piece and after the last, counting on from `offset`.
  std::vector<Index> read_pieces(std::span<const std::string_view> pieces, Index offset, int threads,
                                 const std::function<Index(Index piece, Index offset)>& read) const;
  // The same numbers, without reading anything.
  [[nodiscard]] std::vector<Index> count_lines(std::span<const std::string_view> pieces, Index offset,
                                               int threads) const;

  template <class... Args>
  [[nodiscard]] std::string at(Index line, fmt::format_string<Args...> format, Args&&... args) const {
    return fmt::format("{}:{}: {}", name_, line, fmt::format(format, std::forward<Args>(args)...));
  }

  template <class... Args>
  [[noreturn]] void fail_at(Index line, fmt::format_string<Args...> format, Args&&... args) const {
    throw Error(at(line, format, std::forward<Args>(args)...));
  }

 private:
  std::string name_;
  MappedFile file_;
  HoleSpellings holes_;
};

}  // namespace gramian::detail
