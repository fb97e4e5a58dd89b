// How the processes that train one model reach each other. <gramian/mpi.hpp> makes one from an MPI communicator.
#pragma once

#include <cstddef>
#include <exception>
#include <gramian/export.hpp>
#include <gramian/views.hpp>
#include <span>

namespace gramian {

namespace detail {
class Group;
}

/// A process's place among all, and among those on its machine, which share the machine's cores, memory and GPUs.
struct Rank {
  /// This process's number among all, from 0.
  int index = 0;
  /// The number of processes.
  int count = 1;
  /// This process's number among those on its machine, from 0.
  int local_index = 0;
  /// The number of processes on this machine.
  int local_count = 1;
};

/// The means by which ranks exchange bytes. Derive from it to use a transport other than MPI.
/// Every call blocks until its own part is done, and comes from the thread that called the library.
class GRAMIAN_API Communicator {
 public:
  /// `rank` is the place of this process.
  explicit Communicator(Rank rank) : rank_(rank) {}
  /// A communicator is shared by pointer, and never copied.
  Communicator(const Communicator&) = delete;
  /// A communicator is shared by pointer, and never copied.
  Communicator& operator=(const Communicator&) = delete;
  /// It may be destroyed through a pointer to this class.
  virtual ~Communicator() = default;

  /// The place of this process.
  [[nodiscard]] const Rank& rank() const noexcept { return rank_; }

  /// Rank r has filled `all` from starts[r] up to starts[r + 1]. Afterwards every rank has every part.
  virtual void all_gather(std::span<std::byte> all, std::span<const Index> starts) = 0;
  /// Sends `bytes` to the rank numbered `to`.
  virtual void send(std::span<const std::byte> bytes, int to) = 0;
  /// Receives what the rank numbered `from` sent. `bytes` has the size of what was sent.
  virtual void receive(std::span<std::byte> bytes, int from) = 0;

 private:
  friend class detail::Group;
  Rank rank_;
  // The latest failure that every rank has heard of.
  std::exception_ptr shared_failure_;
};

}  // namespace gramian
