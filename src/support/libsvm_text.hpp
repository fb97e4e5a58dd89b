// The words of LIBSVM's text: `index:value`, between blanks.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "support/text.hpp"

namespace gramian {

struct SparseEntry {
  Index index;
  double value;
};

// The next word, or nothing at the end of the line or at a comment.
inline std::string_view take_word(std::string_view& rest) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  const char* begin = std::find_if_not(rest.begin(), rest.end(), is_blank);
  const char* end = std::find_if(begin, rest.end(), [&](char c) { return is_blank(c) || c == '#'; });
  rest = {end, rest.end()};
  return {begin, end};
}

// Nothing, unless the index is from 0 up and the value is finite.
inline std::optional<SparseEntry> parse_entry(std::string_view word) {
  const char* colon = std::find(word.begin(), word.end(), ':');
  if (colon == word.end()) return std::nullopt;
  const std::optional index = parse<Index>({word.begin(), colon});
  const std::optional value = parse<double>({colon + 1, word.end()});
  if (!index || *index < 0 || *index == INT64_MAX || !value || !std::isfinite(*value)) return std::nullopt;
  return SparseEntry{*index, *value};
}

}  // namespace gramian
