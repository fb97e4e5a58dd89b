#include "io/csv/arff.hpp"

#include "data/levels.hpp"

namespace gramian::detail {
namespace {

// Removes a word, or a name in quotes, from the front of a line.
std::string_view take_token(std::string_view& line) {
  const bool quoted = line.starts_with('\'') || line.starts_with('"');
  const std::size_t end = std::min(quoted ? line.find(line[0], 1) : line.find_first_of(" \t{"), line.size());
  const std::string_view token = quoted ? line.substr(1, end - 1) : line.substr(0, end);
  line = trim(line.substr(std::min(end + (quoted ? 1 : 0), line.size())));
  return token;
}

void add_attribute(const TextFile& file, Index number, std::string_view line, TableShape& shape) {
  const std::string& name = shape.names.emplace_back(take_token(line));
  require_utf8(fmt::format("{}:{}", file.name(), number), "name", name);
  const std::string type = lower_case(take_token(line));
  if (type == "relational")
    file.fail_at(number, "the ARFF attribute {} is relational, which cannot be read", quote(name));
  shape.numeric.push_back(type == "numeric" || type == "real" || type == "integer");
}

}  // namespace

std::optional<TableShape> arff_shape(const TextFile& file) {
  TableShape shape;
  shape.has_header = true;
  bool has_relation = false;
  bool has_data = false;
  TextFile::for_each_line(file.contents(), 0, [&](Index number, std::string_view whole) {
    std::string_view line = trim(whole);
    if (line.empty() || line.starts_with('%')) return true;
    if (has_data) {
      if (line.starts_with('{')) file.fail_at(number, "the rows are sparse ARFF; save them in full, or as LIBSVM text");
      shape.first_line = number;
      return false;
    }
    const std::string keyword = lower_case(take_token(line));
    has_relation |= keyword == "@relation";
    has_data = keyword == "@data";
    if (has_relation && keyword == "@attribute") add_attribute(file, number, line, shape);
    return has_relation;
  });
  if (!has_relation) return std::nullopt;
  if (shape.first_line == 0 || shape.names.empty())
    fail("{}: the ARFF file has no @attribute, or no rows below @data", file.name());
  // Weka quotes with apostrophes, and some other programs with double quotes.
  const std::string_view rows = file.from_line(shape.first_line).text;
  const std::size_t first_quote = rows.find_first_of("'\"");
  shape.dialect.quote = first_quote == std::string_view::npos ? '\'' : rows[first_quote];
  shape.dates.resize(shape.width());
  shape.blank.resize(shape.width());
  shape.units.resize(shape.width());
  return shape;
}

}  // namespace gramian::detail
