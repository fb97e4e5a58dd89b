// What mpirun or srun has done to this process, as far as it can tell without starting MPI.
#pragma once

#include <optional>
#include <string>

namespace gramian::cli {

// The number of ranks that this process is one of. It is 1 where no launcher started it, and for the child of a rank.
int launched_ranks();

// A warning if a launcher has bound this process to fewer cores than its threads could use. `threads` is what the user
// asked for, or 0 for this rank's share of a machine that has `local_ranks`.
std::optional<std::string> binding_warning(int threads, int local_ranks);

}  // namespace gramian::cli
