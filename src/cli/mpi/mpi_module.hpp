#pragma once

#include <gramian/communicator.hpp>
#include <memory>

namespace gramian::cli {

// What libgramian_mpi.so exports, as the C symbol `gramian_mpi_module`.
struct MpiModule {
  // Starts MPI, and returns all its ranks.
  std::shared_ptr<Communicator> (*start)();
  void (*finish)();
};

}  // namespace gramian::cli
