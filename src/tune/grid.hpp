// The combinations that a search tries.
#pragma once

#include <gramian/tune.hpp>

#include "training/training.hpp"

namespace gramian::detail {

struct Candidate {
  ModelOptions options;
  Trial trial = {};
  // If the iterative engine fits it, the option along which one fit can start from another.
  std::string path_option = {};

  // Whether the two differ only in these options.
  [[nodiscard]] bool is_like(const Candidate& other, std::initializer_list<std::string_view> but_for) const;
};

// Throws an OptionError for a list that the kind has no use for, or a value that is wrong.
std::vector<Candidate> make_grid(const ModelOptions& options, const Search& search);

bool has_lists(const Search& search);
// Lists that suit the kind and the scales of the data.
Search suggest_lists(Training& training, const ModelOptions& options);

// A warning for each option whose best value is the least or the greatest of its list.
std::vector<std::string> edge_warnings(std::span<const Candidate> grid, const Trial& best);

}  // namespace gramian::detail
