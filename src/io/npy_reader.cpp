#include "io/npy_reader.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "common/rows.hpp"
#include "io/columns.hpp"
#include "runtime/runtime.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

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

NpyArray::NpyArray(std::string name, MappedFile file) : name_(std::move(name)), file_(std::move(file)) {
  std::string_view contents = file_.contents;
  constexpr std::size_t length_at = 8;
  if (!contents.starts_with("\x93NUMPY") || contents.size() < length_at + 4) fail("{}: not a .npy file", name_);
  const std::size_t length_size = contents[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &contents[length_at], length_size);
  contents.remove_prefix(length_at + length_size);
  if (length > contents.size()) fail("{}: the file is cut short", name_);
  data_ = contents.substr(length);

  const std::string_view header = contents.substr(0, length);
  const auto order = field(header, "'fortran_order'", "", ",}");
  const auto shape = field(header, "'shape'", "(", ")");
  if (!shape || (order != "True" && order != "False")) fail("{}: the .npy header is damaged", name_);
  type_ = field(header, "'descr'", "'", "'").value_or("a record");
  by_columns_ = order == "True";
  std::vector<Index> sizes;
  for (std::string_view rest = *shape; !rest.empty();) {
    const std::size_t comma = std::min(rest.find(','), rest.size());
    std::string_view size = trim(rest.substr(0, comma));
    if (size.ends_with('L')) size.remove_suffix(1);  // Python 2 wrote long integers so
    sizes.push_back(parse<Index>(size).value_or(-1));
    if (sizes.back() < 0) fail("{}: the .npy header is damaged", name_);
    rest = trim(rest.substr(std::min(comma + 1, rest.size())));
  }
  if (sizes.empty() || sizes.size() > 2)
    fail("{}: the array has {}; it must have rows and columns", name_, counted(std::ssize(sizes), "dimension"));
  rows_ = sizes[0];
  if (sizes.size() == 2) columns_ = sizes[1];
  if (columns_ == 0) fail("{}: there are no rows", name_);
  // Every type takes a byte at least. This keeps a false number of rows from reaching the caller.
  if (std::ssize(data_) / columns_ < rows_) fail("{}: the file is cut short", name_);
}

template <class T>
Numbers NpyArray::numbers_of(Index first, Index count) const {
  if (std::ssize(data_) / bytes_of<T> / columns_ < rows_) fail("{}: the file is cut short", name_);
  if (reinterpret_cast<std::uintptr_t>(data_.data()) % sizeof(T) != 0) fail("{}: the .npy header is damaged", name_);
  const auto* data = reinterpret_cast<const T*>(data_.data());
  const Index row_stride = by_columns_ ? 1 : columns_;
  const Index column_stride = by_columns_ ? rows_ : 1;
  if constexpr (Real<T>) {
    return {MatrixView::strided(data, rows_, columns_, row_stride, column_stride).slice(first, count), file_.owner};
  } else {
    require_memory(sizeof(double) * static_cast<double>(count * columns_), name_ + ": its whole numbers, as float64,");
    std::vector<double> copy(count * columns_);
    for (Index i = 0; i < count; ++i) {
      for (Index c = 0; c < columns_; ++c)
        copy[(i * columns_) + c] = static_cast<double>(data[((first + i) * row_stride) + (c * column_stride)]);
    }
    return {std::move(copy), count, columns_};
  }
}

Numbers NpyArray::numbers(Index first, Index count) const {
  if (type_ == "<f8") return numbers_of<double>(first, count);
  if (type_ == "<f4") return numbers_of<float>(first, count);
  if (type_ == "<i8") return numbers_of<std::int64_t>(first, count);
  if (type_ == "<i4") return numbers_of<std::int32_t>(first, count);
  if (type_ == "<i2") return numbers_of<std::int16_t>(first, count);
  if (type_ == "|i1") return numbers_of<std::int8_t>(first, count);
  if (type_ == "<u8") return numbers_of<std::uint64_t>(first, count);
  if (type_ == "<u4") return numbers_of<std::uint32_t>(first, count);
  if (type_ == "<u2") return numbers_of<std::uint16_t>(first, count);
  if (type_ == "|u1" || type_ == "|b1") return numbers_of<std::uint8_t>(first, count);
  fail("{}: the array's type is {}; save it as little-endian float32 or float64", name_, quote(type_));
}

std::vector<std::string> NpyArray::long_integers(Index first, Index count, Index column) const {
  std::vector<std::string> found;
  const auto collect = [&]<class T>(T value) {
    for (Index row = first; row < first + count; ++row) {
      const Index place = by_columns_ ? (column * rows_) + row : (row * columns_) + column;
      std::memcpy(&value, &data_[place * sizeof value], sizeof value);
      if (is_long(static_cast<double>(value))) found.push_back(fmt::to_string(value));
    }
  };
  if (type_ == "<i8") collect(std::int64_t{});
  if (type_ == "<u8") collect(std::uint64_t{});
  return found;
}

Table NpyArray::table(Index first, Index count, const ReadOptions& options, const Schema* schema) const {
  const Numbers array = numbers(first, count);
  Table data;
  const std::string& name = data.x.file = name_;
  if (schema != nullptr) require_no_categories(name, *schema);
  std::vector<std::string> names(array.columns());
  for (Index c = 0; c < array.columns(); ++c) names[c] = default_name(c);
  const TableLayout& layout = data.x.layout =
      schema != nullptr ? match_by_position({name, names}, *schema)
                        : choose_columns({name, names}, options, !options.target_file.empty());
  data.x.values = select(name, array, layout.features);
  for (const Index c : layout.features) data.x.names.push_back(names[c]);
  if (layout.target != no_column) data.y = {select(name, array, {&layout.target, 1}), names[layout.target]};
  if (layout.target != no_column) data.long_targets = long_integers(first, count, layout.target);
  if (layout.weights != no_column) data.y.weights = select(name, array, {&layout.weights, 1});
  return data;
}

}  // namespace gramian::detail
