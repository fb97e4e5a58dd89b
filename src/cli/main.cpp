// The gramian program. It uses the library through its public API alone.
#include <chrono>
#include <cstdio>
#include <iterator>
#include <new>

#include "cli/arguments.hpp"
#include "cli/report.hpp"
#include "cli/terminal.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

enum Status { done = 0, failed = 1, wrong_call = 2, not_converged = 3 };

template <class Work>
auto timed(double& seconds, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  auto result = work();
  seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

// Replacing the file behind standard output would lose what else is written there.
bool is_standard_output(const std::string& path) {
  std::error_code absent;
  return path == "-" || path == "/dev/stdout" || std::filesystem::equivalent(path, "/dev/stdout", absent);
}

void check_output(const std::string& output, const std::string& input, std::string_view role) {
  if (output.empty() || is_standard_output(output)) fail<OptionError>("-o needs the name of a file");
  std::error_code absent;
  if (std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, absent)) {
    fail<OptionError>("-o names {}, which is the {}", output, role);
  }
  check_replaceable(output);
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) tell("warning: " + warning);
}

Status run(const FitCommand& command) {
  const Job& job = command.job;
  Context context(job.device, job.resources);
  check_output(job.output, job.data, "data");
  double read_seconds = 0;
  const Data data = timed(read_seconds, [&] { return read_data(job.data, command.read); });
  return std::visit(
      [&](const auto& options) {
        auto result = fit(context, options, data.x, data.y, ProgressBar().control());
        const std::vector<std::byte> bytes = result.model.to_bytes();
        write_output(job.output, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        auto& warnings = result.summary.warnings;
        warnings.insert(warnings.begin(), command.warnings.begin(), command.warnings.end());
        warn(warnings);
        print(report(result, read_seconds, job.json));
        return result.summary.converged ? done : not_converged;
      },
      command.options);
}

std::string lines_of(const Model& model, std::span<const double> values, bool decision) {
  const Index width = decision ? model.outputs() : 1;
  const bool labels = !decision && !model.classes().empty();
  std::string text;
  for (Index k = 0; k < std::ssize(values); ++k) {
    text += labels ? label(model, values[k]) : fmt::to_string(values[k]);
    text += (k + 1) % width == 0 ? '\n' : ',';
  }
  return text;
}

Status run(const PredictCommand& command) {
  const Job& job = command.job;
  Context context(job.device, job.resources);
  const bool to_file = !job.output.empty() && !is_standard_output(job.output);
  if (job.json && !job.output.empty() && !to_file) fail<OptionError>("--json needs standard output to itself");
  if (to_file) {
    check_output(job.output, job.data, "data");
    check_output(job.output, command.model, "model");
  }
  const Model model = Model::load(command.model);
  PredictSummary summary;
  const Data data = timed(summary.read_seconds, [&] { return read_data(job.data, model, job.format); });
  const std::vector<double> values = timed(summary.predict_seconds, [&] {
    return (command.decision ? decision_values : predict)(context, model, data.x, ProgressBar().control());
  });
  summary.rows = data.x.rows();
  summary.device = context.device();
  summary.classifier = !model.classes().empty();
  summary.warnings.assign(data.x.warnings().begin(), data.x.warnings().end());
  if (data.y.size() > 0) summary.score = score(model, command.decision ? decide(model, values) : values, data.y);

  warn(summary.warnings);
  if (to_file) write_output(job.output, lines_of(model, values, command.decision));
  print(to_file || job.json ? report(summary, job.json) : lines_of(model, values, command.decision));
  return done;
}

Status run(const DevicesCommand& command) {
  print(report(devices(), command.json));
  return done;
}

Status run(const PrintCommand& command) {
  print(command.text);
  return done;
}

}  // namespace
}  // namespace gramian::cli

int main(int argc, char** argv) {
  using namespace gramian::cli;
  try {
    end_on_interrupt();
    return std::visit([](const auto& command) { return run(command); }, parse_arguments(argc, argv));
  } catch (const gramian::OptionError& error) {
    tell(error.what());
    return wrong_call;
  } catch (const std::bad_alloc&) {
    tell("out of memory");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return failed;
}
