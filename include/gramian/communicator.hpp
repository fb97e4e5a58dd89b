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
  int index = 0;
  int count = 1;
  int local_index = 0;
  int local_count = 1;
};

/// Every call blocks until its own part is done, and comes from the thread that called the library.
class GRAMIAN_API Communicator {
 public:
  explicit Communicator(Rank rank) : rank_(rank) {}
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] const Rank& rank() const noexcept { return rank_; }

  /// Rank r has filled `all` from starts[r] up to starts[r + 1]. Afterwards every rank has every part.
  virtual void all_gather(std::span<std::byte> all, std::span<const Index> starts) = 0;
  virtual void send(std::span<const std::byte> bytes, int to) = 0;
  /// `bytes` has the size of what was sent.
  virtual void receive(std::span<std::byte> bytes, int from) = 0;

 private:
  friend class detail::Group;
  Rank rank_;
  // The latest failure that every rank has heard of.
  std::exception_ptr shared_failure_;
};

}  // namespace gramian
