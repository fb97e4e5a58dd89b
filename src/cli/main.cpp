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

void check_output(const Job& job, const std::string& model = {}) {
  if (job.output.empty() || is_standard_output(job.output)) fail<OptionError>("-o needs the name of a file");
  using Input = std::pair<std::filesystem::path, std::string_view>;
  for (const auto& [input, role] : {Input{job.data, "data"}, Input{job.read.target_file, "target file"},
                                    Input{job.read.weights_file, "weights file"}, Input{model, "model"}}) {
    std::error_code absent;
    if (std::filesystem::equivalent(job.output, input == "-" ? "/dev/stdin" : input, absent)) {
      fail<OptionError>("-o names {}, which is the {}", job.output, role);
    }
  }
  check_replaceable(job.output);
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) tell("warning: " + warning);
}

// For a fit that turns out long.
template <class Options>
std::string advice_for(const Options& options, const Data& data) {
  if constexpr (requires { options.kernel; }) {
    const bool exact = std::holds_alternative<Rbf>(options.kernel) ||
                       std::holds_alternative<Laplacian>(options.kernel) ||
                       std::holds_alternative<Poly>(options.kernel);
    if (exact && data.x.rows() >= 20'000)
      return "this exact fit is long; --basis nystrom:1000 approximates it in a time that grows only as the rows do";
  }
  return {};
}

Status run(const FitCommand& command) {
  const Job& job = command.job;
  Context context(job.device, job.resources);
  check_output(job);
  double read_seconds = 0;
  const Data data = timed(read_seconds, [&] { return read_data(job.data, job.read); });
  return std::visit(
      [&](const auto& options) {
        auto result = fit(context, options, data.x, data.y, ProgressBar().control(advice_for(options, data)));
        write_output(job.output, [&] { result.model.save(job.output); });
        auto& warnings = result.summary.warnings;
        warnings.insert(warnings.begin(), command.warnings.begin(), command.warnings.end());
        warn(warnings);
        print(report(result, read_seconds, job.json));
        return result.summary.converged ? done : not_converged;
      },
      command.options);
}

// What `predict` writes: so many numbers a line.
struct Lines {
  std::vector<double> numbers;
  Index width = 1;
  bool labels = false;

  [[nodiscard]] std::string text(const Model& model) const {
    std::string all;
    for (Index k = 0; k < std::ssize(numbers); ++k) {
      all += labels ? label(model, numbers[k]) : fmt::to_string(numbers[k]);
      all += (k + 1) % width == 0 ? '\n' : ',';
    }
    return all;
  }
};

// A model with a score for each class has their differences as the pairs' f(x).
Lines pair_differences(std::span<const double> scores, Index classes) {
  Lines lines{{}, classes * (classes - 1) / 2};
  for (; !scores.empty(); scores = scores.subspan(classes)) {
    for (Index a = 0; a < classes; ++a) {
      for (Index b = a + 1; b < classes; ++b) lines.numbers.push_back(scores[b] - scores[a]);
    }
  }
  return lines;
}

// It also gives the plain predictions, if they are wanted for a score.
Lines predict_lines(const PredictCommand& command, Context& context, const Model& model, const Data& data,
                    std::vector<double>& answers) {
  ProgressBar bar;
  const Index classes = std::ssize(model.classes());
  if (command.interval) {
    Lines lines{{}, 3 * model.outputs()};
    for (const auto& [value, lower, upper] :
         prediction_intervals(context, model, data.x, *command.interval, bar.control())) {
      lines.numbers.insert(lines.numbers.end(), {value, lower, upper});
      answers.push_back(value);
    }
    return lines;
  }
  if (command.probability) {
    Lines lines{probabilities(context, model, data.x, bar.control()), classes};
    if (data.y.size() > 0) answers = predict(context, model, data.x, bar.control());
    return lines;
  }
  if (command.decision) {
    Lines lines{decision_values(context, model, data.x, bar.control()), model.outputs()};
    answers = decide(model, lines.numbers);
    return classes > 2 && (model.kind() == "logistic" || model.kind() == "lda")
               ? pair_differences(lines.numbers, classes)
               : lines;
  }
  answers = predict(context, model, data.x, bar.control());
  return {answers, classes > 0 ? 1 : model.outputs(), classes > 0};
}

Status run(const PredictCommand& command) {
  const Job& job = command.job;
  Context context(job.device, job.resources);
  const bool to_file = !job.output.empty() && !is_standard_output(job.output);
  if (job.json && !job.output.empty() && !to_file) fail<OptionError>("--json needs standard output to itself");
  if (to_file) check_output(job, command.model);
  const Model model = Model::load(command.model);
  PredictSummary summary;
  const Data data = timed(summary.read_seconds, [&] { return read_data(job.data, model, job.read); });
  std::vector<double> answers;
  const Lines lines =
      timed(summary.predict_seconds, [&] { return predict_lines(command, context, model, data, answers); });
  summary.rows = data.x.rows();
  summary.device = context.device();
  summary.classifier = !model.classes().empty();
  summary.warnings.assign(data.x.warnings().begin(), data.x.warnings().end());
  if (data.y.size() > 0 && data.y.size() == std::ssize(answers)) summary.score = score(model, answers, data.y);

  warn(summary.warnings);
  if (to_file) write_output(job.output, [&] { replace_file(job.output, lines.text(model)); });
  print(to_file || job.json ? report(summary, job.json) : lines.text(model));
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
