#include <atomic>

#include "ranks/shares.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"
#include "svm/kkt.hpp"

namespace gramian::test {
namespace {

using testing::HasSubstr;

class Checkpoints : public OnRanks {
 protected:
  // Stops the fit every so many rounds, and goes on each time with other ranks. Returns the end, and the stops.
  template <class Options>
  std::pair<Fit<SvmSummary>, int> fit_in_stages(const Options& options, const Rows& rows, int rounds,
                                                Index memory = 0) {
    for (int stops = 0; stops < 200; ++stops) {
      const auto call = [&](Context& context, const Data& own, int rank) -> std::optional<Fit<SvmSummary>> {
        const std::stop_source source;
        int left = rounds;
        const auto count = [&](const Progress& progress) {
          if (progress.objective && rank == 0 && --left == 0) source.request_stop();
        };
        try {
          return fit(context, options, own.x, own.y, {count, source.get_token(), checkpoint_});
        } catch (const Cancelled&) {
          return std::nullopt;
        }
      };
      if (auto done = on_each(std::array{uneven, alone, halves}[stops % 3], rows, call, memory)[0])
        return {*done, stops};
    }
    throw std::logic_error("it never ends");
  }

  Scratch scratch_;
  Checkpoint checkpoint_{scratch_.folder() / "state"};
};
GRAMIAN_ON_EVERY_DEVICE(Checkpoints);

TEST_P(Checkpoints, AFitGoesOnFromEachStopOnOtherRanks) {
  const bool quick = GetParam() != "cpu";
  const Rows rows{blobs(quick ? 400 : 4000, 4, 2, 0.5)};
  const Svc options{.kernel = Rbf{0.5}, .cost = 10};
  const SvmSummary whole = fit_on(alone, options, rows).summary;
  const auto [done, stops] = fit_in_stages(options, rows, quick ? 1 : 6);
  EXPECT_GE(stops, 2);
  EXPECT_TRUE(done.summary.converged);
  EXPECT_NEAR(done.summary.objective / whole.objective, 1, 1e-5);
  EXPECT_LT(done.summary.iterations, 2 * whole.iterations);
  EXPECT_LE(optimality(done.model, options, rows.sample).violation, options.tol);

  int rounds = 0;
  const Control counting{[&](const Progress& progress) { rounds += progress.objective ? 1 : 0; }, {}, checkpoint_};
  EXPECT_EQ(fit_on(alone, options, rows, counting).summary.objective, done.summary.objective);
  EXPECT_EQ(rounds, 0);
}

TEST_P(Checkpoints, TheInteriorPointKeepsItsIterateAndItsFinishedPairs) {
  const Rows rows{blobs(90, 3, 3, 0.7)};
  const Svc options{.kernel = Linear{}};
  const SvmSummary whole = fit_on(alone, options, rows).summary;
  const auto [done, stops] = fit_in_stages(options, rows, 4);
  EXPECT_GE(stops, 3);
  EXPECT_NEAR(done.summary.objective / whole.objective, 1, 1e-8);
  EXPECT_LE(done.summary.iterations, whole.iterations + 6);
}

TEST_P(Checkpoints, TheInteriorPointEndsTheSameFromACrashAtAnyStep) {
  const Sample sample = noise(60, 4);
  const Svr options{.kernel = Linear{}, .cost = 100};
  const SvmSummary whole = fit(context(), options, sample.x(), sample.y).summary;
  checkpoint_.seconds = 1e-9;
  for (Index last = whole.iterations - 2; last <= whole.iterations; ++last) {
    std::filesystem::remove(checkpoint_.path);
    const auto crash = [left = last](const Progress& progress) mutable {
      if (progress.objective && --left == 0) throw Error("crash");
    };
    EXPECT_THROW(fit(context(), options, sample.x(), sample.y, {crash, {}, checkpoint_}), Error);
    const SvmSummary resumed = fit(context(), options, sample.x(), sample.y, {.checkpoint = checkpoint_}).summary;
    EXPECT_TRUE(resumed.converged);
    EXPECT_EQ(resumed.iterations, whole.iterations);
  }
}

TEST_P(Checkpoints, ALimitLeavesAStateAndTheIntervalSavesOne) {
  const Rows rows{blobs(300, 3, 3, 0.5)};
  Svc options{.cost = 10, .max_iterations = 20};
  EXPECT_FALSE(fit_on(halves, options, rows, {.checkpoint = checkpoint_}).summary.converged);
  const std::string first = read_file(checkpoint_.path);

  options.max_iterations.reset();
  checkpoint_.seconds = 1e-9;
  const Control crashes{
      [](const Progress& progress) { static_cast<void>(progress.objective ? throw Error("crash") : 0); },
      {},
      checkpoint_};
  EXPECT_THROW(fit(context(), options, rows.sample.x(), rows.sample.y, crashes), Error);
  EXPECT_NE(read_file(checkpoint_.path), first);
  EXPECT_NEAR(fit_on(uneven, options, rows, {.checkpoint = checkpoint_}).summary.objective /
                  fit_on(alone, options, rows).summary.objective,
              1, 1e-5);
}

TEST_P(Checkpoints, ItRefusesAnotherFitsAndLeavesTheFile) {
  const Rows rows{blobs(40, 2, 2, 1)};
  fit_on(alone, Svc{}, rows, {.checkpoint = checkpoint_});
  const auto refusal = [&](const auto& options, const Rows& given) {
    const std::string before = read_file(checkpoint_.path);
    std::string message = failure_on(halves, given, [&](Context& context, const Data& own, int) {
      fit(context, options, own.x, own.y, {.checkpoint = checkpoint_});
    });
    EXPECT_EQ(read_file(checkpoint_.path), before);
    return message;
  };
  EXPECT_THAT(refusal(Svc{.cost = 2}, rows), HasSubstr("is of a fit with another cost;"));
  EXPECT_THAT(refusal(Svc{.kernel = Rbf{0.3}}, rows), HasSubstr("with another kernel;"));
  EXPECT_THAT(refusal(NuSvc{}, rows), HasSubstr("with another kind;"));
  EXPECT_THAT(refusal(Svc{}, {rows.sample, std::vector(40, 2.0)}), HasSubstr("with other weights;"));
  Rows other = rows;
  std::swap(other.sample.values[70], other.sample.values[72]);
  EXPECT_THAT(refusal(Svc{}, other), HasSubstr("with other data;"));

  const std::string sound = read_file(checkpoint_.path);
  for (const std::size_t place : {sound.size() - 20, sound.find("another cost"), std::size_t{0}}) {
    std::string bytes = sound;
    bytes[place] ^= 1;
    replace_file(checkpoint_.path, bytes);
    EXPECT_THAT(refusal(Svc{}, rows), HasSubstr("the checkpoint is damaged")) << place;
  }
  replace_file(checkpoint_.path, "x,y\n1,2\n");
  EXPECT_THAT(refusal(Svc{}, rows), HasSubstr("this is not a checkpoint;"));
}

TEST_P(Checkpoints, ItKnowsTheNamesOfTheColumnsAndTheLabels) {
  const auto fit_table = [&](const std::string& header, const std::string& label) {
    const std::filesystem::path table = scratch_.folder() / "table.csv";
    replace_file(table, header + "\n0,1,a\n1,3,a\n4,2," + label + "\n5,0," + label + "\n");
    const Data data = read_data(table);
    fit(context(), Svc{}, data.x, data.y, {.checkpoint = checkpoint_});
  };
  fit_table("width,height,kind", "b");
  EXPECT_THAT([&] { fit_table("height,width,kind", "b"); }, testing::ThrowsMessage<Error>(HasSubstr("column names")));
  EXPECT_THAT([&] { fit_table("width,height,kind", "c"); }, testing::ThrowsMessage<Error>(HasSubstr("other labels")));
  EXPECT_NO_THROW(fit_table("width,height,kind", "b"));
}

}  // namespace
}  // namespace gramian::test
