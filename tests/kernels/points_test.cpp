// Kernel sums and expansions. Each device must match the textbook's formulas, and so the other devices.
#include <hwy/targets.h>

#include "backend/host.hpp"
#include "common/rows.hpp"
#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using backend::Precision;
using KernelOperations = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(KernelOperations);

// For a sum of `terms` kernel values with weights up to 1.
double tolerance(Precision precision, const Sample& sample, Index terms) {
  const double growth = std::sqrt(static_cast<double>(terms)) * (8 + static_cast<double>(sample.columns));
  return (precision == Precision::float32 ? 1e-7 : 1e-15) * growth;
}

// Points in no order, some twice.
std::vector<Index> scattered(Index count, Index rows, Index step) {
  std::vector<Index> points(count);
  for (Index k = 0; k < count; ++k) points[k] = ((k * step) + 3) % rows;
  return points;
}

void expect_sums(backend::Backend& device, const Sample& sample, const std::vector<std::pair<Index, Index>>& shapes) {
  for (const Kernel& kernel : every_kernel(sample.columns)) {
    struct Job {
      std::vector<Index> targets;
      std::vector<Index> sources;
      std::vector<double> weights;
      std::vector<double> expected;
      std::vector<double> sums;
    };
    std::vector<Job> jobs;
    for (const auto& [targets, sources] : shapes) {
      Job& job = jobs.emplace_back(Job{scattered(targets, sample.rows, 7),
                                       scattered(sources, sample.rows, 11),
                                       uniform(sources, 2),
                                       uniform(targets, 3),
                                       {}});
      for (Index i = 0; i < targets; ++i) {
        for (Index j = 0; j < sources; ++j) {
          job.expected[i] +=
              job.weights[j] * kernel_between(kernel, sample.x(), job.targets[i], sample.x(), job.sources[j]);
        }
      }
    }
    const backend::KernelPlan plan = plan_of(kernel, sample.x());
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      std::vector<backend::KernelSum> listed;
      for (Job& job : jobs) {
        job.sums = uniform(std::ssize(job.targets), 3);
        listed.push_back({job.targets, job.sources, job.weights, job.sums});
      }
      device.points(plan, sample.x(), first_numbers(sample.rows), precision, {})->add_sums(listed, {});
      for (const Job& job : jobs) {
        EXPECT_LE(distance(job.sums, job.expected), tolerance(precision, sample, std::ssize(job.sources)))
            << "kernel " << kernel.index() << ", " << sample.columns << " columns, " << job.targets.size() << " × "
            << job.sources.size();
      }
    }
  }
}

TEST_P(KernelOperations, SumsAtAwkwardSizes) {
  for (const Index columns : {1, 31, 33}) {
    expect_sums(device(), noise(1025, columns),
                {{1, 1}, {31, 33}, {33, 31}, {1025, 1}, {1, 1025}, {65, 129}, {5, 0}, {0, 5}});
  }
}

TEST_P(KernelOperations, SumsOfWideAndOfSparsePoints) {
  Context limited = open({.memory = 1 << 20});
  expect_sums(backend_of(limited), noise(1025, 129), {{65, 1025}, {31, 33}});
  expect_sums(device(), noise(33, 1025), {{33, 31}});
  expect_sums(device(), thinned(noise(200, 70)), {{33, 131}, {1, 1}});
}

// Most targets are sources too, and some come twice.
TEST(KernelSums, TheCpuSharesValuesBetweenWideTargetsAndSources) {
  Context context = open_context("cpu", {});
  expect_sums(backend_of(context), noise(431, 128), {{440, 410}});
}

