// Columns of text: the levels of a category, and class labels.
//
// A reader numbers texts as it meets them. The functions here replace those numbers by codes that do not depend on the
// order of the rows. They take the spellings of all the data, of which the table may be only a part.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/schema.hpp"
#include "data/table.hpp"

namespace gramian::detail {

// One way in which the cells of a column are written.
struct Spelling {
  std::string text;
  // Where it first occurs, as "homes.csv:17".
  std::string place;
  // Whether it occurs in a row whose weight is not 0.
  bool has_weight = false;

  static auto fields(auto& self) { return std::tie(self.text, self.place, self.has_weight); }
};

// The spellings in the table's rows, in the order in which they first occur.
std::vector<Spelling> level_spellings(const Table& table, Index column);
std::vector<Spelling> label_spellings(const Table& table);

// For training data, of `rows` rows in all. Spellings that are equal when folded are one level. The levels are sorted,
// those that only rows of weight 0 have are left out, and a column of identifiers is refused.
void find_levels(Table& table, Index column, std::span<const Spelling> all, Index rows);
// For a model's data. `unknown` says what a level that the schema lacks does.
void match_levels(Table& table, Index column, std::span<const Spelling> all, const Schema& schema, Unknown unknown);
// The warning that these levels of a column are taken as its average one.
std::string averaging_warning(std::string_view place, const std::string& column, std::span<const std::string> levels);

// Labels are equal only if they are spelled alike. `schema` is null for training data.
void code_labels(Table& table, std::span<const Spelling> all, const Schema* schema);

// Refuses text that is not UTF-8. `noun` is what the message calls it.
void require_utf8(std::string_view place, std::string_view noun, const std::string& text);

}  // namespace gramian::detail
