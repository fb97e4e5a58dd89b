// What NVIDIA's runtime and libraries are known to do, which the emulator imitates, and what it can count.
#include <thread>

#include "common/rows.hpp"
#include "runtime/runtime.hpp"
#include "support/emulated.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using VendorFaults = OnEmulator;
GRAMIAN_ON_DEVICES(VendorFaults, "emulated");

// It also fails if `info` is not cleared first, since the emulator writes that only for a failure.
TEST_P(VendorFaults, ACholeskyFactorHasNoPivotThatIsNotANumber) {
  for (const Index order : {31, 32, 64}) {
    backend::Dense matrix = backend::Dense::identity(order);
    EXPECT_TRUE(device().algebra().cholesky(matrix, {})) << order;
    matrix(order - 1, order - 1) = -1;
    EXPECT_FALSE(device().algebra().cholesky(matrix, {})) << order;
  }
}

// The job is large enough for its sources to be written out, in two parts. cuSPARSE's product would not repeat.
TEST_P(VendorFaults, ALargeSumOverSparsePointsRepeats) {
  SparseMatrix rows{400};
  const std::vector values = uniform(Index{500} * 10, 4);
  for (Index k = 0; k < std::ssize(values); ++k) {
    rows.indices.push_back(static_cast<std::int32_t>((k % 10 * 40) + (k * k % 7)));
    rows.values.push_back(values[k]);
    if (k % 10 == 9) rows.starts.push_back(k + 1);
  }
  const backend::KernelPlan plan{{backend::KernelKind::rbf}, std::vector(400, 0.0), 0.5};
  const std::vector all = first_numbers(500);
  const auto sums_on = [&](backend::Backend& on) {
    std::vector<double> sums(all.size());
    const backend::KernelSum job{all, std::span(all).last(150), std::span(values).first(150), sums};
    on.points(plan, backend::Matrix(rows), all, backend::Precision::float32, {})->add_sums({&job, 1}, {});
    return sums;
  };
  Context cpu("cpu");
  EXPECT_EQ(sums_on(device()), sums_on(device()));
  EXPECT_LE(distance(sums_on(device()), sums_on(backend_of(cpu))), 1e-5);
}

TEST_P(VendorFaults, ACallStartsNoGpuButItsOwn) {
  emulator_machine() = {.gpus = 2};
  std::jthread([] {
    Context second("cuda:1");
    const Sample sample = blobs(20, 2, 2, 1);
    EXPECT_TRUE(fit(second, Svc{}, sample.x(), sample.y).summary.converged);
  }).join();
  EXPECT_EQ(emulator_machine().started, 0b10);
}

// The emulator's module claims machine code for sm_75, and PTX for sm_90.
TEST_P(VendorFaults, AGpuIsUsableOnlyIfTheModuleHasCodeForIt) {
  for (const auto& [architecture, usable] : {std::pair{70, false}, {75, true}, {86, false}, {90, true}, {120, true}}) {
    emulator_machine().architecture = architecture;
    EXPECT_EQ(devices().at(1).usable, usable) << architecture;
  }
  emulator_machine().architecture = 86;
  EXPECT_THAT([] { Context{"cuda"}; }, fails_with("sm_86", "no code for it"));
}

TEST_P(VendorFaults, AFailureInThrustIsAnError) {
  const Sample sample = blobs(20, 2, 2, 1);
  emulator_machine().thrust_fails = true;
  EXPECT_THAT([&] { fit(context(), Svc{}, sample.x(), sample.y); }, fails_with("CUDA failed", "parallel_for"));
}

TEST_P(VendorFaults, AGpuWithNoPoolsGivesTheSameModel) {
  const Sample sample = blobs(40, 2, 2, 1);
  emulator_machine().has_pools = false;
  Context plain = open({});
  EXPECT_EQ(fit(plain, Svc{}, sample.x(), sample.y).model.to_bytes(),
            fit(context(), Svc{}, sample.x(), sample.y).model.to_bytes());
}

[[noreturn]] void exit_with_a_static_context() {
  static std::optional<Context> outliving;
  outliving = open_context("emulated");
  const Sample sample = noise(20, 2);
  fit(*outliving, LeastSquares{}, sample.x(), sample.y);
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): the exit is what is tested
}

