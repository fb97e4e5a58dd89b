// A table, turned into features and targets. Its pieces are read in parallel, straight into the final array.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <set>
#include <utility>

#include "data/holes.hpp"
#include "data/levels.hpp"
#include "io/columns.hpp"
#include "io/csv/piece.hpp"
#include "io/csv/records.hpp"
#include "io/csv/set.hpp"
#include "io/readers.hpp"
#include "runtime/runtime.hpp"

namespace gramian::detail {
namespace {

// Faulting a large array in by small pages takes nearly as long as parsing its numbers. This is only advice.
void prefer_large_pages(std::span<double> array) {
  constexpr std::size_t large_page = 2 << 20;
  void* start = array.data();
  std::size_t size = array.size_bytes();
  if (std::align(large_page, large_page, start, size) != nullptr)
    madvise(start, size - (size % large_page), MADV_HUGEPAGE);
}

class TableReader {
 public:
  // `schema` is null for training data.
  TableReader(const TextFile& file, const TableShape& shape, const TableLayout& layout, const ReadOptions& options,
              const Schema* schema)
      : plan_{file, shape, layout}, schema_(schema), threads_(options.threads), columns_(std::ssize(layout.features)) {
    plan_.for_model = schema != nullptr;
    plan_.allows_holes = allows_holes(options.missing, schema);
    plan_.text_target =
        layout.target != no_column && (schema != nullptr ? schema->text_classes : !shape.numeric[layout.target]);
    for (Index k = 0; k < columns_; ++k) {
      const bool is_category = schema != nullptr ? schema->categories.contains(k) : !shape.numeric[layout.features[k]];
      plan_.category_of.push_back(is_category ? plan_.categories++ : no_column);
    }
  }

  Stores read() && {
    TextFile::Part body{plan_.file.contents()};
    for (; body.offset + 1 < plan_.shape.first_line && !body.text.empty(); ++body.offset) take_line(body.text);
    read_share(body);
    FeatureStore& x = data_.x;
    x.layout = plan_.layout;
    x.warnings = plan_.shape.warnings;
    x.named = plan_.shape.has_header;
    x.file = plan_.file.name();
    for (const Index c : plan_.layout.features) x.names.push_back(plan_.shape.names[c]);
    join_levels();
    join_targets();
    join_rows();
    return std::move(data_);
  }

 private:
  // A cut may fall at a line break inside a cell. What follows it then reads as nonsense, so its errors must wait.
  void read_share(TextFile::Part body) {
    const TextFile::Part own = plan_.file.own_part(body, threads_);
    bool is_open = false;
    std::exception_ptr failure;
    try {
      read_pieces(TextFile::pieces(own.text), own.offset);
    } catch (const OpenQuote&) {
      is_open = true;
    } catch (const Error&) {
      failure = std::current_exception();
    }
    if (source_.sharers.any(is_open)) {
      const TextFile::Part whole = source_.sharers.is_alone() ? body : own_records(body);
      read_pieces({&whole.text, 1}, whole.offset);
    } else if (failure) {
      std::rethrow_exception(failure);
    }
  }

  // As TextFile::own_part, by whole records, which can only be found from the top.
  [[nodiscard]] TextFile::Part own_records(TextFile::Part body) const {
    Records records(plan_.file, plan_.shape.separator, body.text, body.offset);
    const auto record_start = [&](Index place) {
      while (std::ssize(body.text) - std::ssize(records.rest()) < place && records.next()) {
      }
      return TextFile::Part{records.rest(), records.last_line()};
    };
    const Run bytes = source_.share_of(std::ssize(body.text));
    TextFile::Part own = record_start(bytes.first);
    own.text.remove_suffix(record_start(bytes.first + bytes.size).text.size());
    return own;
  }

