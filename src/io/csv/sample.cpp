#include "io/csv/sample.hpp"

#include <map>
#include <ranges>
#include <set>

#include "data/schema.hpp"
#include "io/amount.hpp"
#include "support/libsvm_text.hpp"

namespace gramian::detail {
namespace {

// All four are judgements. So many records are enough to outvote a title, a header and a few stray words.
constexpr Index sample_size = 100;
// A preamble is looked for within so many records, and so many bytes, which keeps the search to about a millisecond.
constexpr Index longest_preamble = 2000;
constexpr Index most_preamble_bytes = 1 << 18;
// So many records at the top may be titles, and so many further down show how wide the table is.
constexpr Index few_records = 10;

Record record_of(const Records& records) {
  std::span cells = records.filled_cells();
  // Where spaces part the cells, the # before a header is a cell of its own.
  if (records.dialect().separator == ' ' && cells.size() > 1 && records.is_comment() && cells[0].size() == 1)
    cells = cells.subspan(1);
  return {records.line(),
          {cells.begin(), cells.end()},
          std::ssize(records.cells()),
          std::ranges::count_if(cells, is_number)};
}

// The commonest size and its count. A tie goes to the larger size.
template <class SizeOf>
std::pair<Index, Index> commonest(std::span<const Record> records, const SizeOf& size_of) {
  std::map<Index, Index> counts;
  for (const Record& record : records) ++counts[std::invoke(size_of, record)];
  std::pair<Index, Index> best;
  for (const auto& entry : counts) best = entry.second >= best.second ? std::pair<Index, Index>(entry) : best;
  return best;
}

// Takes the comments at the top, and then records until the table has clearly begun and a sample of it is in hand.
std::vector<Record> first_records(const TextFile& file, char separator, std::vector<Record>& comments) {
  std::vector<Record> found;
  Index wanted = longest_preamble;
  Records records(file, {separator});
  const auto goes_on = [&] {
    const bool is_far = std::ssize(file.contents()) - std::ssize(records.rest()) > most_preamble_bytes;
    return std::ssize(found) < (is_far ? std::min(wanted, sample_size) : wanted) && records.next();
  };
  try {
    while (goes_on()) {
      Record record = record_of(records);
      if (found.empty() && records.is_comment() && std::ssize(comments) < longest_preamble) {
        comments.push_back(std::move(record));
        continue;
      }
      if (record.numbers >= 2 && 2 * record.numbers >= record.size())
        wanted = std::min(wanted, std::ssize(found) + sample_size);
      found.push_back(std::move(record));
    }
  } catch (const OpenQuote&) {
    // Beyond the sample, this is for the reader to report, once it has looked at the rows above.
    if (std::ssize(found) < sample_size) throw;
  }
  return found;
}

// The number of records above the table, if they are too many to be outvoted. The table starts where three records in
// a row are as wide as the last few. If numbers stand above that, it must start with a header.
Index preamble_size(std::span<const Record> records) {
  if (std::ssize(records) <= few_records) return 0;
  const Index width = commonest(records.last(few_records / 2), &Record::all_cells).first;
  const auto fits = [&](const Record& record, bool /*unused*/) {
    return record.all_cells == width && record.filled() > 1;
  };
  Index start = std::search_n(records.begin(), records.end(), 3, true, fits) - records.begin();
  if (start <= few_records || start == std::ssize(records)) return 0;
  const auto is_row = [&](const Record& record) { return record.all_cells == width && record.numbers > 0; };
  if (2 * std::ranges::count_if(records.first(start), is_row) > start) return 0;
  // R's header is a cell short.
  if (records[start].numbers > 0 && records[start - 1].numbers == 0 && records[start - 1].size() == width - 1 &&
      width > 2)
    --start;
  const bool has_header = records[start].numbers == 0 && records[start + 1].numbers > 0;
  return has_header || std::ranges::none_of(records.first(start),
                                            [](const Record& r) { return r.numbers > 0 || r.filled() > 1; })
             ? start
             : 0;
}

// A comment may be the header, as NumPy writes it, unless a header follows. Of several, the first is the header, and
// the others are units or the like.
void restore_header(const TextFile& file, std::span<const Record> comments, const ShapeHints& hints,
                    TableSample& sample) {
  std::vector<Record>& records = sample.records;
  const bool has_header = records[0].numbers == 0 && std::ranges::any_of(records, &Record::numbers);
  const auto is_wide = [&](const Record& comment) { return comment.size() == sample.width && sample.width > 1; };
  const Record* header = nullptr;
  // It may be followed by a rule, or by a line of units.
  for (const Record& comment : comments.last(std::min<std::size_t>(comments.size(), 3)) | std::views::reverse) {
    if (has_header || (header != nullptr && !is_wide(comment))) break;
    if (!is_wide(comment)) continue;
    const std::string_view first = comment.cells[0];
    if (is_number(first.substr(std::min(first.find_first_not_of("#% "), first.size())))) {
      sample.warnings.push_back(file.at(comment.line, "skipped as a comment"));
    } else if (comment.numbers == 0 || &comment == &comments.back()) {
      header = &comment;
    }
  }
  const auto named =
      std::ranges::find_if(comments, [&](const Record& comment) { return holds_all(comment, hints.names); });
  if (!has_header && named != comments.end() && named->size() >= sample.width - 1 &&
      !holds_all(records[0], hints.names))
    header = &*named;
  if (header != nullptr) records.insert(records.begin(), *header);
}

TableSample take_sample(const TextFile& file, char separator, const ShapeHints& hints) {
  std::vector<Record> comments;
  TableSample sample{separator, first_records(file, separator, comments)};
  std::vector<Record>& records = sample.records;
  if (records.empty()) std::swap(records, comments);
  if (const Index preamble = preamble_size(records); preamble > 0) {
    sample.warnings.push_back(file.at(records[preamble].line, "the lines above this one are skipped as a preamble"));
    records.erase(records.begin(), records.begin() + preamble);
  }
  if (std::ssize(records) > sample_size) records.erase(records.begin() + sample_size, records.end());
  std::tie(sample.width, sample.votes) = commonest(records, &Record::size);
  if (!comments.empty() && hints.header != false) restore_header(file, comments, hints, sample);
  return sample;
}

// Under the wrong separator, good quotes can look unclosed. The sample is then empty.
TableSample try_sample(const TextFile& file, char separator, const ShapeHints& hints) {
  try {
    return take_sample(file, separator, hints);
  } catch (const OpenQuote&) {
    return {separator};
  }
}

double share_of_numbers(const TableSample& sample) {
  double numbers = 0;
  for (const Record& record : sample.records) numbers += record.size() == sample.width ? record.numbers : 0;
  return numbers / static_cast<double>(std::max<Index>(sample.width * sample.votes, 1));
}

bool has_numbers(const TableSample& sample) { return std::ranges::any_of(sample.records, &Record::numbers); }

bool has_space(const Record& record) {
  return std::ranges::any_of(record.cells, [](const std::string& cell) { return cell.find(' ') != std::string::npos; });
}

// Spaces also stand inside cells, so they are taken for the separator only on good evidence.
bool spaces_are_better(const TableSample& spaces, const TableSample& other, const ShapeHints& hints) {
  if (spaces.width < 2 || 2 * spaces.votes <= std::ssize(spaces.records)) return false;
  const auto any_record = [](const TableSample& sample, const auto& test) {
    return std::ranges::any_of(sample.records, test);
  };
  // A comma before a space belongs to a table with commas, and index:value to LIBSVM text.
  const auto is_of_another_format = [&](const Record& r) {
    if (r.numbers == 0 || r.size() != spaces.width) return false;
    return std::ranges::any_of(r.cells, [](const std::string& cell) { return cell.ends_with(','); }) ||
           std::all_of(r.cells.begin() + 1, r.cells.end(),
                       [](const std::string& cell) { return parse_entry(cell).has_value(); });
  };
  if (any_record(spaces, is_of_another_format)) return false;
  // Here decimal commas, or a tab among the spaces, may have cut the lines in the wrong places.
  if (other.width >= 2) return share_of_numbers(spaces) > std::max(0.5, share_of_numbers(other));
  if (!hints.one_column_will_do) return true;
  return !any_record(spaces, [](const Record& r) { return r.size() == 1; }) &&
         !any_record(other, [&](const Record& r) { return holds_all(r, hints.names); });
}

}  // namespace

// The comma comes after the others, since decimal commas split a record too.
TableSample sample_table(const TextFile& file, const ShapeHints& hints) {
  std::optional<TableSample> words;
  for (const char separator : {'\t', ';', '|'}) {
    // Most files lack most of these, which is much quicker to see than a sample is to take.
    if (file.contents().substr(0, most_preamble_bytes).find(separator) == std::string_view::npos) continue;
    TableSample sample = try_sample(file, separator, hints);
    if (sample.width > 1 && (sample.records.size() == 1 || has_numbers(sample))) return sample;
    if (sample.width > 1 && !words) words = std::move(sample);
  }
  TableSample best = try_sample(file, ',', hints);
  if (words && (best.width < 2 || !has_numbers(best))) best = *std::move(words);
  if (best.width < 2 || 2 * std::ranges::count_if(best.records, has_space) > std::ssize(best.records)) {
    TableSample spaces = try_sample(file, ' ', hints);
    if (spaces_are_better(spaces, best, hints)) return spaces;
  }
  // If the commas left a quote open, this reports it.
  return best.records.empty() ? take_sample(file, ',', hints) : best;
}

bool holds_all(const Record& record, const std::vector<std::string>& names) {
  if (names.empty()) return false;
  std::set<std::string> cells;
  for (const std::string& cell : record.cells) cells.insert(name_key(cell));
  return std::ranges::all_of(names, [&](const std::string& name) { return cells.contains(name_key(name)); });
}

}  // namespace gramian::detail
