// The light passes over the caller's data.
#include <algorithm>

#include "common/parallel.hpp"
#include "common/rows.hpp"
#include "cpu/buffer.hpp"
#include "cpu/operations.hpp"

namespace gramian::backend::cpu {
namespace {

class HostStorage final : public Storage {
 public:
  explicit HostStorage(Index count) : numbers_(count) {}
  [[nodiscard]] Output output() const override { return {numbers_.data()}; }

 private:
  Buffer<double> numbers_;
};

// A column's absent entries come in at the end, as one.
std::vector<ColumnSums> sparse_column_sums(const Matrix& x, const Matrix& weights, std::span<const double> centre) {
  std::vector<ColumnSums> sums(x.columns());
  std::vector<double> listed(x.columns());
  double total = 0;
  for (Index row = 0; row < x.rows(); ++row) {
    const double share = (weights.columns() > 0 ? weights(row, 0) : 1) / static_cast<double>(x.rows());
    if (share == 0) continue;
    total += share;
    const auto [columns, values] = x.nonzeros(row);
    for (Index k = 0; k < std::ssize(values); ++k) {
      sums[columns[k]].add(values[k], centre[columns[k]], share);
      listed[columns[k]] += share;
    }
  }
  for (Index c = 0; c < x.columns(); ++c) {
    if (listed[c] < total) sums[c].add(0, centre[c], total - listed[c]);
  }
  return sums;
}

std::vector<double> sparse_distances(const Matrix& x, std::span<const double> centre) {
  std::vector distances(x.rows(), std::inner_product(centre.begin(), centre.end(), centre.begin(), 0.0));
  for (Index row = 0; row < x.rows(); ++row) {
    const auto [columns, values] = x.nonzeros(row);
    for (Index k = 0; k < std::ssize(values); ++k) distances[row] += values[k] * (values[k] - (2 * centre[columns[k]]));
    distances[row] = std::abs(distances[row]);
  }
  return distances;
}

class HostData final : public DataOperations {
 public:
  explicit HostData(int threads) : threads_(threads) {}

  std::vector<ColumnSums> column_sums(const Matrix& x, const Matrix& weights, std::span<const double> centre,
                                      const Watch& watch) override {
    if (x.sparse != nullptr) return sparse_column_sums(x, weights, centre);
    constexpr Index most_parts = 64;
    const Index grain = std::max({rows_per_task(x.columns()), ceil_div(x.rows(), most_parts), Index{64}});
    const double unit = 1 / static_cast<double>(x.rows());
    std::vector<std::vector<ColumnSums>> parts(ceil_div(x.rows(), grain));
    parallel_runs(threads_, x.rows(), grain, [&](Index first, Index count) {
      std::vector<ColumnSums>& part = parts[first / grain];
      part.resize(x.columns());
      for (Index row = first; row < first + count; ++row) {
        if (row % 4096 == 0 || row == first) watch.check();
        const double weight = weights.columns() > 0 ? weights(row, 0) : 1;
        if (weight == 0) continue;
        for_each_in_row(x, row,
                        [sums = part.data(), middle = centre.data(), share = weight * unit](Index c, double value) {
                          sums[c].add(value, middle[c], share);
                        });
      }
    });
    std::vector<ColumnSums> whole(x.columns());
    for (const auto& part : parts) {
      for (Index c = 0; c < x.columns(); ++c) whole[c].merge(part[c]);
    }
    return whole;
  }

  std::vector<double> squared_distances(const Matrix& x, std::span<const double> centre, const Watch& watch) override {
    if (x.sparse != nullptr) return sparse_distances(x, centre);
    std::vector<double> distances(x.rows());
    parallel_runs(threads_, x.rows(), rows_per_task(x.columns()), [&](Index first, Index count) {
      watch.check();
      for (Index row = first; row < first + count; ++row) distances[row] = squared_distance(x, row, centre.data());
    });
    return distances;
  }

  std::vector<double> gather(const Matrix& x, std::span<const Index> rows) override {
    std::vector<double> values(rows.size() * x.columns());
    parallel_runs(threads_, std::ssize(rows), rows_per_task(x.columns()), [&](Index first, Index count) {
      for (Index k = first; k < first + count; ++k) copy_row(x, rows[k], values.data() + (k * x.columns()));
    });
    return values;
  }

  std::unique_ptr<Storage> allocate(Index count) override { return std::make_unique<HostStorage>(count); }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<DataOperations> make_data_operations(int threads) { return std::make_unique<HostData>(threads); }

}  // namespace gramian::backend::cpu
