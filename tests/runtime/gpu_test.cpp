// What NVIDIA's runtime and libraries are known to do, which the emulator imitates, and what it can count.
#include <thread>

#include "backend/iterative.hpp"
#include "common/rows.hpp"
#include "ranks/shares.hpp"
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

// The emulated sm_120 is 64 times slower in float64, which leaves it behind 32 cores, and the sm_90 twice.
TEST_P(VendorFaults, AutoLeavesFloat64ToACpuThatIsFasterAtIt) {
  const auto choice = [](int architecture, int threads, detail::Pace pace) {
    emulator_machine() = {.architecture = architecture};
    Context automatic("auto", {.threads = threads});
    std::string name = detail::Runtime::of(automatic).backend_for(1e18, false, pace).name();
    EXPECT_EQ(emulator_machine().started != 0, name != "cpu");
    return name;
  };
  EXPECT_EQ(choice(120, 32, detail::Pace::float64), "cpu");
  EXPECT_EQ(choice(120, 32, detail::Pace::other), "cuda-emulated");
  EXPECT_EQ(choice(120, 2, detail::Pace::float64), "cuda-emulated");
  EXPECT_EQ(choice(90, 32, detail::Pace::float64), "cuda-emulated");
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

// The rows take over 2.3 MiB, and the GPU has 2.
TEST_P(SmallGpu, EveryOtherEngineFitsDenseRowsLargerThanItself) {
  const auto expect_same = [&](const ModelOptions& options, const Sample& sample) {
    Context cpu("cpu");
    emulator_machine() = {.memory = 2 << 20, .reports_use = true};
    Context small = open({});
    const auto [model, summary] = fit(small, options, sample.x(), sample.y);
    const MatrixView few = sample.x().slice(0, 20);
    EXPECT_LE(distance(decision_values(cpu, model, few),
                       decision_values(cpu, fit(cpu, options, sample.x(), sample.y).model, few)),
              1e-2)
        << model.kind();
  };
  const Sample tall = blobs(3500, 90, 2, 0.2);
  expect_same(LeastSquares{}, tall);
  expect_same(Logistic{.ridge = 1, .solver = Solver::iterative}, tall);
  expect_same(Svc{.kernel = Linear{}, .cost = 0.01, .solver = SvmSolver::interior_point}, tall);
  expect_same(KernelRidge{.gap = 1e-6}, blobs(260, 1200, 2, 0.3));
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

// Φ alone is larger than the GPU's memory. One row is empty.
TEST_P(SmallGpu, IteratesOnSparseRowsLargerThanItself) {
  for (const int classes : {2, 3}) {
    Rows rows{blobs(400, 250, classes, 0.1), {}, true};
    std::fill_n(rows.sample.values.begin(), rows.sample.columns, 0);
    const Data data = rows.share(0, rows.sample.rows);
    const Logistic options{.ridge = 100, .solver = Solver::iterative};
    const auto fit_within = [&](std::size_t memory) {
      emulator_machine() = {.memory = memory, .reports_use = true};
      Context limited = open({.memory = 1 << 20});
      return fit(limited, options, data.x, data.y);
    };
    Context cpu("cpu");
    const auto [model, summary] = fit_within(1 << 20);
    EXPECT_TRUE(summary.converged);
    EXPECT_EQ(model.to_bytes(), fit_within(1 << 30).model.to_bytes());
    EXPECT_LE(distance(decision_values(cpu, model, data.x),
                       decision_values(cpu, fit(cpu, options, data.x, data.y).model, data.x)),
              1e-2);
  }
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

// The same holds here. A fit that is cut short makes as many copies of that size as one that takes all its steps.
TEST_P(GpuCounts, AStepOfTheIterativeEngineMovesNoVectorOfTheRows) {
  constexpr Index size = 8000;
  const Rows dense{blobs(size, 2, 2, 0.5)};
  Rows wide{blobs(size, 130, 2, 0.5), {}, true};
  for (Index k = 0; k < size * 130; ++k) wide.sample.values[k] *= k % 43 == 0 ? 1 : 0;
  long in_steps = 0;
  for (const Rows& rows : {dense, Rows{dense.sample, {}, true}, wide}) {
    const Data data = rows.share(0, size);
    const auto copies = [&](std::optional<Index> passes, bool converges) {
      const Logistic options{.ridge = 10, .solver = Solver::iterative, .max_iterations = passes};
      return counted([&] {
               emulator_counts().large_copy = size * sizeof(float);
               EXPECT_EQ(fit(context(), options, data.x, data.y).summary.converged, converges);
             })
          .large_copies;
    };
    const long cut_short = copies(1, false);
    EXPECT_GT(cut_short, 0);
    in_steps += std::abs(copies({}, true) - cut_short);
  }
  EXPECT_EQ(in_steps, 0);
  RecordProperty("vectors of the rows moved in the iterative engine's steps", static_cast<int>(in_steps));
}

// The copies that count are those of float64 for each row. The preconditioner's vectors are a quarter of that.
TEST_P(GpuCounts, AStepOfKernelRidgeMovesNoVectorOfTheRows) {
  constexpr Index size = 400;
  const Sample sample = noise(size, 8);
  const auto copies = [&](Index passes) {
    const KernelRidge options{.kernel = Rbf{1.0}, .ridge = 0.01, .gap = 1e-6, .max_iterations = passes};
    return counted([&] {
             emulator_counts().large_copy = size * sizeof(double);
             const auto summary = fit(context(), options, sample.x(), sample.y).summary;
             EXPECT_EQ(summary.stop_reason, StopReason::max_iterations);
           })
        .large_copies;
  };
  const long in_steps = copies(6) - copies(1);
  EXPECT_EQ(in_steps, 0);
  RecordProperty("vectors of the rows moved in kernel ridge's steps", static_cast<int>(in_steps));
}

TEST_P(GpuCounts, APassOfTheIterativeEngineSendsOnlyItsVector) {
  const Sample sample = noise(100, 3);
  const backend::BasisPlan plan = backend::identity_plan(3);
  const auto terms = device().iteration().streamed(plan, sample.x(), {});
  const auto scores = device().data().allocate(sample.rows);
  const std::vector v = uniform(3, 1);
  const backend::RowPass pass{{.loss = {}, .arrays = {.step = scores->output().data}}, v};
  terms->pass(pass, {});
  const emulator::Counts counts = counted([&] { terms->pass(pass, {}); });
  EXPECT_EQ(counts.bytes_to_device, v.size() * sizeof(double));
  EXPECT_EQ(counts.allocations, 0);
}

// A block sums for 64 targets.
TEST_P(GpuCounts, ARegressionComputesEachKernelValueOnce) {
  constexpr Index rows = 640;
  const Sample sample = noise(rows, 2);
  const backend::KernelPlan plan = plan_of(Rbf{1.0}, sample.x());
  const auto on_gpu = device().points(plan, sample.x(), first_numbers(rows), backend::Precision::float32, {});
  std::vector points = first_numbers(2 * rows);
  for (Index& point : points) point /= 2;
  const std::vector lower(2 * rows, -0.5);
  const std::vector upper(2 * rows, 0.5);
  std::vector beta(2 * rows, 0.0);
  const std::vector before = uniform(2 * rows, 2);
  std::vector gradient = before;
  const backend::Variables problem{points, lower, upper, beta, gradient};
  const auto batch = on_gpu->start_on_device({&problem, 1}, 16, {});
  batch->select(first_numbers(1));
  ASSERT_GT(batch->solve_blocks()[0].moved, 0);
  EXPECT_EQ(counted([&] { batch->update_gradient(); }).most_blocks, rows / 64);
  batch->store();

  std::vector sums = before;
  const backend::KernelSum job{points, points, beta, sums};
  EXPECT_EQ(counted([&] { on_gpu->add_sums({&job, 1}, {}); }).most_blocks, rows / 64);
  std::vector expected = before;
  for (Index j = 0; j < 2 * rows; ++j) {
    for (Index i = 0; i < 2 * rows && beta[j] != 0; ++i)
      expected[i] += beta[j] * kernel_between(Rbf{1.0}, sample.x(), points[i], sample.x(), points[j]);
  }
  EXPECT_LE(distance(gradient, expected), 1e-5);
  EXPECT_LE(distance(sums, expected), 1e-5);
}

// Noise at a high cost takes a working set many times more steps than it has variables.
TEST_P(GpuCounts, AHardSetDoesNotHoldUpItsRound) {
  constexpr Index size = 128;
  const Sample sample = noise(size, 2);
  const backend::KernelPlan plan = plan_of(Rbf{0.3}, sample.x());
  const std::vector points = first_numbers(size);
  const std::vector lower(size, -1e6);
  const std::vector upper(size, 1e6);
  std::vector beta(size, 0.0);
  std::vector gradient = uniform(size, 2);
  const backend::Variables problem{points, lower, upper, beta, gradient};
  for (const backend::Precision precision : {backend::Precision::float32, backend::Precision::float64}) {
    const auto on_gpu = device().points(plan, sample.x(), points, precision, {});
    const auto batch = on_gpu->start_on_device({&problem, 1}, size, {});
    batch->select(first_numbers(1));
    EXPECT_EQ(counted([&] { batch->solve_blocks(); }).steps_in_series, 1024);
  }
}

// Costs this far apart gain little from each other's answers.
TEST_P(GpuCounts, ASmallSearchTakesItsCostsSideBySide) {
  const Sample sample = blobs(60, 16, 2, 0.5);
  const auto steps = [&](const std::vector<double>& costs) {
    const Search search{.cost = costs, .gamma = {0.06}, .folds = 4};
    ModelOptions best;
    const long all =
        counted([&] { best = tune(context(), Svc{}, search, sample.x(), sample.y).best_options; }).steps_in_series;
    return all - counted([&] { fit(context(), best, sample.x(), sample.y); }).steps_in_series;
  };
  EXPECT_LT(static_cast<double>(steps({0.1, 0.3, 1, 3, 10})), 1.25 * static_cast<double>(steps({10})));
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
