#include "io/csv/copied_columns.hpp"

#include "io/columns.hpp"
#include "io/csv/records.hpp"

namespace gramian::detail {

CopiedColumns copy_columns(const TextFile& file, TextFile::Part part, const TableShape& shape,
                           std::span<const std::string> lists, std::span<const Index> lines) {
  CopiedColumns copied;
  if (lists.empty()) return copied;
  const std::vector columns = listed_columns({file.name(), shape.names}, lists);
  for (const Index c : columns) copied.names.push_back(shape.names[c]);
  copied.starts.reserve((lines.size() * columns.size()) + 1);
  Records records(file, shape.dialect, part.text, part.offset);
  for (const Index line : lines) {
    // Comments and repeated headers are records too.
    while (records.line() < line && records.next()) {
    }
    if (records.line() != line || std::ssize(records.cells()) < shape.margin + shape.width())
      file.fail_at(line, "the file changed while it was being read");
    for (const Index c : columns) {
      copied.text += records.cells()[shape.margin + c];
      copied.starts.push_back(std::ssize(copied.text));
    }
  }
  return copied;
}

}  // namespace gramian::detail
