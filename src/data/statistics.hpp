// Light passes over the caller's data, where they lie. Rows of weight 0 do not count.
#pragma once

#include <optional>
#include <vector>

#include "data/stores.hpp"
#include "runtime/runtime.hpp"

namespace gramian::detail {

struct ColumnStatistics {
  std::vector<double> least;
  std::vector<double> greatest;
  std::vector<double> mean;
  std::vector<double> share_of_zeros;
  // The population's. It takes a second pass, so it is empty unless it is asked for.
  std::vector<double> variance;
  // If not, the rest means nothing.
  bool finite = true;
  bool thin = false;
  // As FeatureStore's.
  Index zero_columns = 0;
};

struct RowWeights {
  // One column, or none.
  backend::Matrix column = {};
  double mean = 1;
};

enum class Variance { skip, find };

// Of the rows of every rank of the group.
ColumnStatistics column_statistics(Runtime& runtime, const backend::Matrix& x, const RowWeights& weights,
                                   Variance variance, const backend::Watch& watch, const Group& group = {});

// Row after row.
std::vector<double> host_copy(Runtime& runtime, const backend::Matrix& x);

// Some rows in host memory: doubles side by side or, if x is thin, sparse.
Numbers copy_rows(Runtime& runtime, const backend::Matrix& x, std::span<const Index> rows);

struct Cell {
  Index row;
  Index column;
  double value;
};

// The first that is not finite.
std::optional<Cell> find_not_finite(Runtime& runtime, const backend::Matrix& x, const backend::Matrix& weights = {});

}  // namespace gramian::detail
