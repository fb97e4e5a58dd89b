// Tasks that every rank could do, since each has all the data, and that they take in turns. By default there is one
// rank.
#pragma once

#include <functional>
#include <gramian/views.hpp>
#include <span>
#include <vector>

namespace gramian::detail {

struct WorkShare {
  int rank = 0;
  int ranks = 1;
  // Replaces each number by its sum over the ranks. Every rank makes the call.
  std::function<void(std::span<double>)> add_up = [](std::span<double> /*alone*/) {};

  [[nodiscard]] std::vector<Index> own_of(std::span<const Index> tasks) const {
    std::vector<Index> own;
    for (Index k = rank; k < std::ssize(tasks); k += ranks) own.push_back(tasks[k]);
    return own;
  }
};

}  // namespace gramian::detail
