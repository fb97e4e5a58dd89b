#include "data/text_file.hpp"

#include "common/parallel.hpp"

namespace gramian::detail {

TextFile::TextFile(const std::filesystem::path& path) : name_(file_name(path)), file_(map_file(path)) {
  std::string_view& text = file_.contents;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.starts_with("\x93NUMPY")) fail("{}: this is a NumPy array; name it .npy, or use --format npy", name_);
  if (text.substr(0, 1 << 16).find('\0') != std::string_view::npos) {
    fail("{}: not UTF-8 text: it is binary, compressed or UTF-16; save it as UTF-8", name_);
  }
}

std::vector<std::string_view> TextFile::pieces() const {
  std::vector<std::string_view> all;
  for (std::string_view rest = contents(); !rest.empty(); rest.remove_prefix(all.back().size())) {
    std::string_view after = rest.substr(std::min<std::size_t>(rest.size(), 1 << 20));
    take_line(after);
    all.push_back(rest.substr(0, rest.size() - after.size()));
  }
  return all;
}

std::vector<Index> TextFile::read_pieces(std::span<const std::string_view> pieces, int threads,
                                         const std::function<Index(Index, Index)>& read) const {
  constexpr Index unread = -1;
  std::vector lines(pieces.size(), unread);
  std::atomic<Index> first_failure = std::ssize(pieces);
  parallel_for(threads, std::ssize(pieces), [&](Index p) {
    try {
      if (p < first_failure) lines[p] = read(p, 0);
      file_.forget(pieces[p]);
    } catch (const Error&) {
      first_failure = std::min<Index>(first_failure, p);
    }
  });
  std::vector<Index> offsets{0};
  for (Index p = 0; p < std::ssize(pieces); ++p)
    offsets.push_back(offsets.back() + (lines[p] != unread ? lines[p] : read(p, offsets.back())));
  return offsets;
}

}  // namespace gramian::detail
