#include "io/csv/piece.hpp"

#include <algorithm>

#include "io/csv/records.hpp"

namespace gramian::detail {
namespace {

class PieceReader {
 public:
  PieceReader(const TablePlan& plan, double* cells) : plan_(plan), next_(cells) {
    piece_.levels.resize(plan.categories);
  }

  TablePiece read(Records& records) && {
    while (records.next()) {
      line_ = piece_.lines.emplace_back(records.line());
      piece_.continued_lines += records.last_line() - line_;
      take_cells(records.cells());
      read_row();
    }
    // So many values are a quantity, whose spellings are never shown.
    if (std::ssize(piece_.spellings) > max_classes) piece_.spellings.clear();
    return std::move(piece_);
  }

 private:
  void take_cells(std::span<const std::string_view> cells) {
    const TableShape& shape = plan_.shape;
    const Index end = shape.margin + shape.width();
    while (std::ssize(cells) > end && cells.back().empty()) cells = cells.first(cells.size() - 1);
    if (std::ssize(cells) != end) {
      const bool unnamed = shape.has_header && line_ == shape.first_line && std::ssize(cells) == end + 1;
      plan_.file.fail_at(
          line_, "the row has {}, and the table has {}{}", counted(std::ssize(cells), "cell"), end,
          unnamed ? "; if rows start with a label, give that column a name or an empty cell in the header" : "");
    }
    cells_ = cells.subspan(shape.margin);
  }

  void read_row() {
    const TableLayout& layout = plan_.layout;
    for (auto category = plan_.category_of.begin(); const Index c : layout.features) {
      const Index k = *category++;
      *next_++ = k == no_column ? number(c) : text(c, piece_.levels[k]);
    }
    if (const Index c = layout.weights; c != no_column && piece_.weights.emplace_back(number(c)) < 0) {
      plan_.file.fail_at(line_, "the weight {} in column {} is negative", cells_[c], name(c));
    }
    if (const Index c = layout.target; c != no_column) {
      const double value = piece_.targets.emplace_back(plan_.text_target ? text(c, piece_.labels) : number(c));
      if (!plan_.text_target && !std::isnan(value) && std::ssize(piece_.spellings) <= max_classes)
        piece_.spellings.try_emplace(value, cells_[c]);
    }
  }

  double number(Index column) {
    const double value = piece_.marks.read(line_, cells_[column]);
    if (!std::isnan(value)) return value;
    return is_missing(cells_[column]) ? allowed_hole(column) : refuse_word(column);
  }

  double text(Index column, DistinctTexts& texts) const {
    const std::string_view cell = cells_[column];
    if (const double known = texts.find(cell); !std::isnan(known)) return known;
    return is_missing(cell) ? allowed_hole(column) : texts.add(cell, line_);
  }

  [[nodiscard]] double allowed_hole(Index column) const {
    const bool is_target = column == plan_.layout.target;
    if (plan_.allows_holes || (is_target && plan_.for_model)) return hole;
    const std::string_view cell = cells_[column];
    plan_.file.fail_at(line_, "column {} {}; {}", name(column),
                       cell.empty() ? "is empty" : fmt::format("has no value ({})", cell),
                       plan_.for_model ? "fit with --missing mean to have holes filled, or use --missing drop"
                       : is_target || column == plan_.layout.weights ? "use --missing drop"
                                                                     : "use --missing drop or --missing mean");
  }

  [[noreturn]] double refuse_word(Index column) const {
    const std::string_view cell = cells_[column];
    std::string_view advice;
    if (cell.starts_with('#')) {
      advice = "; mend or empty the cell";
    } else if (column == plan_.layout.target && !plan_.for_model) {
      advice = ", though most of the column is; labels must be all numbers, or mostly words";
    } else if (cell.find_first_of("0123456789") != std::string_view::npos) {
      advice = "; write it with no unit or thousands mark";
    } else if (line_ == plan_.shape.first_line &&
               std::ranges::none_of(cells_, [](auto each) { return cell_number(each).has_value(); })) {
      advice = "; if this is a row of units, delete it";
    }
    plan_.file.fail_at(line_, "column {} holds {}, which is not a finite number{}", name(column), quote(cell), advice);
  }

  [[nodiscard]] std::string name(Index column) const { return quote(plan_.shape.names[column]); }

  const TablePlan& plan_;
  double* next_;
  TablePiece piece_;
  // The row in hand.
  Index line_ = 0;
  std::span<const std::string_view> cells_;
};

}  // namespace

TablePiece read_piece(const TablePlan& plan, std::string_view text, Index offset, double* cells) {
  Records records(plan.file, plan.shape.separator, text, offset);
  return PieceReader(plan, cells).read(records);
}

}  // namespace gramian::detail
