// A text file in memory, and the errors that point into it.
#pragma once

#include <filesystem>
#include <functional>
#include <gramian/views.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"
#include "support/text.hpp"

namespace gramian::detail {

class TextFile {
 public:
  // `encoding` is iconv's name for it, or empty for UTF-8.
  // It borrows the source.
  TextFile(const Source& source, const std::string& encoding);
  // Text that stands in for a file.
  TextFile(const Source& source, std::string name, std::string text);

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view contents() const { return file_.contents; }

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
  // This rank's share of a part: the lines that start within its share of the bytes.
  [[nodiscard]] Part own_part(Part whole, int threads) const;

  // Runs of whole lines, of about a megabyte each.
  [[nodiscard]] static std::vector<std::string_view> pieces(std::string_view text);
  // Calls read(piece, 0) for each, in parallel, which returns its number of lines. The first that throws an Error is
  // read again with the number of lines before it, so that the message is right. Returns those numbers, which
  // start at `offset`.
  std::vector<Index> read_pieces(std::span<const std::string_view> pieces, Index offset, int threads,
                                 const std::function<Index(Index piece, Index offset)>& read) const;
  // Only those numbers.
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
  const Source& source_;
  std::string name_;
  MappedFile file_;
};

}  // namespace gramian::detail
