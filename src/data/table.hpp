// What a reader makes of a file, before its holes are treated and its texts are given their final codes.
#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "data/stores.hpp"

namespace gramian::detail {

// What a reader stores for a cell with no value.
inline constexpr double hole = std::numeric_limits<double>::quiet_NaN();

// What it stores for a target that cannot be read, in data for a model, which can predict without it.
inline constexpr double unreadable = std::numeric_limits<double>::infinity();

// Whether a number is so large that a double no longer tells it from the next whole number.
inline bool is_long(double value) { return std::abs(value) >= 0x1p53 && std::isfinite(value); }

// The distinct texts of a column, numbered in the order in which they were met.
class DistinctTexts {
 public:
  struct Text {
    std::string text;
    Index first_line;
  };

  // The text's number, or NaN if it has not been met.
  [[nodiscard]] double find(std::string_view text) const {
    const auto found = numbers_.find(text);
    return found == numbers_.end() ? hole : found->second;
  }
  // The text's number, which is a new one if it has not been met.
  double add(std::string_view text, Index line) {
    if (const double known = find(text); !std::isnan(known)) return known;
    const Text& added = all_.emplace_back(Text{std::string(text), line});
    return numbers_[added.text] = static_cast<double>(all_.size() - 1);
  }
  [[nodiscard]] const std::vector<Text>& all() const { return all_; }

 private:
  // FNV-1a, which for a few letters is quicker than std::hash.
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const noexcept {
      std::size_t hash = 0xCBF29CE484222325;
      for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001B3;
      return hash;
    }
  };
  std::vector<Text> all_;
  std::unordered_map<std::string, double, Hash, std::equal_to<>> numbers_;
};

struct Table {
  FeatureStore x;
  TargetStore y;
  // The numbers of x.values, row after row, if the reader made them itself and they may be changed. Otherwise null.
  double* cells = nullptr;
  // For each feature that is a category, its texts. A cell of that feature holds the number of its text.
  std::map<Index, DistinctTexts> levels = {};
  // The same for the target, if y.text is set.
  DistinctTexts labels = {};
  // The name of the targets' file, if they have one of their own.
  std::string target_file = {};
  // The digits of each target that is_long(), in the order of the rows.
  std::vector<std::string> long_targets = {};
  // The features that a formula asks to be categories, however their levels look.
  std::vector<Index> factors = {};
};

}  // namespace gramian::detail
