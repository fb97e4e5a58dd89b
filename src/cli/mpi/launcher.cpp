#include "cli/mpi/launcher.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <thread>

#include "support/text.hpp"

namespace gramian::cli {
namespace {

// A launcher sets one of these in each rank: Open MPI's mpirun, MPICH's or srun with PMI-2, and srun with PMIx.
constexpr std::array rank_variables{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"};

std::optional<int> number_in(const char* variable) {
  const char* text = secure_getenv(variable);
  return text != nullptr ? parse<int>(text) : std::nullopt;
}

// The first record of one of a process's files that holds `text`, or "" if there is none or it cannot be read.
std::string find_record(int process, std::string_view file, std::string_view text, char separator = '\n') {
  std::ifstream in(fmt::format("/proc/{}/{}", process, file));
  for (std::string record; std::getline(in, record, separator);) {
    if (record.find(text) != std::string::npos) return record;
  }
  return "";
}

// A child inherits a rank's variables. If the rank is only a wrapper, such as time or a shell script, this process is
// the one that should join. If it has loaded MPI, it is a program of its own, whose peers will never join this one.
bool descends_from_mpi_program() {
  constexpr std::string_view parent_key = "PPid:\t";
  for (int process = getppid(); process > 1;) {
    const auto is_set = [&](const char* variable) { return !find_record(process, "environ", variable, '\0').empty(); };
    if (std::ranges::none_of(rank_variables, is_set)) return false;
    if (!find_record(process, "maps", "/libmpi").empty()) return true;
    const std::string parent = find_record(process, "status", parent_key);
    process = parent.empty() ? 0 : parse<int>(parent.substr(parent_key.size())).value_or(0);
  }
  return false;
}

// The cores that this thread may run on, or 0 if the machine has more than the set can hold.
int count_own_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 0;
}

// The same if it were not bound. A thread that asks for every core is given those that its job or container has.
int count_allowed_cores() {
  int count = 0;
  std::thread([&] {
    cpu_set_t all;
    std::memset(&all, -1, sizeof all);
    if (sched_setaffinity(0, sizeof all, &all) == 0) count = count_own_cores();
  }).join();
  return count;
}

}  // namespace

int launched_ranks() {
  if (number_in("GRAMIAN_MPI") == 0) return 1;
  const int by_slurm = number_in("PMIX_RANK") ? number_in("SLURM_STEP_NUM_TASKS").value_or(1) : 1;
  const int ranks = number_in("OMPI_COMM_WORLD_SIZE").value_or(number_in("PMI_SIZE").value_or(by_slurm));
  return ranks > 1 && descends_from_mpi_program() ? 1 : ranks;
}

std::optional<std::string> binding_warning(int threads, int local_ranks) {
  if (std::ranges::none_of(rank_variables, [](const char* variable) { return number_in(variable).has_value(); }))
    return std::nullopt;
  const int own = count_own_cores();
  const int allowed = count_allowed_cores();
  // Separate jobs, under GRAMIAN_MPI=0 or as children of ranks, share the machine just as ranks do.
  const int sharers = std::max(local_ranks, number_in("OMPI_COMM_WORLD_LOCAL_SIZE").value_or(1));
  if (own >= std::min(threads > 0 ? threads : allowed / sharers, allowed)) return std::nullopt;
  return fmt::format(
      "warning: the launcher has bound this rank to {} of the {} cores; to use more, give mpirun --bind-to none, or "
      "srun --cpus-per-task",
      own, allowed);
}

}  // namespace gramian::cli
