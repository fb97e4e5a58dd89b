// The product Φv, brought to the host.
#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/iterative.hpp"

namespace gramian::detail {

// `scores` has one number for each output of each row, row after row.
inline void write_scores(backend::Backend& device, backend::TermMatrix& phi, std::span<const double> v, Index outputs,
                         std::span<double> scores, const backend::Watch& watch) {
  const auto storage = device.data().allocate(std::ssize(scores));
  const backend::RowTask task{.loss = {},
                              .outputs = outputs,
                              .arrays = {.scores = storage->output().data},
                              .step = backend::RowStep::keep_scores};
  phi.pass({task, v}, watch);
  device.iteration().fetch(task.arrays.scores, scores);
}

}  // namespace gramian::detail
