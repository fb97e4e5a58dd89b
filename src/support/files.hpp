// Whole files, in and out. An Error names the file and the system's reason.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace gramian {

// "-" is standard input.
std::string read_file(const std::filesystem::path& path);

struct MappedFile {
  std::string_view contents;
  std::shared_ptr<const void> owner;
  bool is_mapped = false;

  // Lets the system have the pages of a part that has been read. It can still be read again.
  void forget(std::string_view part) const;
};

// Text that stands in for a file.
inline MappedFile in_memory(std::string contents) {
  const auto kept = std::make_shared<const std::string>(std::move(contents));
  return {*kept, kept};
}

// Maps a regular file, whose pages the system then reads and drops as they are needed. Anything else is read whole.
MappedFile map_file(const std::filesystem::path& path);

// Throws if `address` lies in a mapped file that has been cut or changed since it was mapped. A file that was cut reads
// as zeros, so call this after the last read, and before the result is believed.
void require_unchanged(const void* address);

// The path with that number for each "{rank}", unless a file has that very name.
std::filesystem::path file_of_rank(const std::filesystem::path& pattern, int rank);

// What a message calls the file.
std::string file_name(const std::filesystem::path& path);

// Writes beside `path` and renames, so that a reader, or the next start after a crash, finds the old contents or the
// new, whole. After an Error the file is as it was. A device, a pipe or a name such as /dev/fd/3 is written to
// directly.
void replace_file(const std::filesystem::path& path, std::span<const std::string_view> parts);
inline void replace_file(const std::filesystem::path& path, std::string_view contents) {
  replace_file(path, {&contents, 1});
}

// The same for contents that are too large to hold. `produce` calls `write` with each part in turn. If it throws, the
// file stays as it was.
using Write = std::function<void(std::string_view part)>;
void replace_file(const std::filesystem::path& path, const std::function<void(const Write& write)>& produce);

// Throws now what replace_file would throw about the place, to save the work in between.
void check_replaceable(const std::filesystem::path& path);

// Writes into the file itself, so that whoever has it open sees the new contents. A failure can leave a part of them.
void overwrite_file(const std::filesystem::path& path, std::string_view contents);
// Throws now what overwrite_file would throw about the place.
void check_overwritable(const std::filesystem::path& path);

}  // namespace gramian
