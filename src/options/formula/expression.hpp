// Arithmetic and comparisons on a row's columns, compiled to steps on a stack.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/program.hpp"
#include "options/formula/scanner.hpp"

namespace gramian::detail {

// Finds a column by its exact name, or else in any letter case.
class ColumnNames {
 public:
  explicit ColumnNames(std::span<const std::string> names);

  [[nodiscard]] std::span<const std::string> all() const { return names_; }
  [[nodiscard]] std::optional<Index> find(std::string_view name) const;

 private:
  std::span<const std::string> names_;
  std::unordered_multimap<std::string, Index> by_key_;
};

// A name in an expression.
struct Reference {
  std::string name;
  // Where it stands in its source.
  std::size_t place = 0;
  // For `name == "text"`, which stands for 1 or 0 as a whole.
  std::optional<std::string> text = {};
  // It is empty until Expression::look_up finds it.
  std::optional<Index> column = {};
};

struct Expression {
  // As it is written, and where.
  std::string text;
  std::size_t place = 0;
  // An input's index is that of a reference.
  std::vector<backend::Step> steps = {};
  std::vector<Reference> references = {};

  static Expression of_column(std::string name, std::size_t place);
  [[nodiscard]] bool is_column() const { return steps.size() == 1 && references.size() == 1 && !references[0].text; }
  // It is the same for two expressions that compute alike, however they are spelled.
  [[nodiscard]] std::string key() const;

  // Finds the references' columns. pi and e become numbers, unless columns have those names.
  void look_up(const ColumnNames& names);
  // The first reference that was not found, or null.
  [[nodiscard]] const Reference* first_unknown() const;
  // Throws an Error if there is one.
  void require_known(const Source& source, const ColumnNames& names) const;
  // The steps, with those that `push` gives in place of each reference.
  [[nodiscard]] std::vector<backend::Step> bound(
      const std::function<std::vector<backend::Step>(const Reference&)>& push) const;
};

// Each of these throws an OptionError that points to where the text is malformed.
// The whole of a text.
Expression parse_expression(const Source& source);
// As much as can be an expression.
Expression take_expression(Scanner& scanner);
// A name, or one call of a function.
Expression take_operand(Scanner& scanner);

bool is_function(std::string_view name);
// "abs sign floor ..."
std::string list_functions();

}  // namespace gramian::detail