// The child is a new process, so that its static object is older than the runtime's. It leaks on purpose, so the
// sanitizers' run leaves it out.
TEST(VendorTeardown, AStaticContextMayOutliveTheRuntime) {
  if (const auto reason = why_absent("emulated")) GTEST_SKIP() << *reason;
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_a_static_context(), testing::ExitedWithCode(0), "");
}

using SmallGpu = OnEmulator;
GRAMIAN_ON_DEVICES(SmallGpu, "emulated");

// The points alone are larger than the GPU's memory. The first width goes through our kernel, and the second by cuBLAS.
TEST_P(SmallGpu, SumsOverMorePointsThanItHoldsHaveTheSameBits) {
  for (const Index columns : {100, 130}) {
    const Sample sample = noise(3000, columns);
    const backend::KernelPlan plan = plan_of(Rbf{0.01}, sample.x());
    const std::vector targets = first_numbers(sample.rows);
    const std::vector weights = uniform(24, 3);
    const auto sums_within = [&](std::size_t memory) {
      emulator_machine() = {.memory = memory, .reports_use = true};
      Context limited = open({.memory = 512 << 10});
      std::vector<double> sums(sample.rows);
      const backend::KernelSum job{targets, std::span(targets).first(weights.size()), weights, sums};
      backend_of(limited).points(plan, sample.x(), targets, backend::Precision::float32, {})->add_sums({&job, 1}, {});
      return sums;
    };
    EXPECT_EQ(sums_within(1 << 20), sums_within(1 << 30)) << columns;
  }
}

TEST_P(SmallGpu, FitsDataLargerThanItself) {
  const Sample sample = blobs(600, 500, 2, 0.3);
  Context cpu("cpu");
  emulator_machine() = {.memory = 1 << 20, .reports_use = true};
  Context small = open({});
  const auto [model, summary] = fit(small, Svc{}, sample.x(), sample.y);
  EXPECT_TRUE(summary.converged);
  EXPECT_NEAR(summary.objective / fit(cpu, Svc{}, sample.x(), sample.y).summary.objective, 1, 1e-5);
  const MatrixView few = sample.x().slice(0, 20);
  EXPECT_LE(distance(decision_values(small, model, few), decision_values(cpu, model, few)), 1e-4);
}

TEST_P(SmallGpu, LeavesTermsThatItHasNoRoomForOnTheHost) {
  const Sample sample = blobs(300, 20, 2, 0.5);
  const Svc options{.basis = "poly:2"};
  Context cpu("cpu");
  emulator_machine() = {.memory = 1 << 20, .reports_use = true};
  Context small = open({});
  ASSERT_LT(backend_of(small).memory(), 300 * 230 * 8);
  EXPECT_NEAR(fit(small, options, sample.x(), sample.y).summary.objective /
                  fit(cpu, options, sample.x(), sample.y).summary.objective,
              1, 1e-5);
}

TEST_P(SmallGpu, AutoFallsBackToTheCpu) {
  const Sample sample = blobs(3000, 60, 2, 1);
  Context automatic("auto", {.threads = 1});
  ASSERT_EQ(detail::Runtime::of(automatic).backend_for(1e18).name(), "cuda-emulated");
  emulator_machine().memory = 1;
  const long launches = emulator_counts().launches;
  emulator_counts().refused_allocation = emulator_counts().allocations;
  const auto [model, summary] = fit(automatic, Svc{.kernel = Rbf{10.0}}, sample.x(), sample.y);
  EXPECT_EQ(emulator_counts().refused_allocation, -1) << "the GPU was tried first";
  EXPECT_EQ(summary.device, "cpu");
  EXPECT_TRUE(summary.converged);
  emulator_counts().refused_allocation = emulator_counts().allocations;
  EXPECT_EQ(predict(automatic, model, sample.x()), sample.y);
  EXPECT_EQ(emulator_counts().refused_allocation, -1);
  EXPECT_EQ(emulator_counts().launches, launches);
  EXPECT_THAT([&] { fit(context(), Svc{}, sample.x(), sample.y); }, fails_with("out of memory"));
}