  // Each piece gets room for as many rows as it could hold. Room that is never written to costs nothing.
  void read_pieces(std::span<const std::string_view> texts, Index offset) {
    const std::vector<Index> offsets = plan_.file.count_lines(texts, offset, threads_);
    first_slots_ = {0};
    for (Index p = 0; p < std::ssize(texts); ++p) {
      const Index most = std::min(offsets[p + 1] - offsets[p], (std::ssize(texts[p]) + 1) / plan_.shape.width());
      first_slots_.push_back(first_slots_.back() + most);
    }
    require_memory(sizeof(double) * static_cast<double>(first_slots_.back() * columns_),
                   fmt::format("{}: its numbers", plan_.file.name()));
    data_.x.values = Numbers::zeros(first_slots_.back(), columns_, data_.cells);
    prefer_large_pages({data_.cells, static_cast<std::size_t>(first_slots_.back() * columns_)});
    pieces_.assign(texts.size(), {});
    plan_.file.read_pieces(texts, offset, threads_, [&](Index p, Index) {
      pieces_[p] = read_piece(plan_, texts[p], offsets[p], cells_of(p));
      return Index{0};
    });
  }

  // Those of the ranks before this one, and those of the ranks after it.
  template <class TextsOf>
  [[nodiscard]] std::array<std::vector<std::string>, 2> others_texts(const TextsOf& texts_of) const {
    std::array<std::vector<std::string>, 2> others;
    if (source_.all.is_alone()) return others;
    std::vector<std::string> own;
    std::set<std::string_view> seen;
    for (const TablePiece& piece : pieces_) {
      for (const auto& [text, line] : texts_of(piece).all()) {
        if (seen.insert(text).second) own.push_back(text);
      }
    }
    for (int rank = 0; const std::vector<std::string>& theirs : source_.all.gather(own)) {
      std::vector<std::string>& list = others[rank < source_.all.rank() ? 0 : 1];
      if (rank++ != source_.all.rank()) list.insert(list.end(), theirs.begin(), theirs.end());
    }
    return others;
  }

  // Turns each piece's own numbers for its texts into the table's codes. Every rank meets all the texts, in one order.
  void join_levels() {
    for (Index k = 0; k < columns_; ++k) {
      if (plan_.category_of[k] == no_column) continue;
      const auto texts_of = [&](const TablePiece& piece) -> auto& { return piece.levels[plan_.category_of[k]]; };
      LevelCoder coder(
          plan_.file, data_.x.names[k],
          schema_ != nullptr ? levels_of(schema_->categories, k, columns_) : std::span<const std::string>{},
          data_.x.warnings);
      const auto [earlier, later] = others_texts(texts_of);
      coder.hear_of(earlier);
      for (Index p = 0; p < std::ssize(pieces_); ++p) {
        std::vector<double> codes;
        for (const auto& [text, line] : texts_of(pieces_[p]).all())
          codes.push_back(static_cast<double>(coder.code(line, text)));
        for (Index row = 0; row < std::ssize(pieces_[p].lines); ++row) {
          double& cell = cells_of(p)[(row * columns_) + k];
          if (!std::isnan(cell)) cell = codes[static_cast<Index>(cell)];
        }
      }
      source_.all.meet();  // so that a bad text is refused by the rank that knows its line
      coder.hear_of(later);
      data_.x.categories[k] = std::move(coder).finish();
    }
  }

  void join_targets() {
    TargetStore& y = data_.y;
    if (plan_.text_target) {
      LabelReader labels(plan_.file, schema_, data_.x.warnings);
      labels.hear_of(others_texts(std::mem_fn(&TablePiece::labels))[0]);
      for (const TablePiece& piece : pieces_) {
        for (Index row = 0; const double number : piece.targets) {
          labels.add(piece.lines[row++],
                     std::isnan(number) ? std::string_view{} : piece.labels.all()[static_cast<Index>(number)].text);
        }
      }
      y = std::move(labels).finish();
    } else {
      y.values = joined_column(&TablePiece::targets);
      for (TablePiece& piece : pieces_) {
        if (std::ssize(y.spellings) <= max_classes) y.spellings.merge(piece.spellings);
      }
    }
    if (plan_.layout.target != no_column) y.name = plan_.shape.names[plan_.layout.target];
    if (plan_.layout.weights != no_column) y.weights = joined_column(&TablePiece::weights);
  }

