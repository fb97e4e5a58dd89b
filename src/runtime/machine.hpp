// What the machine, or the container around this process, has to give.
#pragma once

#include <sched.h>

#include <array>
#include <gramian/views.hpp>
#include <span>
#include <string>

namespace gramian::detail {

// The host memory that could be had now without swapping, and within ulimit -v. `root` is that of /proc and /sys.
Index free_memory(const std::string& root = "");

// The cores' worth of time that the process may use, rounded up, or INT_MAX.
int core_quota(const std::string& root = "");

// Where a process may run. A launcher may have bound it to a core or a socket, or left it the whole machine.
struct Placement {
  std::array<char, 65> host{};
  cpu_set_t cores{};
};

Placement own_placement();

// How many of `all` may run on any core of `own`, which is one of them.
int count_sharers(const Placement& own, std::span<const Placement> all);

}  // namespace gramian::detail
