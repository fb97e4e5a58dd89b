// Sharing OpenMP, OpenBLAS and the cores with a host program and with other processes.
#include <sys/wait.h>

#include <thread>

#include "common/parallel.hpp"
#include "runtime/machine.hpp"
#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using namespace std::chrono_literals;

int hosts_own = 0;
#pragma omp threadprivate(hosts_own)

// Two tasks that can only end together.
void meet_on_two_threads() {
  std::atomic<int> arrived = 0;
  std::atomic<bool> failed = false;
  const auto meet = [&](Index /*task*/) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
  };
  parallel_for(2, 2, meet, failed);
}

TEST(Threads, AForkKeepsTheHostsThreadsAndGivesTheChildItsOwn) {
  const Context context("cpu");
#pragma omp parallel num_threads(2)
  hosts_own = 7;
  const pid_t child = fork();
  if (child == 0) {
    alarm(100);
    meet_on_two_threads();
    meet_on_two_threads();
    std::_Exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(testing::ExitedWithCode(0)(status)) << status;
  int sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
  sum += hosts_own;
  EXPECT_EQ(sum, 14);
}

TEST(Threads, ProgressIsReportedOnEachOfTheHostsThreads) {
  const Sample sample = blobs(200, 3, 2, 1);
  Context context("cpu");
  for (const Model& model :
       {fit(context, Svc{}, sample.x(), sample.y).model, fit(context, LeastSquares{}, sample.x(), sample.y).model}) {
    std::array reports{0, 0};
#pragma omp parallel num_threads(2)
    {
      Context own("cpu");
      predict(own, model, sample.x(), {[&](const Progress& /*progress*/) { ++reports[omp_get_thread_num()]; }});
    }
    EXPECT_GT(reports[0], 0);
    EXPECT_EQ(reports[1], reports[0]) << model.kind();
  }
}

TEST(Threads, AfterAStallShortLoopsStayOnTheCallingThread) {
  EXPECT_EQ(threading::time_alone(-1s), 0s);
  EXPECT_EQ(threading::time_alone(100us), 0s);
  EXPECT_EQ(threading::time_alone(4ms), 40ms);
  EXPECT_EQ(threading::time_alone(1h), 1s);

  threading::alone_until = threading::Clock::time_point::max();
  std::vector<int> shared(4);
  // The wait ends during the second task.
  parallel_for(2, 4, [&](Index task) {
    shared[task] = omp_in_parallel();
    if (task == 1) threading::alone_until = {};
  });
  EXPECT_THAT(shared, testing::ElementsAre(0, 0, 1, 1));
}

// Debian's OpenBLAS is built for 64.
TEST(Threads, MoreOfThemThanOpenBlasWasBuiltForGiveTheSameAnswer) {
  const Sample sample = noise(Index{300} * 256, 150);
  const auto gram_on = [&](int threads) {
    Context context("cpu", {.threads = threads, .memory = Index{1} << 30});
    return gram_matrix(context, FeatureMap(context, {}, sample.x()), sample.x());
  };
  testing::internal::CaptureStderr();
  const std::vector<double> crowded = gram_on(300);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_LE(distance(crowded, gram_on(1)), 1e-8);
}

TEST(Threads, RanksShareTheCoresThatTheyAreBoundTo) {
  const auto bound = [](char host, int first, int last) {
    detail::Placement placement{{host}};
    for (int core = first; core <= last; ++core) CPU_SET(core, &placement.cores);
    return placement;
  };
  const std::array ranks{bound('a', 0, 7), bound('a', 0, 7), bound('a', 8, 15), bound('b', 0, 15)};
  EXPECT_EQ(detail::count_sharers(ranks[0], ranks), 2);
  EXPECT_EQ(detail::count_sharers(ranks[2], ranks), 1);
  EXPECT_EQ(detail::count_sharers(ranks[3], ranks), 1);
}

}  // namespace
}  // namespace gramian::test
