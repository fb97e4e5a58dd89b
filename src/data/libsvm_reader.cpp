// LIBSVM text: a line is `label index:value ...`, and an absent index is a zero.
#include <algorithm>
#include <cmath>
#include <limits>

#include "common/rows.hpp"
#include "data/columns.hpp"
#include "data/readers.hpp"
#include "runtime/runtime.hpp"

namespace gramian::detail {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

// The next word, or nothing at the end of the line or at a comment.
std::string_view take_word(std::string_view& rest) {
  const char* begin = std::find_if_not(rest.begin(), rest.end(), is_blank);
  const char* end = std::find_if(begin, rest.end(), [](char c) { return is_blank(c) || c == '#'; });
  rest = {end, rest.end()};
  return {begin, end};
}

// A fault in the very first row suggests the wrong format.
std::string_view advice(Index row) { return row == 0 ? "; if this is a table, name it .csv or use --format csv" : ""; }

class LibsvmReader {
 public:
  LibsvmReader(const TextFile& file, const Schema* schema) : file_(file), schema_(schema) {
    file.for_each_line([&](Index number, std::string_view line) {
      if (const std::string_view label = take_word(line); !label.empty()) {
        lines_.push_back(number);
        read_label(number, label);
        read_entries(number, line);
      }
      return true;
    });
    if (targets_.size() == 0) fail("{}: there are no rows", file.name());
  }

  Stores finish(const ReadOptions& options) && {
    const Index rows = targets_.size();
    FeatureStore store;
    store.file = file_.name();
    store.lines = std::move(lines_);
    const std::vector<Index> indices = schema_ != nullptr ? indices_of_model() : choose_indices(options);
    const Index columns = std::ssize(indices);
    require_memory(8 * static_cast<double>(columns) * static_cast<double>(rows), extent());

    std::vector<double> values(rows * columns);
    Index unknown = -1;
    const bool adjacent = columns > 0 && indices.back() - indices.front() + 1 == columns;
    for (Index row = 0; row < rows && columns > 0; ++row) {
      for (Index k = starts_[row]; k < starts_[row + 1]; ++k) {
        const auto [index, value] = entries_[k];
        if (index < indices.front() || index > indices.back()) {
          if (value != 0) unknown = index;
          continue;
        }
        const Index c = adjacent ? index - indices.front() : std::ranges::lower_bound(indices, index) - indices.begin();
        if (indices[c] == index) values[(row * columns) + c] = value;
      }
    }
    if (unknown >= 0 && schema_ != nullptr) {
      store.warnings.push_back(
          fmt::format("{}: features that the model never saw, such as index {}, are ignored", file_.name(), unknown));
    }
    store.values = {std::move(values), rows, columns};
    for (const Index index : indices) store.names.push_back(default_name(index - 1));
    store.layout = {.width = columns, .features = first_numbers(columns), .indexed = true};
    return {std::move(store), std::move(targets_).finish()};
  }

 private:
  struct Entry {
    Index index;
    double value;
  };

  [[nodiscard]] std::string extent() const {
    return fmt::format("{}: {} with indices up to {}", file_.name(), counted(targets_.size(), "row"), highest_);
  }

  // The index of each feature, ascending.
  [[nodiscard]] std::vector<Index> choose_indices(const ReadOptions& options) const {
    constexpr double bytes_for_a_name = 128;
    require_memory(static_cast<double>(highest_) * (bytes_for_a_name + (8 * static_cast<double>(targets_.size()))),
                   extent());
    std::vector<Index> indices = first_numbers(highest_ + 1);
    if (lowest_ > 0) indices.erase(indices.begin());
    if (options.drop.empty()) return indices;
    std::vector<std::string> names(indices.size());
    std::ranges::transform(indices, names.begin(), [](Index index) { return default_name(index - 1); });
    std::vector<Index> kept = choose_columns({file_.name(), names}, options, true).features;
    for (Index& position : kept) position = indices[position];
    return kept;
  }

  // A model of a table takes its features in their order.
  [[nodiscard]] std::vector<Index> indices_of_model() const {
    require_no_categories(file_.name(), *schema_);
    std::vector<Index> indices;
    for (const std::string& name : schema_->features) {
      const Index before = indices.empty() ? -1 : indices.back();
      const auto own = schema_->layout.indexed && name.starts_with('x') ? parse<int>(name.substr(1)) : std::nullopt;
      indices.push_back(own && *own > before ? *own : std::max<Index>(before + 1, 1));
    }
    return indices;
  }

  void read_label(Index line, std::string_view word) {
    const std::optional<double> label = parse<double>(word);
    if (label && std::isfinite(*label)) {
      targets_.add_number(*label, word);
    } else if (word.find(':') != std::string_view::npos) {
      file_.fail_at(line, "the line starts with {}, where its label belongs", quote(word));
    } else {
      file_.fail_at(line, "the label {} is not a finite number{}", quote(word), advice(targets_.size()));
    }
  }

  void read_entries(Index line, std::string_view rest) {
    for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
      if (!word.starts_with("qid:")) entries_.push_back(read_entry(line, word));
    }
    const std::span row(entries_.begin() + starts_.back(), entries_.end());
    if (!std::ranges::is_sorted(row, {}, &Entry::index)) std::ranges::sort(row, {}, &Entry::index);
    if (const auto twice = std::ranges::adjacent_find(row, {}, &Entry::index); twice != row.end()) {
      file_.fail_at(line, "index {} appears twice", twice->index);
    }
    if (!row.empty()) {
      lowest_ = std::min(lowest_, row.front().index);
      highest_ = std::max(highest_, row.back().index);
    }
    starts_.push_back(std::ssize(entries_));
  }

  [[nodiscard]] Entry read_entry(Index line, std::string_view word) const {
    const char* colon = std::find(word.begin(), word.end(), ':');
    if (colon == word.end())
      file_.fail_at(line, "expected index:value, found {}{}", quote(word), advice(targets_.size() - 1));
    const std::optional<Index> index = parse<Index>({word.begin(), colon});
    const std::optional<double> value = parse<double>({colon + 1, word.end()});
    if (!index || *index < 0 || *index == std::numeric_limits<Index>::max()) {
      file_.fail_at(line, "the index in {} is not a whole number from 0 up", quote(word));
    }
    if (!value || !std::isfinite(*value)) file_.fail_at(line, "the value in {} is not a finite number", quote(word));
    return {*index, *value};
  }

  const TextFile& file_;
  const Schema* schema_;
  TargetBuilder targets_;
  std::vector<Index> lines_;
  std::vector<Entry> entries_;
  std::vector<Index> starts_{0};
  Index lowest_ = 1;
  Index highest_ = 0;
};

}  // namespace

Stores read_libsvm(const TextFile& file, const ReadOptions& options, const Schema* schema) {
  return LibsvmReader(file, schema).finish(options);
}

}  // namespace gramian::detail
