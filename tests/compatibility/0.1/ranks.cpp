#include <gramian/gramian.hpp>
#include <gramian/mpi.hpp>
#include <iostream>

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const auto world = gramian::mpi_communicator(MPI_COMM_WORLD);
  gramian::Context context("auto", {}, world);
  const auto [x, y] = gramian::read_data(context, "moons.csv");  // this rank's rows
  const auto fit = gramian::fit(context, gramian::Svc{.cost = 10}, x, y);
  if (world->rank().index == 0)
    std::cout << x.rows() << " of " << fit.summary.rows << " rows: " << fit.summary.brief() << '\n';
  MPI_Finalize();
}
