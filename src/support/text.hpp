// Small things done to text, by the library and the command line alike.
#pragma once

#include <fmt/format.h>

#include <charconv>
#include <gramian/error.hpp>
#include <gramian/views.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace gramian {

template <class Kind = Error, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Kind(fmt::format(format, std::forward<Args>(args)...));
}

// The whole of `text` as a number, in any locale. "nan" and "inf" are numbers; one beyond T's range is not.
template <class T>
std::optional<T> parse(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Removes blanks from both ends, among them the no-break, zero-width and ideographic spaces of pasted text.
std::string_view trim(std::string_view text);

void replace_all(std::string& text, std::string_view from, std::string_view to);

// Removes the first line from `rest`, whatever ends it, and returns it without that.
std::string_view take_line(std::string_view& rest);

// It changes only the letters A to Z. For other scripts, see folded() in unicode.hpp.
std::string lower_case(std::string_view text);

// Users' text for a message: in quotes, cut short, and with nothing in it that a terminal would obey.
std::string quote(std::string_view text);

// Writes each control character but the tab and the line feed as JSON does, and replaces bytes that are not UTF-8.
std::string escape_controls(std::string_view text);

bool is_utf8(std::string_view text);

// "1 row", "2 rows"
std::string counted(Index count, std::string_view noun);

// "a", "b" and 3 more
std::string listed(std::span<const std::string> texts);

// Throws an OptionError for an option that is not positive and finite.
void require_positive(std::string_view name, double value);

// "1.5 GiB"
std::string in_bytes(double bytes);

}  // namespace gramian
