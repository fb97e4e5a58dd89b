// Columns of text: categories, and class labels.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "data/schema.hpp"
#include "io/text_file.hpp"

namespace gramian::detail {

// Finds texts that a person would take for the same, though they are kept apart.
class LookAlikes {
 public:
  // An earlier text that this new one resembles, or null.
  const std::string* add(const std::string& text);

 private:
  std::unordered_map<std::u32string, std::string> by_letters_;
  // Those with accents, by their other letters: where an accent is a character of its own, and where it is not.
  std::unordered_map<std::u32string, std::string> decomposed_;
  std::unordered_map<std::u32string, std::string> composed_;
};

// Turns one column's cells into codes. Cells that are the same when folded have one code.
class LevelCoder {
 public:
  // With a model's levels, any other is an error. Without, levels are coded in the order met.
  LevelCoder(const TextFile& file, std::string column, std::span<const std::string> known,
             std::vector<std::string>& warnings);

  Index code(Index line, std::string_view cell);
  // Of another rank's cells, which that rank warns about.
  void hear_of(std::span<const std::string> cells);
  std::vector<std::string> finish() && { return std::move(levels_); }

 private:
  const TextFile& file_;
  std::string column_;
  bool closed_;
  std::vector<std::string>& warnings_;
  std::vector<std::string> levels_;
  std::unordered_map<std::string, Index> by_spelling_;
  std::unordered_map<std::u32string, Index> by_folded_;
  LookAlikes look_alikes_;
  bool met_other_spelling_ = false;
  bool met_look_alike_ = false;
};

// Gathers a target's labels, which are the same only when they are spelled the same.
class LabelReader {
 public:
  // `schema` is null for training data.
  LabelReader(const TextFile& file, const Schema* schema, std::vector<std::string>& warnings)
      : file_(file), schema_(schema), warnings_(warnings) {}

  // The cell may be a hole.
  void add(Index line, std::string_view cell);
  // As LevelCoder's.
  void hear_of(std::span<const std::string> cells);
  TargetStore finish() && { return std::move(targets_).finish(); }

 private:
  void judge(Index line, const std::string& label);

  const TextFile& file_;
  const Schema* schema_;
  std::vector<std::string>& warnings_;
  TargetBuilder targets_;
  LookAlikes look_alikes_;
  bool warned_ = false;
};

// Sorts the levels of training data, drops those that only rows of weight 0 have, and refuses identifiers.
void settle_levels(Stores& data, const Group& group);

}  // namespace gramian::detail
