// A mapped file that another program cuts or changes.
#include <csignal>
#include <fstream>

#include "reading.hpp"
#include "support/files.hpp"

namespace gramian::test {
namespace {

class ChangedFile : public Reading {
 protected:
  // Several pages of rows, last written an hour ago, as file times are coarse.
  std::filesystem::path array() {
    std::vector<double> values(4000);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = std::sin(static_cast<double>(k * k));
    const auto path = file("a.npy", npy("<f8", "False", "2000, 2", values));
    std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::hours(1));
    return path;
  }

  Context context_{"cpu"};
};

TEST_F(ChangedFile, ACutDuringAFitIsAnError) {
  const auto path = array();
  const Data data = read_data(path);
  const Control control{.on_progress = [&](const Progress&) { std::filesystem::resize_file(path, 200); }};
  EXPECT_THAT([&] { fit(context_, Svr{}, data.x, data.y, control); }, fails_with("a.npy", "cut or changed"));
  EXPECT_EQ(data.x.values()(1999, 0), 0);
}

TEST_F(ChangedFile, AChangeStopsAFitAndAPrediction) {
  const auto path = array();
  const Data data = read_data(path);
  const Model model = fit(context_, LeastSquares{}, data.x, data.y).model;
  std::fstream(path).seekp(1000) << "12345678";
  EXPECT_THAT([&] { fit(context_, LeastSquares{}, data.x, data.y); }, fails_with("a.npy", "cut or changed"));
  EXPECT_THAT([&] { predict(context_, model, data.x); }, fails_with("a.npy", "cut or changed"));
}

TEST_F(ChangedFile, NoCheckpointKeepsWhatWasLearntFromIt) {
  const auto path = array();
  const Data data = read_data(path);
  const std::filesystem::path state = path.parent_path() / "state";
  const Control control{.checkpoint = Checkpoint{state, 1e-9}};
  std::fstream(path).seekp(1000) << "12345678";
  EXPECT_THAT([&] { fit(context_, Svr{}, data.x, data.y, control); }, fails_with("a.npy", "cut or changed"));
  EXPECT_FALSE(std::filesystem::exists(state));
}

// The kernel makes these files up as they are read, and maps none of them.
TEST_F(ChangedFile, OneThatCannotBeMappedIsRead) {
  const std::filesystem::path path = "/sys/devices/system/cpu/possible";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "needs sysfs";
  const MappedFile read = map_file(path);
  EXPECT_GT(std::filesystem::file_size(path), 0);
  EXPECT_FALSE(read.is_mapped);
  EXPECT_THAT(read.contents, testing::MatchesRegex("0.*\n"));
}

// Some file systems refuse a shared mapping. The system lists each mapping with "p" or "s" after its permissions.
TEST_F(ChangedFile, ItsMappingIsPrivate) {
  const auto path = std::filesystem::canonical(array());
  const Data data = read_data(path);
  EXPECT_THAT(read_file("/proc/self/maps"), testing::ContainsRegex(" r--p [^\n]*/a.npy"));
}

TEST_F(ChangedFile, AnotherFileUnderItsNameDoesNoHarm) {
  const auto path = array();
  const Data data = read_data(path);
  const Model model = fit(context_, LeastSquares{}, data.x, data.y).model;
  std::filesystem::rename(file("b.npy", "other"), path);
  EXPECT_EQ(fit(context_, LeastSquares{}, data.x, data.y).model.to_bytes(), model.to_bytes());
}

volatile std::sig_atomic_t signals_seen = 0;

TEST_F(ChangedFile, TheProgramsOwnHandlerGetsOtherSignalsAndIsPutBack) {
  struct sigaction own = {};
  struct sigaction before = {};
  own.sa_sigaction = [](int, siginfo_t*, void*) { signals_seen = 1; };
  own.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &own, &before);
  {
    const Data data = read_data(array());
    EXPECT_EQ(std::raise(SIGBUS), 0);
  }
  struct sigaction after = {};
  sigaction(SIGBUS, &before, &after);
  EXPECT_EQ(signals_seen, 1);
  EXPECT_EQ(after.sa_sigaction, own.sa_sigaction);
}

}  // namespace
}  // namespace gramian::test
