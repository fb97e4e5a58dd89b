// Light passes over the caller's data, where they lie. Rows of weight 0 do not count.
#pragma once

#include <functional>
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
  // The population variance. It takes a second pass, so it is empty unless it is asked for.
  std::vector<double> variance;
  // Whether every number is finite. If not, the other members mean nothing.
  bool finite = true;
  // Whether so few of the numbers are listed that the rows are best kept sparse.
  bool very_sparse = false;
  // The number of features that were left out because they are 0 in every row.
  Index zero_columns = 0;
};

struct RowWeights {
  // One column, or none.
  backend::Matrix column = {};
  double mean = 1;
};

enum class Variance { skip, find };

ColumnStatistics column_statistics(Runtime& runtime, const backend::Matrix& x, const RowWeights& weights,
                                   Variance variance, const backend::Watch& watch);
// The same from a function that makes one pass over the rows, and returns each column's sums about a centre.
using SumsAbout = std::function<std::vector<backend::ColumnSums>(std::span<const double> centre)>;
ColumnStatistics column_statistics(const SumsAbout& sums_about, Index count, double mean_weight, Variance variance);

// All of x in host memory, row after row.
std::vector<double> host_copy(Runtime& runtime, const backend::Matrix& x);

// Some rows in host memory: as sparse rows if x is very sparse, and otherwise as doubles, row after row.
Numbers copy_rows(Runtime& runtime, const backend::Matrix& x, std::span<const Index> rows);

// Throws if the numbers lie in a mapped file that has been cut or changed. Call it after their last use.
void require_intact(const FeatureStore& x, const TargetStore& y = {});

struct Cell {
  Index row;
  Index column;
  double value;
};

// The first cell that is not finite, in a row whose weight is not 0.
std::optional<Cell> find_not_finite(Runtime& runtime, const backend::Matrix& x, const backend::Matrix& weights = {});

}  // namespace gramian::detail