// `./dev gpu-counts` prints the properties that these tests record.
class GpuCounts : public OnEmulator {
 protected:
  template <class Work>
  static emulator::Counts counted(const Work& work) {
    emulator_counts() = {.live_allocations = emulator_counts().live_allocations};
    work();
    return emulator_counts();
  }
};
GRAMIAN_ON_DEVICES(GpuCounts, "emulated");

TEST_P(GpuCounts, ManyBlocksSelectAmongAMillionVariables) {
  constexpr Index size = 1'000'000;
  const std::vector<Index> points(size);
  const std::vector lower(size, -0.5);
  const std::vector upper(size, 0.5);
  std::vector beta(size, 0.0);
  std::vector gradient = uniform(size, 2);
  const backend::Variables problem{points, lower, upper, beta, gradient};
  const Sample sample = noise(1, 1);
  const backend::KernelPlan plan{{}, {0}};
  const auto on_gpu = device().points(plan, sample.x(), first_numbers(1), backend::Precision::float32, {});
  const auto batch = on_gpu->start_on_device({&problem, 1}, 64, {});
  const long blocks = counted([&] { batch->select(first_numbers(1)); }).most_blocks;
  EXPECT_EQ(batch->working_sets()[0][0].variable.gradient, std::ranges::min(gradient));
  EXPECT_GE(blocks, 64);
  RecordProperty("blocks that select among 1,000,000 variables", static_cast<int>(blocks));
}

TEST_P(GpuCounts, TenClassesAreUploadedOnce) {
  const Sample sample = blobs(200, 784, 10, 0.15);
  const std::vector<float> values(sample.values.begin(), sample.values.end());
  const long bytes =
      counted([&] { fit(context(), Svc{}, MatrixView::by_rows(values.data(), 200, 784), sample.y); }).bytes_to_device;
  const double ratio = static_cast<double>(bytes) / static_cast<double>(values.size() * sizeof(float));
  EXPECT_LE(ratio, 1.2);
  RecordProperty("bytes uploaded, over the data's size, for 10 classes", std::to_string(ratio).substr(0, 4));
}

TEST_P(GpuCounts, NoFitWaitsForTheWholeGpu) {
  const Sample sample = blobs(60, 3, 2, 1);
  const emulator::Counts counts = counted([&] {
    for (const ModelOptions& options : std::vector<ModelOptions>{LeastSquares{"poly:2+nystrom:5"}, Logistic{.ridge = 1},
                                                                 Logistic{.ridge = 1, .solver = Solver::iterative},
                                                                 KernelRidge{}, Svc{}, Svc{Linear{}}})
      predict(context(), fit(context(), options, sample.x(), sample.y).model, sample.x());
  });
  EXPECT_EQ(counts.device_waits, 0);
  RecordProperty("device-wide waits in a fit", static_cast<int>(counts.device_waits));
}

// The host could not pass over the rows without fetching or sending a number for each.
TEST_P(GpuCounts, AStepOfTheInteriorPointMovesNoVectorOfTheRows) {
  const Sample sample = blobs(12'000, 2, 2, 0.5);
  const auto moved = [&](Index steps) {
    const emulator::Counts counts =
        counted([&] { fit(context(), Svc{.kernel = Linear{}, .max_iterations = steps}, sample.x(), sample.y); });
    return counts.bytes_to_device + counts.bytes_to_host;
  };
  const double for_a_row = static_cast<double>(moved(2) - moved(1)) / static_cast<double>(sample.rows);
  EXPECT_LT(for_a_row, 2);
  RecordProperty("bytes moved for a row, in a step of the interior point", std::to_string(for_a_row).substr(0, 4));
}

TEST_P(GpuCounts, ASearchTakesItsGammasSideBySide) {
  const Sample sample = blobs(60, 16, 2, 0.5);
  const auto steps = [&](const std::vector<double>& gammas) {
    const Search search{.cost = {1, 10}, .gamma = gammas, .folds = 4};
    return counted([&] { tune(context(), Svc{}, search, sample.x(), sample.y); }).steps_in_series;
  };
  EXPECT_LT(steps({0.05, 0.06, 0.07, 0.08}), 2 * steps({0.06}));
}

}  // namespace
}  // namespace gramian::test
