#pragma once

#include <cstdint>

namespace gramian::detail {

// A nonzero of Φ as coordinate descent keeps it, in a list for its row or its column. Float32 halves the memory that a
// sweep reads. The gap is checked on the true Φ.
struct PackedEntry {
  std::int32_t place;
  float value;
};

}  // namespace gramian::detail
