// Writing a file loses nothing, and leaves nothing behind.
#include "support/files.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "support/devices.hpp"
#include "support/scratch.hpp"

namespace gramian::test {
namespace {

// Replaces the file in a child whose files cannot grow past 100 bytes, and returns how the child ended.
int replace_beyond_limit(const std::filesystem::path& path, void (*on_limit)(int)) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{0, 0};
    const rlimit size{100, 100};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_FSIZE, &size);
    static_cast<void>(std::signal(SIGXFSZ, on_limit));
    try {
      replace_file(path, std::string(1000, 'x'));
    } catch (const Error&) {
      std::_Exit(1);
    }
    std::_Exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST(ReplacingAFile, LeavesOnlyTheOldOneIfItFailsOrIsKilled) {
  const Scratch scratch;
  const std::filesystem::path path = scratch.write("model", "old");
  const auto expect_as_it_was = [&] {
    EXPECT_EQ(read_file(path), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}), 1);
  };
  EXPECT_TRUE(testing::ExitedWithCode(1)(replace_beyond_limit(path, SIG_IGN)));
  expect_as_it_was();

  const int unnamed = open(scratch.folder().c_str(), O_TMPFILE | O_WRONLY, 0600);
  if (unnamed < 0) GTEST_SKIP() << "this file system has no unnamed files";
  close(unnamed);
  EXPECT_TRUE(testing::KilledBySignal(SIGXFSZ)(replace_beyond_limit(path, SIG_DFL)));
  expect_as_it_was();
}

TEST(ReplacingAFile, KeepsItsPermissionsAndReachesAnOpenDescriptor) {
  const Scratch scratch;
  const std::filesystem::path path = scratch.write("model", "old");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  replace_file(path, "new");
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms::owner_all);

  const int descriptor = open(path.c_str(), O_RDONLY);
  replace_file("/dev/fd/" + std::to_string(descriptor), "end");
  std::string seen(3, ' ');
  EXPECT_EQ(read(descriptor, seen.data(), seen.size()), 3);
  EXPECT_EQ(seen, "end");
  close(descriptor);
}

}  // namespace
}  // namespace gramian::test
