#include "ranks/reading/shared_file.hpp"

#include "support/text.hpp"

namespace gramian::detail {

SharedFile::SharedFile(std::filesystem::path given, Group ranks, bool ranked)
    : path(std::move(given)), all(ranks), sharers(ranks) {
  std::error_code absent;
  if (!ranked || file_of_rank(path, 0) == path) return;
  if (const auto unread = file_of_rank(path, all.size()); std::filesystem::exists(unread, absent)) {
    fail("{} would go unread with {}; run a rank for each file of the set", unread.string(),
         counted(all.size(), "rank"));
  }
  path = file_of_rank(path, all.rank());
  sharers = {};
}

MappedFile SharedFile::open() const {
  std::error_code absent;
  if (sharers.is_alone() || !sharers.any(path == "-" || std::filesystem::is_other(path, absent))) {
    MappedFile file = map_file(path);
    const std::string own = fmt::format("{} of {}", name(), counted(std::ssize(file.contents), "byte"));
    if (const std::string first = sharers.gather(own)[0]; first != own) {
      fail("rank 0 reads {}, and rank {} reads {}; a file of each rank's own needs {{rank}} in its path", first,
           sharers.rank(), own);
    }
    return file;
  }
  std::string contents = sharers.is_first() ? read_file(path) : "";
  sharers.broadcast(0, contents);
  return in_memory(std::move(contents));
}

Run SharedFile::share_of(Index count) const {
  const Index first = count * sharers.rank() / sharers.size();
  return {first, (count * (sharers.rank() + 1) / sharers.size()) - first};
}

TextFile::Part SharedFile::own_lines(const TextFile& file, TextFile::Part whole, int threads) const {
  if (sharers.is_alone()) return whole;
  const Run bytes = share_of(std::ssize(whole.text));
  const std::string_view text = TextFile::lines_starting_in(whole.text, bytes.first, bytes.size);
  return {text, whole.offset + sharers.before(file.count_lines(TextFile::pieces(text), 0, threads).back())};
}

void SharedFile::require_rows(Index own) const {
  if (!all.any(own > 0)) fail("{}: there are no rows", name());
}

}  // namespace gramian::detail
