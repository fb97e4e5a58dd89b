#include "support/text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

namespace gramian {

std::string_view trim(std::string_view text) {
  constexpr std::array<std::string_view, 10> blanks{" ",      "\t",     "\r",     "\n",     "\u00A0",
                                                    "\u2009", "\u200B", "\u202F", "\u3000", "\uFEFF"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
}

// It searches a window at a time. Otherwise a file whose lines end in CR would be searched to its end for each line.
std::string_view take_line(std::string_view& rest) {
  std::size_t end = 0;
  for (bool found = false; !found && end < rest.size();) {
    const std::string_view window = rest.substr(end, 1024);
    const std::string_view before = window.substr(0, window.find('\n'));
    const std::size_t length = std::min(before.find('\r'), before.size());
    found = length < window.size();
    end += length;
  }
  const std::string_view line = rest.substr(0, end);
  rest.remove_prefix(end);
  // Windows makes CR CR LF of a CR LF that is written as text.
  if (rest.starts_with("\r\r\n")) rest.remove_prefix(1);
  if (rest.starts_with('\r')) rest.remove_prefix(1);
  if (rest.starts_with('\n')) rest.remove_prefix(1);
  return line;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string quote(std::string_view text) {
  constexpr std::size_t most = 40;
  const nlohmann::json excerpt = std::string(text.substr(0, most)) + (text.size() > most ? "..." : "");
  return escape_controls(excerpt.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string escape_controls(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &letter);
    if (size < 0) {
      safe += "\uFFFD";
    } else if (utf8proc_category(letter) == UTF8PROC_CATEGORY_CC && letter != '\n' && letter != '\t') {
      safe += fmt::format("\\u{:04x}", letter);
    } else {
      safe += text.substr(0, size);
    }
    text.remove_prefix(size < 0 ? 1 : size);
  }
  return safe;
}

bool is_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  return text.empty() || utf8proc_decompose(bytes, std::ssize(text), nullptr, 0, UTF8PROC_STABLE) >= 0;
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string listed(std::span<const std::string> texts) {
  constexpr std::size_t most = 8;
  std::string list;
  for (const std::string& text : texts.first(std::min(texts.size(), most)))
    list += (list.empty() ? "" : ", ") + quote(text);
  return texts.size() > most ? fmt::format("{} and {} more", list, texts.size() - most) : list;
}

void require_positive(std::string_view name, double value) {
  if (!(value > 0 && std::isfinite(value))) fail<OptionError>("{} must be a positive number; got {}", name, value);
}

std::string in_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, units[unit]);
}

}  // namespace gramian