void expect_expansion(backend::Backend& device, const Sample& points, const Sample& queries) {
  backend::Expansion expansion;
  for (const Index step : {1, 0, 3}) {  // every point, none, every third
    for (Index p = 0; p < points.rows && step > 0; p += step) expansion.points.push_back(p);
    expansion.starts.push_back(std::ssize(expansion.points));
  }
  expansion.weights = uniform(std::ssize(expansion.points), 9);
  for (const Kernel& kernel : every_kernel(points.columns)) {
    std::vector<double> expected(queries.rows * 3);
    for (Index e = 0; e < std::ssize(expected); ++e) {
      for (Index k = expansion.starts[e % 3]; k < expansion.starts[(e % 3) + 1]; ++k) {
        expected[e] +=
            expansion.weights[k] * kernel_between(kernel, queries.x(), e / 3, points.x(), expansion.points[k]);
      }
    }
    const backend::KernelPlan plan = plan_of(kernel, points.x());
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      std::vector<double> outputs(expected.size(), NAN);
      device.points(plan, points.x(), first_numbers(points.rows), precision, {})
          ->expand(queries.x(), expansion, outputs, {});
      EXPECT_LE(distance(outputs, expected), tolerance(precision, points, points.rows)) << "kernel " << kernel.index();

      const auto single = backend::row_kernel(plan, points.x(), expansion, precision);
      std::vector<std::byte> scratch(single->scratch_bytes());
      single->expand(queries.row(0), scratch, std::span(outputs).first(3));
      EXPECT_LE(distance(outputs, expected), tolerance(precision, points, points.rows)) << "one row";
    }
  }
}

// As the pairs of many classes are. Their points lie in one tile of a GPU's, in the other, or in both.
TEST_P(KernelOperations, AnExpansionOfManyShortOutputs) {
  constexpr Index outputs = 4100;
  const Sample points = noise(1100, 2);
  const Sample queries = noise(35, 2, 2);
  backend::Expansion expansion;
  for (Index o = 0; o < outputs; ++o) {
    for (Index k = 0; k < o % 4; ++k) expansion.points.push_back((o % 1000) + (50 * k) + (o % 4 == 1 ? 100 : 0));
    expansion.starts.push_back(std::ssize(expansion.points));
  }
  expansion.weights = uniform(std::ssize(expansion.points), 9);
  const Kernel kernel = Rbf{0.5};
  std::vector<double> expected(queries.rows * outputs);
  for (Index e = 0; e < std::ssize(expected); ++e) {
    for (Index k = expansion.starts[e % outputs]; k < expansion.starts[(e % outputs) + 1]; ++k)
      expected[e] +=
          expansion.weights[k] * kernel_between(kernel, queries.x(), e / outputs, points.x(), expansion.points[k]);
  }
  const backend::KernelPlan plan = plan_of(kernel, points.x());
  std::vector<double> found(expected.size(), NAN);
  device()
      .points(plan, points.x(), first_numbers(points.rows), Precision::float64, {})
      ->expand(queries.x(), expansion, found, {});
  EXPECT_LE(distance(found, expected), 1e-13);
}

TEST_P(KernelOperations, ExpansionsAtAwkwardSizes) {
  Context limited = open({.memory = 256 << 10});
  for (const auto& [points, rows] : {std::pair{1, 1}, {31, 33}, {33, 1025}, {1025, 31}}) {
    expect_expansion(backend_of(limited), noise(points, 5), noise(rows, 5, 2));
  }
  expect_expansion(device(), thinned(noise(90, 40)), thinned(noise(70, 40, 2)));
  expect_expansion(device(), thinned(noise(90, 40)), noise(70, 40, 2));
}

TEST(InstructionSets, EachThatThisProcessorHasGivesTheSameAnswers) {
  Context context("cpu");
  const Sample sample = blobs(200, 3, 2, 0.7);
  const auto best = fit(context, Svc{.tol = 1e-6}, sample.x(), sample.y);
  const auto best_line = fit(context, LeastSquares{.basis = "poly:3"}, sample.x(), sample.y);
  std::set<std::string> seen;
  for (auto targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets & -targets);
    if (!seen.insert(backend::cpu_instructions()).second) continue;
    SCOPED_TRACE(backend::cpu_instructions());
    expect_sums(backend_of(context), noise(200, 7), {{33, 131}});
    expect_expansion(backend_of(context), thinned(noise(90, 40)), noise(70, 40, 2));
    EXPECT_NEAR(fit(context, Svc{.tol = 1e-6}, sample.x(), sample.y).summary.objective, best.summary.objective, 1e-5);
    EXPECT_NEAR(fit(context, LeastSquares{.basis = "poly:3"}, sample.x(), sample.y).summary.rss, best_line.summary.rss,
                1e-11);
  }
  hwy::SetSupportedTargetsForTest(0);
  // Every 64-bit Arm processor has NEON, so no simpler code is built there.
  EXPECT_GE(seen.size(), HWY_ARCH_X86 ? 2 : 1);
}

}  // namespace
}  // namespace gramian::test
