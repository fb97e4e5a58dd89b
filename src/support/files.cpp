#include "support/files.hpp"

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

bool write_all(const File& file, std::span<const std::string_view> parts) {
  const auto write = [&](std::string_view part) {
    return part.empty() || std::fwrite(part.data(), 1, part.size(), file.get()) == part.size();
  };
  return file && std::ranges::all_of(parts, write) && std::fflush(file.get()) == 0;
}

// A link is followed, so that it goes on pointing at the new contents.
fs::path final_place(const fs::path& path) {
  std::error_code error;
  fs::path place = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail_on(path, "write", error.value());
  return place;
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

void check_replaceable(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  if (fs::is_directory(status)) fail_on(path, "write", EISDIR);
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) fail_on(path, "write");
  if (!fs::is_other(status) && access(final_place(path).parent_path().c_str(), W_OK) != 0) fail_on(path, "write");
}

void replace_file(const fs::path& path, std::span<const std::string_view> contents) {
  check_replaceable(path);
  std::error_code ignored;
  const fs::file_status before = fs::status(path, ignored);
  if (fs::is_other(before)) {
    if (!write_all(File(std::fopen(path.c_str(), "wbe")), contents)) fail_on(path, "write");
    return;
  }
  const fs::path place = final_place(path);
  const fs::path draft = place.parent_path() / fmt::format(".gramian-{:08x}.partial", std::random_device{}());
  const File file(std::fopen(draft.c_str(), "wbxe"));
  if (!file) fail_on(path, "write");
  if (fs::exists(before)) fs::permissions(draft, before.permissions(), ignored);
  if (!write_all(file, contents) || fsync(fileno(file.get())) != 0 || std::rename(draft.c_str(), place.c_str()) != 0) {
    const int code = errno;
    fs::remove(draft, ignored);
    fail_on(path, "write", code);
  }
}

}  // namespace gramian
