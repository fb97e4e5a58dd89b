// The command `bench`: each engine on the CPU and on a GPU, with a check that the two agree.
#include <algorithm>
#include <cmath>

#include "cli/commands/bench_work.hpp"
#include "cli/commands/commands.hpp"
#include "cli/report/json.hpp"
#include "cli/report/layout.hpp"
#include "cli/terminal.hpp"

namespace gramian::cli {
namespace {

struct TimedFit {
  double seconds = 0;
  Summary summary;
  // The model's decision values at the probe's rows, and then the scores of a search.
  std::vector<double> answers;
};

TimedFit time_fit(Context& context, const BenchWork& work, const BenchData& data) {
  TimedFit result;
  std::vector<double> scores;
  const Fit<Summary> fitted = timed(result.seconds, [&] {
    if (!work.search) return fit(context, work.options, data.x, data.y);
    const Tuning tuning = tune(context, work.options, *work.search, data.x, data.y);
    for (const Trial& trial : tuning.results) scores.push_back(trial.score);
    return Fit<Summary>{tuning.model, tuning.summary};
  });
  result.summary = fitted.summary;
  // Two combinations may all but tie, so a search is compared by its scores and not by its choice.
  result.answers = work.search ? scores : decision_values(context, fitted.model, data.probe);
  return result;
}

// The largest difference, as a share of the largest answer. It is NaN if any answer is.
double difference_of(const std::vector<double>& expected, const std::vector<double>& found) {
  double largest = 0;
  double difference = 0;
  for (std::size_t k = 0; k < expected.size(); ++k) {
    if (std::isnan(found.at(k) - expected[k])) return NAN;
    largest = std::max(largest, std::abs(expected[k]));
    difference = std::max(difference, std::abs(found[k] - expected[k]));
  }
  return difference / largest;
}

// The GPU fits twice. The first fit starts its libraries, and the second, which is timed, must give the same bits.
void check_on_gpu(Context& gpu, const BenchWork& work, const BenchData& data, const TimedFit& on_cpu, Json& row) {
  const TimedFit first = time_fit(gpu, work, data);
  const TimedFit second = time_fit(gpu, work, data);
  const double difference = difference_of(on_cpu.answers, second.answers);
  row.update({{"gpu_seconds", second.seconds}, {"first_gpu_seconds", first.seconds}, {"difference", difference}});
  if (!second.summary.converged) fail("it did not converge on the GPU");
  if (!(difference <= work.tolerance)) fail("it differs from the CPU's by more than {:g}", work.tolerance);
  if (first.answers != second.answers) fail("a second fit gave other bits");
}

// A failure is the row's result, and the other rows go on.
Json bench_row(Context& cpu, Context* gpu, const BenchWork& work) {
  const BenchData data = work.make_data();
  Json row{{"name", work.name}, {"rows", data.x.rows()}, {"features", data.x.columns()}};
  try {
    const TimedFit on_cpu = time_fit(cpu, work, data);
    row.update({{"solver", on_cpu.summary.solver}, {"cpu_seconds", on_cpu.seconds}});
    if (!on_cpu.summary.converged) fail("it did not converge on the CPU");
    if (gpu != nullptr) check_on_gpu(*gpu, work, data, on_cpu, row);
  } catch (const Error& error) {
    row["failure"] = error.what();
  }
  return row;
}

constexpr std::string_view bench_columns = "{:<28}{:>17}{:>10}{:>10}{:>9}  {}\n";

std::string bench_line(const Json& row) {
  const auto seconds = [&](const char* key) {
    return row.contains(key) ? fmt::format("{:.3f}", row[key].get<double>()) : "-";
  };
  const bool compared = row.contains("gpu_seconds");
  const std::string gain =
      compared ? fmt::format("{:.1f}", row["cpu_seconds"].get<double>() / row["gpu_seconds"].get<double>()) : "-";
  const std::string verdict = row.contains("failure") ? fmt::format("FAILED: {}", row["failure"].get<std::string>())
                              : compared              ? fmt::format("agree to {:.1e}", row["difference"].get<double>())
                                                      : "not checked";
  return fmt::format(bench_columns, row["name"].get<std::string>(),
                     fmt::format("{} x {}", row["rows"].get<Index>(), row["features"].get<Index>()),
                     seconds("cpu_seconds"), seconds("gpu_seconds"), gain, verdict);
}

// The GPU to check, if there is one. A GPU that was asked for by name must start.
std::optional<Context> bench_gpu(const BenchCommand& command, const std::vector<DeviceInfo>& found) {
  const std::string name = lower_case(command.device);
  if (name == "cpu" || (name == "auto" && !found.at(1).usable)) return std::nullopt;
  return Context(name == "auto" ? "cuda" : name, {.threads = command.threads});
}

}  // namespace

Status run(const BenchCommand& command) {
  const auto show = [&](const std::string& text) { command.json ? void() : print(text); };
  const std::vector found = devices();
  Context cpu("cpu", {.threads = command.threads});
  std::optional gpu = bench_gpu(command, found);
  const bool is_emulated = gpu && gpu->device() == "cuda-emulated";
  const bool quick = command.quick || is_emulated;
  Json result{{"version", version()}, {"quick", quick}, {"gpu", gpu ? Json(gpu->device()) : Json()}};
  show(fmt::format("gramian {}\n", version()));
  for (const auto& [name, usable, description] : found) {
    result["devices"].push_back({{"name", name}, {"usable", usable}, {"description", description}});
    show(fmt::format("{:<7} {}{}\n", name, usable ? "" : "not available: ", description));
  }
  if (is_emulated) show("This GPU is emulated, so none of its times says anything of speed.\n");
  if (gpu) {
    const Ceilings most = measure_ceilings(parse<int>(gpu->device().substr(5)).value_or(0), quick ? 128 : 4096);
    result["ceilings"] = {
        {"copy", most.copy}, {"upload", most.upload}, {"float32", most.float32}, {"float64", most.float64}};
    show(
        fmt::format("ceilings of {}: copy {:.0f} GB/s, upload {:.1f} GB/s, float32 {:.2f} and float64 {:.2f} TFLOP/s\n",
                    gpu->device(), most.copy / 1e9, most.upload / 1e9, most.float32 / 1e12, most.float64 / 1e12));
  }
  show(fmt::format(bench_columns, "fit", "rows x features", "CPU, s", "GPU, s", "CPU/GPU", "answers"));
  Index failures = 0;
  for (const BenchWork& work : bench_work(quick)) {
    const Json row = bench_row(cpu, gpu ? &*gpu : nullptr, work);
    failures += row.contains("failure") ? 1 : 0;
    result["fits"].push_back(row);
    show(bench_line(row));
  }
  result["failures"] = failures;
  if (command.json) print(dump(result));
  if (failures > 0) fail("{} of the benchmark failed", counted(failures, "fit"));
  return done;
}

}  // namespace gramian::cli
