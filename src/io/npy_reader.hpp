// NumPy's .npy files.
#pragma once

#include "data/schema.hpp"
#include "data/table.hpp"
#include "support/files.hpp"

namespace gramian::detail {

// An array of rows and columns. One of a single dimension is a column.
class NpyArray {
 public:
  // Reads the header: a magic string, a version, and a Python dictionary.
  NpyArray(std::string name, MappedFile file);

  [[nodiscard]] Index rows() const { return rows_; }
  // Floats stay where they lie in the file. Whole numbers, as labels often are, are copied as doubles.
  [[nodiscard]] Numbers numbers(Index first, Index count) const;
  // The exact digits of the integers in a column that is_long(). Needs: that numbers() has accepted the file.
  [[nodiscard]] std::vector<std::string> long_integers(Index first, Index count, Index column) const;
  // The same rows as features and targets. `schema` is null for training data.
  [[nodiscard]] Table table(Index first, Index count, const ReadOptions& options, const Schema* schema) const;

 private:
  template <class T>
  [[nodiscard]] Numbers numbers_of(Index first, Index count) const;

  std::string name_;
  MappedFile file_;
  std::string_view type_;
  std::string_view data_;
  bool by_columns_ = false;
  Index rows_ = 0;
  Index columns_ = 1;
};

}  // namespace gramian::detail
