// A table's text columns, as categories.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "data/stores.hpp"
#include "data/text_file.hpp"

namespace gramian::detail {

// Turns one column's cells into codes. Letter case does not matter.
class LevelCoder {
 public:
  // With a model's levels, any other is an error. Without, levels are coded in the order met.
  LevelCoder(const TextFile& file, std::string column, std::span<const std::string> known,
             std::vector<std::string>& warnings);

  Index code(Index line, std::string_view cell);
  std::vector<std::string> finish() && { return std::move(levels_); }

 private:
  const TextFile& file_;
  std::string column_;
  bool closed_;
  std::vector<std::string>& warnings_;
  std::vector<std::string> levels_;
  std::unordered_map<std::string, Index> by_spelling_;
  std::unordered_map<std::string, Index> by_lower_case_;
};

// Sorts the levels of training data, drops those that only rows of weight 0 have, and refuses identifiers.
void settle_levels(FeatureStore& x, const MatrixView& weights);

}  // namespace gramian::detail
