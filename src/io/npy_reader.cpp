// NumPy's .npy: a magic string, a version, a header that is a Python dictionary, and then the array.
#include <algorithm>
#include <cstdint>
#include <cstring>

#include "common/rows.hpp"
#include "io/columns.hpp"
#include "io/readers.hpp"
#include "runtime/runtime.hpp"
#include "support/files.hpp"

namespace gramian::detail {
namespace {

struct Header {
  std::string_view type;
  bool by_columns = false;
  std::vector<Index> shape;
  std::string_view data;
};

// What lies between `open` and `close`, in the value of a key.
std::optional<std::string_view> field(std::string_view text, std::string_view key, std::string_view open,
                                      std::string_view close) {
  const std::size_t colon = text.find(':', text.find(key));
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view value = trim(text.substr(colon + 1));
  if (!value.starts_with(open)) return std::nullopt;
  value.remove_prefix(open.size());
  return trim(value.substr(0, value.find_first_of(close)));
}

Header read_header(const std::string& name, std::string_view contents) {
  constexpr std::size_t length_at = 8;
  if (!contents.starts_with("\x93NUMPY") || contents.size() < length_at + 4) fail("{}: not a .npy file", name);
  const std::size_t length_size = contents[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &contents[length_at], length_size);
  contents.remove_prefix(length_at + length_size);
  if (length > contents.size()) fail("{}: the file is cut short", name);

  const std::string_view text = contents.substr(0, length);
  const auto type = field(text, "'descr'", "'", "'");
  const auto order = field(text, "'fortran_order'", "", ",}");
  const auto shape = field(text, "'shape'", "(", ")");
  if (!shape || (order != "True" && order != "False")) fail("{}: the .npy header is damaged", name);
  Header header{type.value_or("a record"), order == "True", {}, contents.substr(length)};
  for (std::string_view rest = *shape; !rest.empty();) {
    const std::size_t comma = std::min(rest.find(','), rest.size());
    header.shape.push_back(parse<Index>(trim(rest.substr(0, comma))).value_or(-1));
    if (header.shape.back() < 0) fail("{}: the .npy header is damaged", name);
    rest = trim(rest.substr(std::min(comma + 1, rest.size())));
  }
  if (header.shape.empty() || header.shape.size() > 2) {
    fail("{}: the array has {}; it must have rows and columns", name, counted(std::ssize(header.shape), "dimension"));
  }
  header.shape.resize(2, 1);
  return header;
}

// Floats stay where they are. Whole numbers, as labels often are, become doubles.
template <class T>
Numbers numbers_of(const std::string& name, const Header& header, const MappedFile& file, Run own) {
  const Index rows = header.shape[0];
  const Index columns = header.shape[1];
  if (columns == 0) fail("{}: there are no rows", name);
  if (std::ssize(header.data) / bytes_of<T> / columns < rows) fail("{}: the file is cut short", name);
  if (reinterpret_cast<std::uintptr_t>(header.data.data()) % sizeof(T) != 0)
    fail("{}: the .npy header is damaged", name);
  const auto* data = reinterpret_cast<const T*>(header.data.data());
  const Index row_stride = header.by_columns ? 1 : columns;
  const Index column_stride = header.by_columns ? rows : 1;
  if constexpr (Real<T>) {
    return {MatrixView::strided(data, rows, columns, row_stride, column_stride).slice(own.first, own.size), file.owner};
  } else {
    require_memory(sizeof(double) * static_cast<double>(own.size * columns), name + ": its whole numbers, as float64,");
    std::vector<double> copy(own.size * columns);
    for (Index i = 0; i < own.size; ++i) {
      for (Index c = 0; c < columns; ++c)
        copy[(i * columns) + c] = static_cast<double>(data[((own.first + i) * row_stride) + (c * column_stride)]);
    }
    return {std::move(copy), own.size, columns};
  }
}

// Adjacent columns are a view. Others are copied.
Numbers select(const std::string& name, const Numbers& array, std::span<const Index> columns) {
  const Index count = std::ssize(columns);
  if (std::ranges::adjacent_find(columns, [](Index a, Index b) { return b != a + 1; }) == columns.end()) {
    return {some_columns(array, columns[0], count), array.owner};
  }
  require_memory(sizeof(double) * static_cast<double>(array.rows() * count),
                 name + ": a copy of its scattered features");
  std::vector<double> values;
  values.reserve(array.rows() * count);
  for (Index row = 0; row < array.rows(); ++row) {
    for (const Index c : columns) values.push_back(array(row, c));
  }
  return {std::move(values), array.rows(), count};
}

}  // namespace

Numbers map_npy(const Source& source, const std::function<Run(Index)>& choose) {
  const std::string name = source.name();
  const MappedFile file = source.open();
  const Header header = read_header(name, file.contents);
  source.require_rows(header.shape[0]);
  const Run own = choose(header.shape[0]);
  const std::string_view type = header.type;
  if (type == "<f8") return numbers_of<double>(name, header, file, own);
  if (type == "<f4") return numbers_of<float>(name, header, file, own);
  if (type == "<i8") return numbers_of<std::int64_t>(name, header, file, own);
  if (type == "<i4") return numbers_of<std::int32_t>(name, header, file, own);
  if (type == "<i2") return numbers_of<std::int16_t>(name, header, file, own);
  if (type == "|i1") return numbers_of<std::int8_t>(name, header, file, own);
  if (type == "<u8") return numbers_of<std::uint64_t>(name, header, file, own);
  if (type == "<u4") return numbers_of<std::uint32_t>(name, header, file, own);
  if (type == "<u2") return numbers_of<std::uint16_t>(name, header, file, own);
  if (type == "|u1" || type == "|b1") return numbers_of<std::uint8_t>(name, header, file, own);
  fail("{}: the array's type is {}; save it as little-endian float32 or float64", name, quote(type));
}

Stores read_npy(const Source& source, const ReadOptions& options, const Schema* schema) {
  const Numbers array = map_npy(source, [&](Index rows) { return source.share_of(rows); });
  Stores data;
  const std::string& name = data.x.file = source.name();
  if (schema != nullptr) require_no_categories(name, *schema);
  std::vector<std::string> names(array.columns());
  for (Index c = 0; c < array.columns(); ++c) names[c] = default_name(c);
  const TableLayout& layout = data.x.layout =
      schema != nullptr ? match_by_position({name, names}, *schema)
                        : choose_columns({name, names}, options, !options.target_file.empty());
  data.x.values = select(name, array, layout.features);
  for (const Index c : layout.features) data.x.names.push_back(names[c]);
  if (layout.target != no_column) data.y = {select(name, array, {&layout.target, 1}), names[layout.target]};
  if (layout.weights != no_column) data.y.weights = select(name, array, {&layout.weights, 1});
  return data;
}

}  // namespace gramian::detail
