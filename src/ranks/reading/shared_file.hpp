// A file, and the ranks that read it.
#pragma once

#include <filesystem>

#include "io/text_file.hpp"
#include "ranks/row_split.hpp"
#include "support/files.hpp"

namespace gramian::detail {

struct SharedFile {
  // With `ranked`, "{rank}" in the path names a set of files, one for each rank.
  SharedFile(std::filesystem::path given, Group ranks, bool ranked);

  std::filesystem::path path;
  // All the ranks that read the data, and those of them that read this same file.
  Group all;
  Group sharers;

  [[nodiscard]] std::string name() const { return file_name(path); }
  [[nodiscard]] bool is_in_set() const { return sharers.size() < all.size(); }
  // A pipe is read by the first rank, which passes it on.
  [[nodiscard]] MappedFile open() const;
  [[nodiscard]] TextFile open_text(const ReadOptions& options) const { return {name(), open(), options.encoding}; }
  // This rank's even share of so many items.
  [[nodiscard]] Run share_of(Index count) const;
  // The lines that start within this rank's share of the bytes, numbered as in the whole file.
  [[nodiscard]] TextFile::Part own_lines(const TextFile& file, TextFile::Part whole, int threads) const;
  // Refuses data in which no rank has found a row.
  void require_rows(Index own) const;
};

}  // namespace gramian::detail
