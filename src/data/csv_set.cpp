#include "data/csv_set.hpp"

#include <algorithm>
#include <limits>

#include "data/cells.hpp"

namespace gramian::detail {
namespace {

bool is_set(const Source& source) { return source.sharers.size() < source.all.size(); }

}  // namespace

TableShape find_shape_in_set(const TextFile& file, const ShapeHints& hints) {
  const Group& all = file.source().all;
  if (!is_set(file.source())) return find_shape(file, hints);
  TableShape shape;
  try {
    shape = find_shape(file, hints);
  } catch (const NoRows&) {
    shape.first_line = std::numeric_limits<Index>::max();
  }
  file.source().require_rows(shape.width());
  auto lead = std::tuple(file.name(), shape.names, shape.has_header);
  all.broadcast(all.first_with(shape.width() > 0), lead);
  const auto& [name, names, has_header] = lead;
  const bool alike = shape.has_header ? std::ranges::equal(shape.names, names, {}, folded, folded)
                                      : shape.names.empty() || shape.names.size() == names.size();
  if (!alike)
    fail("{}: its columns are {}, and those of {} are {}", file.name(), listed(shape.names), name, listed(names));
  std::tie(shape.names, shape.has_header) = std::tie(names, has_header);
  shape.numeric.resize(names.size(), true);
  shape.blank.resize(names.size(), true);
  return shape;
}

void agree_on_kinds(const Source& source, TableShape& shape) {
  if (!is_set(source)) return;
  // Where a column starts blank, "numbers" is only the default.
  enum class Kind : char { unknown, numbers, words };
  std::vector<Kind> kinds(shape.width());
  for (Index c = 0; c < shape.width(); ++c)
    kinds[c] = !shape.numeric[c] ? Kind::words : shape.blank[c] ? Kind::unknown : Kind::numbers;
  source.all.reduce_each(std::span(kinds), [](Kind& kind, Kind later) { kind = kind == Kind::unknown ? later : kind; });
  for (Index c = 0; c < shape.width(); ++c) shape.numeric[c] = kinds[c] != Kind::words;
}

}  // namespace gramian::detail
