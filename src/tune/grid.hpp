// The combinations that a search tries.
#pragma once

#include <gramian/tune.hpp>

#include "training/training.hpp"

namespace gramian::detail {

struct Candidate {
  ModelOptions options;
  Trial trial = {};

  // Whether the two differ only in these options.
  [[nodiscard]] bool is_like(const Candidate& other, std::initializer_list<std::string_view> but_for) const;
};

std::string_view kind_of(const ModelOptions& options);

// Throws an OptionError for a list that the kind has no use for, or a value that is wrong.
std::vector<Candidate> make_grid(const ModelOptions& options, const Search& search);

bool has_lists(const Search& search);
// Fills in the lists, about the scales of the data.
void suggest_lists(Training& training, const ModelOptions& options, Search& search);

// One for each option whose best value is the least or the greatest of its list.
std::vector<std::string> edge_warnings(std::span<const Candidate> grid, const Trial& best);

}  // namespace gramian::detail
