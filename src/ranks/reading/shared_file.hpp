// A file, and the ranks that read it.
#pragma once

#include <filesystem>

#include "data/table.hpp"
#include "io/compressed.hpp"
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
  // Calls reader(contents), once they are decompressed. If the file changes meanwhile, that is the error, whatever else
  // the reader has made of it.
  template <class Read>
  [[nodiscard]] Table read(const Read& reader) const {
    const MappedFile file = open();
    try {
      Table result = reader(decompressed(name(), file));
      require_unchanged(file.contents.data());
      return result;
    } catch (const Error&) {
      // An error that the ranks already share must go on as it is.
      if (all.is_alone()) require_unchanged(file.contents.data());
      throw;
    }
  }
  [[nodiscard]] TextFile as_text(const MappedFile& contents, const ReadOptions& options) const {
    return {name(), contents, options.encoding, HoleSpellings(options.holes)};
  }
  // This rank's even share of so many items.
  [[nodiscard]] Run share_of(Index count) const;
  // The lines that start within this rank's share of the bytes, numbered as in the whole file.
  [[nodiscard]] TextFile::Part own_lines(const TextFile& file, TextFile::Part whole, int threads) const;
  // Refuses data in which no rank has found a row.
  void require_rows(Index own) const;

 private:
  // A pipe is read by the first rank, which passes it on.
  [[nodiscard]] MappedFile open() const;
};

}  // namespace gramian::detail
