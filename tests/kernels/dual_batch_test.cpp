// The three operations of a round.
#include "common/rows.hpp"
#include "support/emulated.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using backend::Precision;

// Problems of several sizes on one table of points, part of the way through a solve.
class Batch {
 public:
  Batch(backend::Backend& device, const Sample& sample, const std::vector<Index>& sizes, Index working_set,
        Precision precision = Precision::float64)
      : plan_(plan_of(kernel, sample.x())),
        points_(device.points(plan_, sample.x(), first_numbers(sample.rows), precision, {})),
        live_(first_numbers(std::ssize(sizes))) {
    std::vector<backend::Variables> variables;
    problems.reserve(sizes.size());
    for (const Index size : sizes) {
      Problem& p = problems.emplace_back(Problem{first_numbers(size), std::vector(size, -0.5), std::vector(size, 0.5),
                                                 uniform(size, 1), uniform(size, 2)});
      std::ranges::reverse(p.points);
      for (double& beta : p.beta) beta = std::clamp(beta, -0.5, 0.5);
      for (Index i = 0; i < size; i += 5) p.gradient[i] = 0.75;  // ties
      variables.push_back({p.points, p.lower, p.upper, p.beta, p.gradient, 1e-9});
    }
    batch = points_->start_on_device(variables, working_set, {});
  }

  std::vector<backend::RoundReport> round() {
    batch->select(live_);
    const auto reports = batch->solve_blocks();
    batch->update_gradient();
    return {reports.begin(), reports.end()};
  }

  [[nodiscard]] std::vector<Index> positions(Index problem) const {
    const backend::WorkingSet set = batch->working_sets()[problem];
    std::vector<Index> found(set.size());
    std::ranges::transform(set, found.begin(), &backend::SetMember::position);
    return found;
  }

  struct Problem {
    std::vector<Index> points;
    std::vector<double> lower;
    std::vector<double> upper;
    std::vector<double> beta;
    std::vector<double> gradient;
  };
  static constexpr Rbf kernel{0.3};
  std::vector<Problem> problems;

 private:
  backend::KernelPlan plan_;
  std::unique_ptr<backend::Points> points_;
  std::vector<Index> live_;

 public:
  std::unique_ptr<backend::DeviceBatch> batch;
};

using Rounds = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(Rounds);
using RoundsAgainstCpu = OnDevice;
GRAMIAN_ON_DEVICES(RoundsAgainstCpu, "emulated", "gpu");

TEST_P(RoundsAgainstCpu, ChooseTheSameSetsAndTakeTheSameSteps) {
  const Sample sample = noise(5000, 6);
  const std::vector<Index> sizes{1, 2, 31, 33, 1025, 5000};
  Context cpu("cpu");
  for (const Index working_set : {4, 33, 256}) {
    Batch ours(device(), sample, sizes, working_set);
    Batch theirs(backend_of(cpu), sample, sizes, working_set);
    for (int round = 0; round < 2; ++round) {
      const auto reports = ours.round();
      const auto expected = theirs.round();
      for (Index p = 0; p < std::ssize(sizes); ++p) {
        SCOPED_TRACE(testing::Message() << sizes[p] << " variables, set of " << working_set << ", round " << round);
        // A step leaves its two variables with equal gradients, and rounding then picks between them.
        if (round == 0) {
          EXPECT_EQ(ours.positions(p), theirs.positions(p));
          EXPECT_EQ(reports[p].violation, expected[p].violation);
          EXPECT_EQ(reports[p].shrinkable, expected[p].shrinkable);
        }
        EXPECT_EQ(ours.positions(p).size(), theirs.positions(p).size());
        if (round == 0 && working_set == 4) {
          EXPECT_EQ(reports[p].moved, expected[p].moved);
          EXPECT_NEAR(reports[p].squared_steps, expected[p].squared_steps, 1e-12);
        }
      }
    }
  }
}

