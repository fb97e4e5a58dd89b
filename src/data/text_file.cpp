#include "data/text_file.hpp"

#include <cstring>

#include "support/files.hpp"

namespace gramian::detail {

TextFile::TextFile(const std::filesystem::path& path) : name_(file_name(path)), contents_(read_file(path)) {
  if (contents_.starts_with("\xEF\xBB\xBF")) contents_.erase(0, 3);
  if (contents_.starts_with("\x93NUMPY")) fail("{}: this is a NumPy array; name it .npy, or use --format npy", name_);
  if (contents_.find('\0') != std::string::npos) {
    fail("{}: not UTF-8 text: it is binary, compressed or UTF-16; save it as UTF-8", name_);
  }
}

// The contents end in a null and hold no other, so strcspn stops in time.
std::string_view TextFile::take_line(std::string_view& rest) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  const std::string_view line = rest.substr(0, std::strcspn(rest.data(), "\r\n"));
  rest.remove_prefix(line.size());
  if (rest.starts_with('\r')) rest.remove_prefix(1);
  if (rest.starts_with('\n')) rest.remove_prefix(1);
  return line;
}

}  // namespace gramian::detail