  // Closes the gaps that empty lines left between the pieces.
  void join_rows() {
    FeatureStore& x = data_.x;
    DecimalMarks marks;
    Index rows = 0;
    Index continued_lines = 0;
    for (Index p = 0; const TablePiece& piece : pieces_) {
      double* place = data_.cells + (rows * columns_);
      const double* found = cells_of(p++);
      if (place != found) std::memmove(place, found, piece.lines.size() * columns_ * sizeof(double));
      rows += std::ssize(piece.lines);
      continued_lines += piece.continued_lines;
      marks.merge(piece.marks);
    }
    source_.sharers.reduce(marks, std::mem_fn(&DecimalMarks::merge));
    marks.judge(plan_.file, plan_.shape.separator, x.warnings);
    source_.require_rows(rows);
    x.values = {x.values.slice(0, rows), x.values.owner};
    x.lines = joined(&TablePiece::lines);
    const Group& sharers = source_.sharers;
    const Index last = sharers.greatest(rows > 0 ? x.lines.back() : 0);
    const Index first = sharers.least(rows > 0 ? x.lines.front() : last + 1);
    const Index empty = last + 1 - first - sharers.sum(rows + continued_lines);
    if (plan_.for_model && empty > 0) {
      x.warnings.push_back(
          fmt::format("{}: no prediction for {} among the rows", x.file, counted(empty, "empty line")));
    }
  }

  // It frees the parts as it goes.
  template <class T>
  std::vector<T> joined(std::vector<T> TablePiece::* part) {
    std::vector<T> all;
    all.reserve(first_slots_.back());
    for (TablePiece& piece : pieces_) {
      const std::vector<T> some = std::move(piece.*part);
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }

  Numbers joined_column(std::vector<double> TablePiece::* part) {
    std::vector<double> all = joined(part);
    const Index rows = std::ssize(all);
    return {std::move(all), rows, 1};
  }

  [[nodiscard]] double* cells_of(Index piece) const { return data_.cells + (first_slots_[piece] * columns_); }

  TablePlan plan_;
  const Source& source_ = plan_.file.source();
  const Schema* schema_;
  int threads_;
  Index columns_;
  Stores data_;
  std::vector<TablePiece> pieces_;
  // The row of the array at which each piece starts.
  std::vector<Index> first_slots_;
};

}  // namespace

Stores read_table(const TextFile& file, const ReadOptions& options, const Schema* schema) {
  ShapeHints hints{options.drop, options.header, schema != nullptr};
  hints.names.insert(hints.names.end(), {options.target, options.weights});
  std::erase_if(hints.names, [](const std::string& name) { return name.empty() || parse<Index>(name); });
  if (schema != nullptr && schema->named) hints.names = schema->features;
  TableShape shape = find_shape_in_set(file, hints);

  const FileColumns columns{file.name(), shape.names};
  TableLayout layout = schema == nullptr  ? choose_columns(columns, options, !options.target_file.empty())
                       : shape.has_header ? match_by_name(columns, *schema, shape.warnings)
                                          : match_by_position(columns, *schema);
  if (schema != nullptr && (!schema->layout.scores_target || !options.target_file.empty())) layout.target = no_column;
  if (schema == nullptr && options.missing != Missing::error) {
    std::vector<Index> used = layout.features;
    if (layout.target != no_column) used.push_back(layout.target);
    judge_late_columns(file, used, shape);
  }
  agree_on_kinds(file.source(), shape);
  return TableReader(file, shape, layout, options, schema).read();
}

}  // namespace gramian::detail
