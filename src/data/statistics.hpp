// One pass over the caller's data, on the host. It is also where numbers that are not finite are refused.
#pragma once

#include <gramian/data.hpp>
#include <span>
#include <vector>

#include "backend.hpp"

namespace gramian::detail {

struct ColumnStatistics {
  std::vector<double> least;
  std::vector<double> greatest;
  std::vector<double> mean;
  std::vector<double> share_of_zeros;
};

// `what` is the name of the matrix in an error. The result does not depend on `threads`.
ColumnStatistics column_statistics(const MatrixView& x, std::string_view what, int threads,
                                   const backend::Watch& watch);

// ‖row − centre‖² for each row.
std::vector<double> squared_distances(const MatrixView& x, std::span<const double> centre, int threads,
                                      const backend::Watch& watch);

// Names the first cell that is not finite, if there is one.
void require_finite(const MatrixView& x, std::string_view what);

// What every fit needs: rows, features, and a target for each row.
void require_training_shape(const Features& x, const Targets& y, std::string_view kind);

}  // namespace gramian::detail
