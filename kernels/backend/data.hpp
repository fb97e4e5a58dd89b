// A device's memory, and its light passes over the caller's data.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend/watch.hpp"
#include "common/column_sums.hpp"
#include "common/matrix.hpp"

namespace gramian::backend {

// Numbers in the back end's own memory.
class Storage {
 public:
  virtual ~Storage() = default;
  [[nodiscard]] virtual Output output() const = 0;
};

class DataOperations {
 public:
  virtual ~DataOperations() = default;

  // `weights` has one column or none. On the CPU the result does not depend on the threads.
  virtual std::vector<ColumnSums> column_sums(const Matrix& x, const Matrix& weights, std::span<const double> centre,
                                              const Watch& watch) = 0;
  // ‖row − centre‖² for each row.
  virtual std::vector<double> squared_distances(const Matrix& x, std::span<const double> centre,
                                                const Watch& watch) = 0;
  // These rows of x, row after row. Needs: x in this back end's memory.
  virtual std::vector<double> gather(const Matrix& x, std::span<const Index> rows) = 0;
  virtual std::unique_ptr<Storage> allocate(Index count) = 0;
};

}  // namespace gramian::backend
