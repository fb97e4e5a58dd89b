// A file, and the ranks that read it.
#pragma once

#include <filesystem>

#include "ranks/row_split.hpp"
#include "support/files.hpp"

namespace gramian::detail {

struct Source {
  // With `ranked`, "{rank}" in the path names a set of files, one for each rank.
  Source(std::filesystem::path given, Group ranks, bool ranked);

  std::filesystem::path path;
  // All that read the data, and those of them that read this same file.
  Group all;
  Group sharers;

  [[nodiscard]] std::string name() const { return file_name(path); }
  // A pipe is read by the first rank, which passes it on.
  [[nodiscard]] MappedFile open() const;
  // This rank's even share of so many items.
  [[nodiscard]] Run share_of(Index count) const;
  // Refuses data in which no rank has found a row.
  void require_rows(Index own) const;
};

}  // namespace gramian::detail
