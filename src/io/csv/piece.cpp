#include "io/csv/piece.hpp"

#include <algorithm>

#include "io/csv/records.hpp"
#include "support/dates.hpp"
#include "support/unicode.hpp"

namespace gramian::detail {
namespace {

class PieceReader {
 public:
  PieceReader(const TablePlan& plan, std::span<double> cells) : plan_(plan), room_(cells) {
    piece_.levels.resize(plan.categories);
    piece_.marks = piece_.target_marks = DecimalMarks(plan.shape.thousands);
  }

  TablePiece read(Records& records) && {
    while (records.next()) {
      line_ = records.line();
      const bool is_row = take_cells(records) && meets_condition();
      piece_.other_lines += records.last_line() - line_ + (is_row ? 0 : 1);
      if (is_row) read_row();
    }
    // So many values are a quantity, whose spellings are never shown.
    if (std::ssize(piece_.spellings) > max_classes) piece_.spellings.clear();
    return std::move(piece_);
  }

 private:
  // Returns false for a comment, and for the header where it comes again in tables that were joined.
  bool take_cells(const Records& records) {
    const TableShape& shape = plan_.shape;
    std::span cells = records.cells();
    if (const std::size_t size = shape.header.size(); size > 1 && size <= cells.size() &&
                                                      cells[size - 1] == shape.header.back() &&
                                                      std::ranges::equal(records.filled_cells(), shape.header)) {
      if (piece_.repeated_header == 0) piece_.repeated_header = line_;
      return false;
    }
    const Index end = shape.margin + shape.width();
    while (std::ssize(cells) > end && cells.back().empty()) cells = cells.first(cells.size() - 1);
    if (std::ssize(cells) != end) {
      if (records.is_comment() || (cells.size() == 1 && cells[0].find_first_of("#%") == 0)) return false;
      const bool unnamed = shape.has_header && line_ == shape.first_line && std::ssize(cells) == end + 1;
      plan_.file.fail_at(
          line_, "the row has {}, and the table has {}{}", counted(std::ssize(cells), "cell"), end,
          unnamed ? "; if rows start with a label, give that column a name or an empty cell in the header" : "");
    }
    cells_ = cells.subspan(shape.margin);
    return true;
  }

  void read_row() {
    const TableLayout& layout = plan_.layout;
    // The room was measured by counting the lines, so it can run out only if they have changed since.
    if (room_.size() < layout.features.size()) plan_.file.fail_at(line_, "the file changed while it was being read");
    piece_.lines.push_back(line_);
    double* next = room_.data();
    room_ = room_.subspan(layout.features.size());
    for (auto category = plan_.category_of.begin(); const Index c : layout.features) {
      const Index k = *category++;
      *next++ = k == no_column ? number(c, piece_.marks) : text(c, piece_.levels[k]);
    }
    if (const Index c = layout.weights;
        c != no_column && piece_.weights.emplace_back(number(c, piece_.marks)) < 0 && !will_be_dropped()) {
      plan_.file.fail_at(line_, "the weight {} in column {} is negative", cells_[c], name(c));
    }
    if (plan_.formula.target) piece_.targets.push_back(computed_target(*plan_.formula.target));
    if (layout.target == no_column) return;
    piece_.targets.push_back(plan_.text_target ? text(layout.target, piece_.labels) : numeric_target(layout.target));
  }

  // Reads an expression's cells into operands_. It returns the first of their columns that has no number, if any.
  Index read_operands(const RowExpression& expression, DecimalMarks& marks) {
    operands_.clear();
    for (const auto& [column, wanted] : expression.cells) {
      const double value = !wanted           ? number_or_nan(column, marks)
                           : is_hole(column) ? hole
                                             : static_cast<double>(folded(cells_[column]) == *wanted);
      if (std::isnan(value)) return column;
      operands_.push_back(value);
    }
    return no_column;
  }

  // As in R, a row does not meet a condition that a hole leaves undecided.
  bool meets_condition() {
    if (!plan_.formula.condition) return true;
    const Index lacking = read_operands(*plan_.formula.condition, piece_.marks);
    if (lacking != no_column && !is_hole(lacking)) refuse_word(lacking);
    return lacking == no_column && std::abs(plan_.formula.condition->value(operands_)) > 0;
  }

  double computed_target(const RowExpression& target) {
    const Index lacking = read_operands(target, plan_.for_model ? piece_.target_marks : piece_.marks);
    if (lacking != no_column) return !plan_.for_model ? not_a_number(lacking) : is_hole(lacking) ? hole : unreadable;
    const double value = target.value(operands_);
    if (std::isfinite(value)) return value;
    if (plan_.for_model || will_be_dropped()) return hole;
    plan_.file.fail_at(line_, "the target {} is {}; `where` can leave such rows out", quote(target.text),
                       std::isnan(value) ? "not a number" : "infinite");
  }

  double numeric_target(Index column) {
    const double value = number(column, plan_.for_model ? piece_.target_marks : piece_.marks);
    if (std::isfinite(value) && std::ssize(piece_.spellings) <= max_classes)
      piece_.spellings.try_emplace(value, cells_[column]);
    if (is_long(value)) piece_.long_targets.emplace_back(cells_[column]);
    return value;
  }

  double number(Index column, DecimalMarks& marks) {
    const double value = number_or_nan(column, marks);
    return std::isnan(value) ? not_a_number(column) : value;
  }

