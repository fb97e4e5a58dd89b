// The processes that run a command together: one, unless mpirun or srun started more.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cli/arguments/arguments.hpp"
#include "cli/mpi/mpi_module.hpp"
#include "ranks/collective/group.hpp"

namespace gramian::cli {

using detail::Group;

// The calls that this rank has made on the communicator, and the bytes that they brought it.
struct Traffic {
  Index messages = 0;
  Index bytes = 0;
};

// What the report of a fit says about the ranks. The lists are by rank.
struct RankFacts {
  std::vector<Index> rows = {};
  std::vector<Index> peak_memory = {};
  Traffic traffic = {};
};

// The most host memory that this process has held, in bytes.
Index peak_memory();

class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  // Starts MPI, if a launcher has started several ranks. All but the first then keep quiet.
  void join();
  // Refuses ranks whose commands differ in more than their device, threads and memory.
  void require_same(std::span<const char* const> arguments) const;

  [[nodiscard]] Group group() const { return Group(communicator_.get()); }
  // It warns if the launcher has left the job too few cores.
  [[nodiscard]] Context context(const Job& job) const;
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }
  [[nodiscard]] RankFacts facts(const Data& data) const;

 private:
  const MpiModule* module_ = nullptr;
  Traffic traffic_;
  std::shared_ptr<Communicator> communicator_;
};

}  // namespace gramian::cli
