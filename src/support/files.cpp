#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "support/text.hpp"

namespace gramian {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void fail_on(const fs::path& path, std::string_view action, int code = errno) {
  fail("{}: cannot {}: {}", file_name(path), action, std::generic_category().message(code));
}

using Produce = std::function<void(const Write&)>;

// `path` is the file's name in a message.
void write_all(const fs::path& path, std::FILE* file, const Produce& produce) {
  if (file == nullptr) fail_on(path, "write");
  produce([&](std::string_view part) {
    if (!part.empty() && std::fwrite(part.data(), 1, part.size(), file) != part.size()) fail_on(path, "write");
  });
  if (std::fflush(file) != 0) fail_on(path, "write");
}

// A link is followed, so that it goes on pointing at the new contents.
fs::path final_place(const fs::path& path) {
  std::error_code error;
  fs::path place = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail_on(path, "write", error.value());
  return place;
}

// Renaming over these would not reach whoever reads them.
bool cannot_be_replaced(const fs::path& path) {
  std::error_code absent;
  const std::string& name = path.native();
  return fs::is_other(path, absent) || name.starts_with("/dev/std") || name.starts_with("/dev/fd/") ||
         name.starts_with("/proc/");
}

void write_in_place(const fs::path& path, const Produce& produce) {
  // Opened again, standard output would have a position of its own, and later lines would be written over these.
  struct stat named{};
  struct stat output{};
  const bool is_output = stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
                         named.st_dev == output.st_dev && named.st_ino == output.st_ino;
  File file(is_output ? nullptr : std::fopen(path.c_str(), "wbe"));
  write_all(path, is_output ? stdout : file.get(), produce);
  if (file && std::fclose(file.release()) != 0) fail_on(path, "write");
}

// The file gets the name `draft` only when it is whole, so a process that is killed while it writes leaves nothing
// behind. Where the file system has no unnamed files, as on NFS, it has the name from the start.
bool write_draft(const fs::path& path, const fs::path& draft, const Produce& produce, fs::file_status old) {
  const int unnamed = access("/proc/self/fd", X_OK) == 0
                          ? open(draft.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                          : -1;
  const File file(unnamed >= 0 ? fdopen(unnamed, "wb") : std::fopen(draft.c_str(), "wbxe"));
  if (file && fs::exists(old)) fchmod(fileno(file.get()), static_cast<mode_t>(old.permissions()));
  write_all(path, file.get(), produce);
  if (fsync(fileno(file.get())) != 0) return false;
  return unnamed < 0 || linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", unnamed).c_str(), AT_FDCWD, draft.c_str(),
                               AT_SYMLINK_FOLLOW) == 0;
}

// This makes a rename outlast a power cut. The file has been replaced by then, so a failure here is not reported.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

std::string file_name(const fs::path& path) { return path == "-" ? "standard input" : path.string(); }

fs::path file_of_rank(const fs::path& pattern, int rank) {
  std::error_code absent;
  if (fs::exists(pattern, absent)) return pattern;
  std::string name = pattern.string();
  replace_all(name, "{rank}", fmt::to_string(rank));
  return name;
}

std::string read_file(const fs::path& path) {
  const File opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"));
  std::FILE* file = path == "-" ? stdin : opened.get();
  if (file == nullptr) fail_on(path, "read");
  constexpr std::size_t piece = 1 << 16;
  std::string contents;
  std::error_code no_size;
  if (const auto size = fs::file_size(path, no_size); !no_size) contents.reserve(size + piece);
  for (std::size_t got = piece; got == piece;) {
    const std::size_t size = contents.size();
    contents.resize(size + piece);
    got = std::fread(&contents[size], 1, piece, file);
    contents.resize(size + got);
  }
  if (std::ferror(file) != 0) fail_on(path, "read");
  return contents;
}

void check_overwritable(const fs::path& path) {
  std::error_code absent;
  if (fs::is_directory(path, absent)) fail_on(path, "write", EISDIR);
  if (access((fs::exists(path, absent) ? path : final_place(path).parent_path()).c_str(), W_OK) != 0)
    fail_on(path, "write");
}

void overwrite_file(const fs::path& path, std::string_view contents) {
  write_in_place(path, [&](const Write& write) { write(contents); });
}

void check_replaceable(const fs::path& path) {
  check_overwritable(path);
  if (!cannot_be_replaced(path) && access(final_place(path).parent_path().c_str(), W_OK) != 0) fail_on(path, "write");
}

void replace_file(const fs::path& path, std::span<const std::string_view> parts) {
  replace_file(path, [&](const Write& write) { std::ranges::for_each(parts, write); });
}

void replace_file(const fs::path& path, const Produce& produce) {
  check_replaceable(path);
  if (cannot_be_replaced(path)) return write_in_place(path, produce);
  const fs::path place = final_place(path);
  const fs::path folder = place.parent_path();
  const fs::path draft = folder / fmt::format(".gramian-{:08x}.partial", std::random_device{}());
  std::error_code ignored;
  try {
    if (!write_draft(path, draft, produce, fs::status(path, ignored)) || std::rename(draft.c_str(), place.c_str()) != 0)
      fail_on(path, "write");
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
  sync_folder(folder);
}

}  // namespace gramian