  double number_or_nan(Index column, DecimalMarks& marks) const {
    return plan_.has_plain_numbers ? marks.read(line_, cells_[column]) : special_number(column, marks);
  }

  double special_number(Index column, DecimalMarks& marks) const {
    if (is_numeric_hole(column)) return hole;
    if (plan_.formula.is_date[column]) return parse_date(cells_[column]).value_or(hole);
    const std::string& unit = plan_.shape.units[column];
    return unit.empty() ? marks.read(line_, cells_[column]) : marks.read_amount(line_, cells_[column], unit);
  }

  [[nodiscard]] double not_a_number(Index column) const {
    if (is_hole(column)) return allowed_hole(column);
    if (plan_.for_model && column == plan_.layout.target) return unreadable;
    if (!will_be_dropped()) refuse_word(column);
    return hole;
  }

  double text(Index column, DistinctTexts& texts) const {
    const std::string_view cell = cells_[column];
    if (const double known = texts.find(cell); !std::isnan(known)) return known;
    if (is_hole(column)) return allowed_hole(column);
    const std::vector<std::string>& header = plan_.shape.header;
    if (header.size() > 1 && std::ranges::count(header, cell) > 0 && std::ranges::is_permutation(cells_, header))
      plan_.file.fail_at(line_, "the header comes again here, with its columns in another order");
    return texts.add(cell, line_);
  }

  [[nodiscard]] bool is_numeric_hole(Index column) const {
    const HoleSpellings& holes = plan_.file.holes();
    if (!holes.has_numbers()) return false;
    const ShortDecimal quick(cells_[column]);
    return holes.contains(quick.valid ? quick.value : parse<double>(cells_[column]).value_or(hole));
  }

  [[nodiscard]] bool is_hole(Index column) const {
    return column != no_column && (plan_.file.holes().contains(cells_[column]) || is_numeric_hole(column));
  }

  // Nothing in a row that will be dropped for a hole is a fault.
  [[nodiscard]] bool will_be_dropped() const {
    const TableLayout& layout = plan_.layout;
    if (plan_.missing == Missing::drop && std::ranges::any_of(layout.features, [&](Index c) { return is_hole(c); }))
      return true;
    if (plan_.missing == Missing::error || plan_.for_model) return false;
    const auto is_empty = [&](const RowExpression::Cell& cell) { return is_hole(cell.column); };
    return is_hole(layout.target) || is_hole(layout.weights) ||
           (plan_.formula.target && std::ranges::any_of(plan_.formula.target->cells, is_empty));
  }

  [[nodiscard]] double allowed_hole(Index column) const {
    const bool is_target = column == plan_.layout.target;
    if (plan_.allows_holes || (is_target && plan_.for_model)) return hole;
    const std::string_view cell = cells_[column];
    const bool may_be_level =
        !plan_.for_model && !cell.empty() && !plan_.shape.numeric[column] && !plan_.formula.is_date[column];
    plan_.file.fail_at(
        line_, "column {} {}; {}{}", name(column), cell.empty() ? "is empty" : fmt::format("has no value ({})", cell),
        plan_.for_model ? "fit with `missing = Missing::mean` to have holes filled, or use `missing = Missing::drop`"
        : is_target || column == plan_.layout.weights ? "use `missing = Missing::drop`"
                                                      : "use `missing = Missing::drop` or `missing = Missing::mean`",
        may_be_level ? fmt::format(", or, if {} is a value, list the true holes with `holes`", cell) : "");
  }

  [[noreturn]] void refuse_word(Index column) const {
    const std::string_view cell = cells_[column];
    if (plan_.formula.is_date[column]) {
      plan_.file.fail_at(line_,
                         "column {} holds {}, which is not a date as ISO 8601 writes one, such as 2024-05-18 17:30",
                         name(column), quote(cell));
    }
    if (is_number(cell)) {
      const std::string& unit = plan_.shape.units[column];
      plan_.file.fail_at(line_, "column {} holds {}, and its other numbers {}; write them all alike", name(column),
                         quote(cell), unit.empty() ? "have no unit" : "are in " + unit);
    }
    std::string_view advice = plan_.for_model ? "" : "; if it marks a hole, list it with `holes`";
    if (cell.starts_with('#')) {
      advice = "; mend or empty the cell";
    } else if (column == plan_.layout.target) {
      advice = ", though most of the column is; labels must be all numbers, or mostly words";
    } else if (cell.find_first_of("0123456789") != std::string_view::npos) {
      advice = plan_.for_model ? "; write it with no unit"
                               : "; write it with no unit or, if the column holds codes, leave it out with `drop`";
    } else if (line_ == plan_.shape.first_line && std::ranges::none_of(cells_, is_number)) {
      advice = "; if this is a row of units, delete it";
    }
    plan_.file.fail_at(line_, "column {} holds {}, which is not a finite number{}", name(column), quote(cell), advice);
  }

  [[nodiscard]] std::string name(Index column) const { return quote(plan_.shape.names[column]); }

  const TablePlan& plan_;
  std::span<double> room_;
  TablePiece piece_;
  // The row in hand.
  Index line_ = 0;
  std::span<const std::string_view> cells_;
  std::vector<double> operands_;
};

}  // namespace

TablePiece read_piece(const TablePlan& plan, std::string_view text, Index offset, std::span<double> cells) {
  Records records(plan.file, plan.shape.dialect, text, offset);
  return PieceReader(plan, cells).read(records);
}

}  // namespace gramian::detail
