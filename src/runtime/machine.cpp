#include "runtime/machine.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>
#include <vector>

#include "common/portable.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// Paths are strings here: libstdc++ 12 crashes where memory runs out inside a std::filesystem::path.

// The number after `key` or, with none, word `place` of the file. "max" is no number.
std::optional<Index> read_number(const std::string& file, std::string_view key = {}, int place = 0) {
  std::ifstream in(file);
  std::string word;
  while (!key.empty() && in >> word && word != key) {
  }
  for (; place >= 0; --place) in >> word;
  return in ? parse<Index>(word) : std::nullopt;
}

// The process's control groups and all those above them, in either version of the hierarchy.
std::vector<std::string> groups_of(const std::string& root, std::string_view controller) {
  std::vector<std::string> groups;
  std::ifstream table(root + "/proc/self/cgroup");
  for (std::string line; std::getline(table, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    if (!controllers.empty() && ("," + controllers + ",").find(fmt::format(",{},", controller)) == std::string::npos)
      continue;
    groups.push_back(root + "/sys/fs/cgroup/" + controllers);
    std::istringstream parts(line.substr(second + 1));
    for (std::string part; std::getline(parts, part, '/');) {
      if (!part.empty()) groups.push_back(groups.back() + "/" + part);
    }
  }
  return groups;
}

}  // namespace

// A group's file pages count as used, and are given back on demand.
Index free_memory(const std::string& root) {
  const std::optional kibibytes = read_number(root + "/proc/meminfo", "MemAvailable:");
  Index free = kibibytes ? *kibibytes << 10 : sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::string& group : groups_of(root, "memory")) {
    const std::optional modern = read_number(group + "/memory.max");
    const std::optional limit = modern ? modern : read_number(group + "/memory.limit_in_bytes");
    if (!limit || *limit > Index{1} << 60) continue;
    Index used = read_number(group + (modern ? "/memory.current" : "/memory.usage_in_bytes")).value_or(0);
    for (const std::string key : {"active_file", "inactive_file"})
      used -= read_number(group + "/memory.stat", modern ? key : "total_" + key).value_or(0);
    free = std::min(free, std::max(*limit - used, Index{2} << 20));
  }
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < rlim_t{1} << 60) {
    const Index used = read_number(root + "/proc/self/status", "VmSize:").value_or(0) << 10;
    free = std::min(free, std::max(static_cast<Index>(space.rlim_cur) - used, Index{2} << 20));
  }
  return free;
}

int core_quota(const std::string& root) {
  Index cores = INT_MAX;
  for (const std::string& group : groups_of(root, "cpu")) {
    const std::optional modern = read_number(group + "/cpu.max");
    const Index quota = modern ? *modern : read_number(group + "/cpu.cfs_quota_us").value_or(0);
    if (quota <= 0) continue;
    const Index period =
        (modern ? read_number(group + "/cpu.max", {}, 1) : read_number(group + "/cpu.cfs_period_us")).value_or(0);
    if (period > 0) cores = std::min(cores, ceil_div(quota, period));
  }
  return static_cast<int>(cores);
}

Placement own_placement() {
  Placement own;
  gethostname(own.host.data(), own.host.size() - 1);
  // It fails on a machine with more cores than the set holds.
  if (sched_getaffinity(0, sizeof own.cores, &own.cores) != 0) std::memset(&own.cores, -1, sizeof own.cores);
  return own;
}

int count_sharers(const Placement& own, std::span<const Placement> all) {
  return static_cast<int>(std::ranges::count_if(all, [&](const Placement& other) {
    cpu_set_t common;
    CPU_AND(&common, &own.cores, &other.cores);
    return other.host == own.host && CPU_COUNT(&common) > 0;
  }));
}

}  // namespace gramian::detail
