// What a GPU can do at most, to set a fit's time against.
#pragma once

#include <gramian/export.hpp>
#include <gramian/views.hpp>

namespace gramian {

/// The best rates that NVIDIA's own routines reach on one GPU.
struct Ceilings {
  /// Bytes a second in a copy within the GPU. Reads and writes both count.
  double copy = 0;
  /// Bytes a second from pinned host memory to the GPU.
  double upload = 0;
  /// Floating-point operations a second in a product of float32 matrices.
  double float32 = 0;
  /// The same in float64.
  double float64 = 0;
};

/// Measures them on the GPU cuda:`ordinal`, with square matrices of this order. It throws an Error if that cannot be
/// done.
GRAMIAN_API Ceilings measure_ceilings(int ordinal = 0, Index order = 4096);

}  // namespace gramian
