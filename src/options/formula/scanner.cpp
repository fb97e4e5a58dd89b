#include "options/formula/scanner.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

constexpr std::size_t most_characters = 10000;
constexpr int most_nesting = 64;
// A message shows this many bytes on each side of its mark, which fits a terminal's line.
constexpr std::size_t shown_around = 55;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
// Bytes beyond ASCII are letters.
bool in_word(unsigned char c) {
  return is_digit(c) || c == '_' || c == '.' || c > 127 || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}
bool continues_letter(unsigned char c) { return (c & 0xC0) == 0x80; }

std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return escape_controls(text);
}

}  // namespace

std::string Source::point_at(std::size_t place, std::string_view cause) const {
  std::size_t first = place - std::min(place, shown_around);
  std::size_t end = std::min(text.size(), place + shown_around);
  while (first > 0 && continues_letter(text[first])) --first;
  while (end < text.size() && continues_letter(text[end])) ++end;
  const std::string before =
      fmt::format("{}{}", first > 0 ? "..." : "", on_one_line(text.substr(first, place - first)));
  const std::size_t letters = before.size() - std::ranges::count_if(before, continues_letter);
  return fmt::format("{}: {}\n  {}{}{}\n  {:>{}}", title, cause, before, on_one_line(text.substr(place, end - place)),
                     end < text.size() ? "..." : "", '^', letters + 1);
}

Scanner::Scanner(const Source& source) : source_(source), rest_(trim(source.text)) {
  if (source.text.size() > most_characters)
    fail<OptionError>("{}: it is longer than {} characters", source.title, most_characters);
  if (!is_utf8(source.text)) fail<OptionError>("{}: it is not UTF-8", source.title);
}

std::string Scanner::since(std::size_t start) const {
  return on_one_line(std::string(trim(std::string_view(source_.text).substr(start, place() - start))));
}

void Scanner::go_back(std::size_t start) { rest_ = trim(std::string_view(source_.text).substr(start)); }

std::string_view Scanner::take(std::size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_ = trim(rest_.substr(count));
  return taken;
}

bool Scanner::accept(std::string_view token) { return rest_.starts_with(token) && !take(token.size()).empty(); }

void Scanner::require(std::string_view token) {
  if (!accept(token)) expected(token);
}

std::string_view Scanner::take_word() { return trim(take(std::ranges::find_if_not(rest_, in_word) - rest_.begin())); }

std::string_view Scanner::take_quoted() {
  const std::size_t end = rest_.find(rest_[0], 1);
  if (end == std::string_view::npos) refuse(place(), fmt::format("a {} never closes", rest_[0]));
  return take(end + 1).substr(1, end - 1);
}

bool Scanner::next_is(std::string_view characters) const { return rest_.substr(0, 1).find_first_of(characters) == 0; }

bool Scanner::next_is_number() const {
  const std::string_view digits = rest_.substr(rest_.starts_with('.') ? 1 : 0);
  return !digits.empty() && is_digit(digits[0]);
}

void Scanner::enter() {
  if (++nesting_ > most_nesting) refuse(place(), "it is nested too deeply");
}

void Scanner::expected(std::string_view what) const {
  refuse(place(), fmt::format("expected {} {}", what, rest_.empty() ? "at the end" : "at " + quote(rest_)));
}

void Scanner::refuse(std::size_t at, std::string_view cause) const { throw OptionError(source_.point_at(at, cause)); }

}  // namespace gramian::detail