// Many blocks share the selection of a problem this large, and so of those beside it.
TEST_P(RoundsAgainstCpu, ChooseTheSameSetsAmongManyVariables) {
  const Sample sample = noise(20'000, 1);
  Context cpu("cpu");
  for (const Index working_set : {4, 1024}) {
    Batch ours(device(), sample, {20'000, 33}, working_set);
    Batch theirs(backend_of(cpu), sample, {20'000, 33}, working_set);
    // The second choice keeps members of the first.
    for (int turn = 0; turn < 2; ++turn) {
      for (const Batch* each : {&ours, &theirs}) each->batch->select(first_numbers(2));
      for (Index p = 0; p < 2; ++p) EXPECT_EQ(ours.positions(p), theirs.positions(p)) << working_set;
    }
    if (working_set == 4) {
      EXPECT_EQ(ours.round()[0].shrinkable, theirs.round()[0].shrinkable);
    }
  }
}

TEST_P(RoundsAgainstCpu, ReachTheSameOptimum) {
  const Sample sample = noise(100, 6);
  Context cpu("cpu");
  Batch ours(device(), sample, {31, 33, 100}, 32);
  Batch theirs(backend_of(cpu), sample, {31, 33, 100}, 32);
  for (Batch* each : {&ours, &theirs}) {
    for (int round = 0; round < 60; ++round) each->round();
    each->batch->store();
  }
  for (Index p = 0; p < 3; ++p) EXPECT_LE(distance(ours.problems[p].beta, theirs.problems[p].beta), 1e-6);
}

// The violation among some positions.
double violation(const Batch::Problem& p, const std::vector<Index>& positions) {
  double rising = HUGE_VAL;
  double falling = -HUGE_VAL;
  for (const Index i : positions) {
    if (p.beta[i] < p.upper[i]) rising = std::min(rising, p.gradient[i]);
    if (p.beta[i] > p.lower[i]) falling = std::max(falling, p.gradient[i]);
  }
  return std::max(falling - rising, 0.0);
}

void expect_sound_round(const Sample& sample, const Batch::Problem& before, const Batch::Problem& after,
                        const std::vector<Index>& set, const backend::RoundReport& report, double tolerance) {
  const Index size = std::ssize(before.beta);
  EXPECT_EQ(report.violation, violation(before, first_numbers(size)));
  EXPECT_EQ(violation(before, set), report.violation) << "the set holds the worst pair";
  EXPECT_LE(violation(after, set), (0.1 * report.violation) + tolerance);
  EXPECT_EQ(std::set(set.begin(), set.end()).size(), set.size());

  std::vector<double> gradient = before.gradient;
  Index moved = 0;
  double net = 0;
  double squared_steps = 0;
  for (Index j = 0; j < size; ++j) {
    const double step = after.beta[j] - before.beta[j];
    if (step == 0) continue;
    ++moved;
    net += step;
    squared_steps += step * step;
    EXPECT_THAT(set, testing::Contains(j));
    EXPECT_LE(std::abs(after.beta[j]), 0.5);
    for (Index i = 0; i < size; ++i) {
      gradient[i] += step * kernel_between(Batch::kernel, sample.x(), after.points[i], sample.x(), after.points[j]);
    }
  }
  EXPECT_EQ(report.moved, moved);
  EXPECT_NEAR(report.squared_steps, squared_steps, 1e-10);
  EXPECT_NEAR(net, 0, 1e-12);
  EXPECT_LE(distance(after.gradient, gradient), tolerance);
}

void expect_sound_rounds(backend::Backend& device, const Sample& sample, const std::vector<Index>& sizes,
                         Index working_set, Precision precision, int rounds) {
  Batch batch(device, sample, sizes, working_set, precision);
  std::vector<std::vector<Index>> last_sets(sizes.size());
  for (int round = 0; round < rounds; ++round) {
    const auto before = batch.problems;
    const auto reports = batch.round();
    batch.batch->store();
    for (Index p = 0; p < std::ssize(sizes); ++p) {
      SCOPED_TRACE(testing::Message() << sizes[p] << " variables, round " << round);
      const std::vector<Index> set = batch.positions(p);
      expect_sound_round(sample, before[p], batch.problems[p], set, reports[p],
                         precision == Precision::float32 ? 2e-5 : 1e-12);

      std::vector<Index> kept = std::exchange(last_sets[p], set);
      std::erase_if(kept, [&](Index i) { return std::abs(before[p].beta[i]) == 0.5; });
      kept.resize(std::min<std::size_t>({kept.size(), set.size(), static_cast<std::size_t>(working_set / 2)}));
      EXPECT_TRUE(std::equal(kept.rbegin(), kept.rend(), set.rbegin())) << "the latest free variables are kept";
    }
  }
}

TEST_P(Rounds, SolveTheirBlocksAndKeepTheGradientTrue) {
  const Sample sample = noise(1025, 6);
  expect_sound_rounds(device(), sample, {1, 31, 33, 1025}, 64, Precision::float32, 3);
  expect_sound_rounds(device(), sample, {1025, 33}, 1024, Precision::float64, 2);
}

// On the CPU this runs through a cache that must evict.
TEST_P(Rounds, DoTheSameForWidePointsInLittleMemory) {
  Sample sample = noise(600, 130);
  for (double& value : sample.values) value /= 4;
  Context limited = open({.memory = Index{608} * 4 * 260});
  expect_sound_rounds(backend_of(limited), sample, {600}, 128, Precision::float32, 6);
}

TEST_P(Rounds, TakeTheStepsOfAnAssignedSet) {
  const Sample sample = noise(50, 6);
  Batch solver(device(), sample, {50, 20}, 16);
  Batch follower(device(), sample, {50, 20}, 16);
  const std::vector before = follower.problems[0].beta;
  solver.round();
  follower.batch->select(first_numbers(2));
  follower.batch->assign(solver.batch->working_sets());
  follower.batch->update_gradient();
  solver.batch->store();
  follower.batch->store();
  EXPECT_NE(follower.problems[0].beta, before);
  for (Index p = 0; p < 2; ++p) {
    EXPECT_EQ(follower.problems[p].beta, solver.problems[p].beta);
    EXPECT_EQ(follower.problems[p].gradient, solver.problems[p].gradient);
  }
}

TEST_P(RoundsAgainstCpu, SmallProblemsBesideALargeOneAreBudgetedAtItsSize) {
  const Sample sample = noise(1, 1);
  const backend::KernelPlan plan{{}, {0}};
  const auto points = device().points(plan, sample.x(), first_numbers(1), Precision::float32, {});
  const Index set = points->working_set_size(1100);
  EXPECT_GE(points->batch_bytes(1000, 7000, 1100), 1000 * set * set * 4);
}

using EmulatedRounds = OnDevice;
GRAMIAN_ON_DEVICES(EmulatedRounds, "emulated");

TEST_P(EmulatedRounds, WaitOnceForTheWholeBatchAndAllocateNothing) {
  const emulator::Counts& counts = emulator_counts();
  const long held = counts.live_allocations;
  for (const Index columns : {6, 130}) {
    Context context = open({});
    Batch batch(backend_of(context), noise(600, columns), {600, 300, 40}, 128, Precision::float32);
    const emulator::Counts before = counts;
    for (int round = 0; round < 3; ++round) batch.round();
    EXPECT_EQ(counts.waits - before.waits, 3);
    EXPECT_EQ(counts.allocations, before.allocations);
    EXPECT_EQ(counts.bytes_to_host - before.bytes_to_host, 9 * sizeof(backend::RoundReport));
    if (columns == 6) {
      EXPECT_EQ(counts.launches - before.launches, 3 * 4);
    }
  }
  EXPECT_EQ(counts.live_allocations, held);
}

}  // namespace
}  // namespace gramian::test
