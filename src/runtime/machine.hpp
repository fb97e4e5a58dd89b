// What the machine, or the container around this process, has to give.
#pragma once

#include <gramian/views.hpp>
#include <string>

namespace gramian::detail {

// The host memory that could be had now without swapping. `root` is that of /proc and /sys.
Index free_memory(const std::string& root = "");

// The cores' worth of time that the process may use, rounded up, or INT_MAX.
int core_quota(const std::string& root = "");

}  // namespace gramian::detail
