#include "support/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "support/text.hpp"

namespace gramian {
namespace {

// Unicode's full case folding and compatibility forms would go too far: they equate "Maße" and "Masse", or m² and m2.
utf8proc_int32_t narrow_and_lower(utf8proc_int32_t letter, void* /*unused*/) {
  const bool full_width = letter >= 0xFF01 && letter <= 0xFF5E;
  return utf8proc_tolower(full_width ? letter - 0xFF01 + '!' : letter);
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain(text);
  if (is_ascii(text)) return plain;
  for (const std::string_view space : {"\u00A0", "\u202F", "\u2009"}) replace_all(plain, space, " ");
  return plain;
}

std::string folded(std::string_view text) {
  std::string key = lower_case(with_plain_spaces(text));
  key.erase(std::ranges::unique(key, [](char a, char b) { return a == ' ' && b == ' '; }).begin(), key.end());
  if (is_ascii(key) || !is_utf8(key)) return key;
  utf8proc_uint8_t* mapped = nullptr;
  const auto size = utf8proc_map_custom(reinterpret_cast<const utf8proc_uint8_t*>(key.data()), std::ssize(key), &mapped,
                                        UTF8PROC_COMPOSE, narrow_and_lower, nullptr);
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  return {mapped, mapped + size};
}

}  // namespace gramian
