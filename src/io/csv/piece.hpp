// A run of a table's lines, which one thread reads with no regard to the others.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "data/stores.hpp"
#include "io/cells.hpp"
#include "io/csv/shape.hpp"

namespace gramian::detail {

// What every piece is read by.
struct TablePlan {
  const TextFile& file;
  const TableShape& shape;
  const TableLayout& layout;
  // For each feature, its place among the categories, or no_column.
  std::vector<Index> category_of = {};
  Index categories = 0;
  bool text_target = false;
  bool for_model = false;
  bool allows_holes = false;
};

// A column's distinct texts in one piece, numbered in the order met.
class PieceTexts {
 public:
  struct Text {
    std::string text;
    Index first_line;
  };

  // NaN for a hole.
  double number(Index line, std::string_view cell);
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

// All that a piece holds beside its features. A text, there or here, is given as its number in the piece.
struct TablePiece {
  std::vector<Index> lines;
  std::vector<double> targets;
  std::vector<double> weights;
  std::vector<PieceTexts> levels;
  PieceTexts labels;
  std::map<double, std::string> spellings;
  DecimalMarks marks;
  // The lines that rows take up beyond their first.
  Index continued_lines = 0;
};

// Writes the features by rows at `cells`. `text` follows `offset` lines of the file.
TablePiece read_piece(const TablePlan& plan, std::string_view text, Index offset, double* cells);

}  // namespace gramian::detail
