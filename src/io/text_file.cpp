#include "io/text_file.hpp"

#include <iconv.h>

#include <cstdint>
#include <memory>

#include "common/parallel.hpp"

namespace gramian::detail {
namespace {

// A piece takes a few milliseconds to read. That is a judgement: long enough to hide the cost of handing it to a
// thread, and short enough to keep all the threads busy on a file of modest size.
constexpr std::size_t piece_bytes = 1 << 20;
// Binary files and UTF-16 show a zero byte long before this.
constexpr std::size_t bytes_searched_for_zero = 1 << 16;

MappedFile decode(const std::string& name, std::string_view bytes, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail<OptionError>("the encoding {} is unknown; iconv -l lists them, such as windows-1252", quote(encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  // This is room for the worst case. The pages that are never written to cost nothing.
  std::size_t room = 4 * bytes.size();
  const std::shared_ptr<char[]> text(new char[room]);
  char* in = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  char* out = text.get();
  iconv(opened, &in, &left, &out, &room);
  iconv(opened, nullptr, nullptr, &out, &room);  // some encodings hold their last letter back
  const std::string_view done(text.get(), out);
  if (left == 0) return {done, text};
  const Index lines = TextFile::for_each_line(done, 0, [](Index, std::string_view) { return true; });
  const bool new_line = done.empty() || done.ends_with('\n') || done.ends_with('\r');
  fail("{}:{}: this is not {} text; check `encoding`", name, lines + (new_line ? 1 : 0), encoding);
}

}  // namespace

TextFile::TextFile(std::string name, MappedFile file, const std::string& encoding, HoleSpellings holes)
    : name_(std::move(name)), file_(std::move(file)), holes_(std::move(holes)) {
  if (!encoding.empty()) file_ = decode(name_, file_.contents, encoding);
  std::string_view& text = file_.contents;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.starts_with("\x93NUMPY"))
    fail("{}: this is a NumPy array; name it .npy, or use `format = Format::npy`", name_);
  if (text.substr(0, bytes_searched_for_zero).find('\0') != std::string_view::npos) {
    fail("{}: not UTF-8 text: it is binary, a zip or tar archive, or UTF-16, which `encoding = \"utf-16\"` reads",
         name_);
  }
}

TextFile::Part TextFile::from_line(Index line) const {
  Part rest{contents()};
  for (; rest.offset + 1 < line && !rest.text.empty(); ++rest.offset) take_line(rest.text);
  return rest;
}

std::string_view TextFile::lines_starting_in(std::string_view text, Index first, Index bytes) {
  const auto next_start = [&](Index place) {
    std::string_view rest = text.substr(std::max<Index>(place - 1, 0));
    if (place > 0) take_line(rest);
    return rest.begin();
  };
  return {next_start(first), next_start(first + bytes)};
}

std::vector<Index> TextFile::count_lines(std::span<const std::string_view> pieces, Index offset, int threads) const {
  return read_pieces(pieces, offset, threads, [&](Index p, Index) {
    return for_each_line(pieces[p], 0, [](Index, std::string_view) { return true; });
  });
}

std::vector<std::string_view> TextFile::pieces(std::string_view text) {
  std::vector<std::string_view> all;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(all.back().size())) {
    std::string_view after = rest.substr(std::min<std::size_t>(rest.size(), piece_bytes));
    take_line(after);
    all.push_back(rest.substr(0, rest.size() - after.size()));
  }
  return all;
}

std::vector<Index> TextFile::read_pieces(std::span<const std::string_view> pieces, Index offset, int threads,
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
  std::vector<Index> offsets{offset};
  for (Index p = 0; p < std::ssize(pieces); ++p)
    offsets.push_back(offsets.back() + (lines[p] != unread ? lines[p] : read(p, offsets.back())));
  return offsets;
}

}  // namespace gramian::detail
