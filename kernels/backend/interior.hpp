// What the interior point asks of a device, beside the Gram engine's passes. Every `double*` is into a Storage of the
// back end's, so that a step moves nothing of the rows' size between the host and the device.
#pragma once

#include "backend/watch.hpp"
#include "common/interior.hpp"
#include "common/plans.hpp"

namespace gramian::backend {

class InteriorOperations {
 public:
  virtual ~InteriorOperations() = default;

  // Needs, for these two: at least one row.
  virtual interior::Totals sweep(const interior::Vectors& vectors, const interior::Sweep& sweep) = 0;
  // Φw. The design has no targets or weights, and w one column.
  virtual void evaluate(const Design& design, const Dense& w, double* place, const Watch& watch) = 0;
};

}  // namespace gramian::backend
