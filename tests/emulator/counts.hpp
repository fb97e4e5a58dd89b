#pragma once

namespace emulator {

// What the host has asked of the device so far. The module exports them through the C function
// `gramian_emulator_counts`.
struct Counts {
  long launches = 0;
  long waits = 0;
  long allocations = 0;
  long live_allocations = 0;
  long bytes_to_host = 0;
  // A test sets this: the allocation fails, once, that is asked for when `allocations` has this value.
  long refused_allocation = -1;
};

}  // namespace emulator
