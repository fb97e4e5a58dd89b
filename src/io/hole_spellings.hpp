#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace gramian::detail {

// The ways in which a file writes that a cell has no value. Letter case is ignored, and an empty cell is always a hole.
class HoleSpellings {
 public:
  explicit HoleSpellings(const std::optional<std::vector<std::string>>& given) {
    for (const std::string& word :
         given.value_or(std::vector<std::string>{"na", "nan", "n/a", "#n/a", "<na>", "null", "?"})) {
      words_.push_back(lower_case(trim(word)));
      longest_ = std::max(longest_, word.size());
      if (const std::optional number = parse<double>(trim(word))) numbers_.push_back(*number);
    }
    std::erase_if(numbers_, [](double number) { return !std::isfinite(number); });
  }

  [[nodiscard]] bool contains(std::string_view cell) const {
    return cell.empty() || (cell.size() <= longest_ && std::ranges::count(words_, lower_case(cell)) > 0);
  }
  // A number that stands for a hole, as -999 often does, does so however it is written.
  [[nodiscard]] bool contains(double value) const { return std::ranges::count(numbers_, value) > 0; }
  [[nodiscard]] bool has_numbers() const { return !numbers_.empty(); }

 private:
  std::vector<std::string> words_;
  std::vector<double> numbers_;
  std::size_t longest_ = 0;
};

}  // namespace gramian::detail
