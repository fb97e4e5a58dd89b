// The one interface between the engines in src/ and the devices. Its operations are coarse, so that each back end
// is free to fuse, tile and cache. Arguments and results are in host memory unless they say otherwise, and every
// operation repeats bit for bit.
#pragma once

#include <bit>
#include <cstdint>
#include <gramian/context.hpp>
#include <memory>
#include <string>

#include "backend/data.hpp"
#include "backend/dual.hpp"
#include "backend/gram.hpp"

namespace gramian::backend {

// iterative.hpp has it.
class IterativeOperations;
// interior.hpp has it.
class InteriorOperations;

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // The bytes allowed for caches and work space.
  [[nodiscard]] virtual Index memory() const = 0;

  virtual DataOperations& data() = 0;
  virtual GramOperations& passes() = 0;
  virtual Algebra& algebra() = 0;
  virtual IterativeOperations& iteration() = 0;
  virtual InteriorOperations& interior() = 0;

  // Point p is row rows[p] of x. The plan and x must outlive the result. `memory` is its share, if not all.
  virtual std::unique_ptr<Points> points(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                                         Precision precision, const Watch& watch, Index memory = 0) = 0;
};

// Resources::memory by default. It is a power of two so that it seldom moves, since results can depend on it.
inline Index default_memory(Index free_bytes) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(free_bytes / 2)));
}

}  // namespace gramian::backend
