// libgramian_mpi.so: all of the program that links MPI, so that a lone process neither loads nor needs it.
#include <gramian/mpi.hpp>

#include "cli/mpi/mpi_module.hpp"

namespace gramian::cli {
namespace {

std::shared_ptr<Communicator> start() {
  int provided = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
    throw Error("MPI did not start");
  return mpi_communicator(MPI_COMM_WORLD);
}

void finish() { MPI_Finalize(); }

}  // namespace

extern "C" GRAMIAN_API const MpiModule gramian_mpi_module{start, finish};

}  // namespace gramian::cli
