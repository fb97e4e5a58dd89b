#include "io/csv/set.hpp"

#include <algorithm>

#include "io/cells.hpp"
#include "io/csv/records.hpp"

namespace gramian::detail {
namespace {

// More than find_shape looks at.
constexpr Index head_lines = 200;

bool is_set(const Source& source) { return source.sharers.size() < source.all.size(); }

// The first lines, up to one that is not inside a quoted cell.
std::vector<std::string> head_of(const TextFile& file) {
  std::vector<std::string> lines;
  Index quotes = 0;
  TextFile::for_each_line(file.contents(), 0, [&](Index number, std::string_view line) {
    quotes += std::ranges::count(lines.emplace_back(line), '"');
    return number < (quotes % 2 == 0 ? head_lines : 50 * head_lines);
  });
  if (std::ranges::all_of(lines, [](const std::string& line) { return trim(line).empty(); })) lines.clear();
  return lines;
}

// How the files would start if they were one, without the lines that each repeats from the top of the first.
std::string joined_head(const Group& all, std::vector<std::string> own) {
  if (all.before(std::ssize(own)) >= 2 * head_lines) own.clear();
  std::vector<std::string> lines;
  for (const std::vector<std::string>& head : all.gather(own))
    lines.insert(lines.end(), std::ranges::mismatch(head, lines).in1, head.end());
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::vector<std::string> header_of(const TextFile& file, const TableShape& shape) {
  std::vector<std::string> cells;
  for (Records records(file, shape.separator); records.next() && records.line() < shape.first_line;)
    cells.assign(records.filled_cells().begin(), records.filled_cells().end());
  return cells;
}

// That of a later file of the set: below the header, if it has one.
Index first_line_of(const TextFile& file, const TextFile& lead, const TableShape& shape) {
  constexpr Index longer_title = 10;
  if (!shape.has_header) return 1;
  const std::vector header = header_of(lead, shape);
  const auto is_name = [&](std::string_view cell) {
    return !cell.empty() && !cell_number(cell) && std::ranges::count(header, folded(cell), folded) > 0;
  };
  for (Records records(file, shape.separator); records.next() && records.line() < shape.first_line + longer_title;) {
    const std::span cells = records.filled_cells();
    if (std::ranges::equal(cells, header, {}, folded, folded)) return records.last_line() + 1;
    // The first few are enough to tell.
    const std::span some = cells.first(std::min<std::size_t>(cells.size(), 20));
    if (2 * std::ranges::count_if(some, is_name) > std::ssize(some)) {
      file.fail_at(records.line(), "its columns are {}, and those of {} are {}",
                   listed(std::vector<std::string>(cells.begin(), cells.end())), lead.name(), listed(header));
    }
  }
  return 1;
}

}  // namespace

TableShape find_shape_in_set(const TextFile& file, const ShapeHints& hints) {
  const Source& source = file.source();
  if (!is_set(source)) return find_shape(file, hints);
  const std::vector own = head_of(file);
  source.require_rows(std::ssize(own));
  const int first = source.all.first_with(!own.empty());
  std::string name = file.name();
  source.all.broadcast(first, name);
  const TextFile lead(source, name, joined_head(source.all, own));
  TableShape shape = find_shape(lead, hints);
  if (source.all.rank() != first) shape.first_line = first_line_of(file, lead, shape);
  return shape;
}

void agree_on_kinds(const Source& source, TableShape& shape) {
  if (!is_set(source)) return;
  // Only a column that starts blank can differ, and there "numbers" is the default.
  std::vector<int> in_words(shape.numeric.size());
  for (Index c = 0; c < shape.width(); ++c) in_words[c] = shape.numeric[c] ? 0 : 1;
  source.all.add_up(in_words);
  for (Index c = 0; c < shape.width(); ++c) shape.numeric[c] = in_words[c] == 0;
}

}  // namespace gramian::detail
