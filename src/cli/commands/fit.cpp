// The commands that make a model: `fit` and `tune`.
#include "cli/arguments/model_arguments.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/testing.hpp"
#include "cli/plot/pictures.hpp"
#include "cli/plot/plotter.hpp"
#include "cli/report/layout.hpp"
#include "cli/report/report.hpp"
#include "cli/report/scores.hpp"
#include "cli/terminal.hpp"
#include "options/formula/outline.hpp"
#include "options/kernels.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

// What to suggest if the fit turns out long. Below this many rows, an approximation on 1,000 of them saves little.
template <class Options>
std::string advice_for(const Options& options, Index rows) {
  constexpr Index least_rows = 20'000;
  if constexpr (requires { options.kernel; }) {
    const Kernel& kernel = options.kernel;
    const bool suits_nystrom = detail::parameters_of(kernel).gamma && !std::holds_alternative<Sigmoid>(kernel);
    if (suits_nystrom && rows >= least_rows)
      return "this exact fit is long; --basis nystrom:1000 approximates it in a time that grows only as the rows do";
  }
  return {};
}

// The same control, which also adds a CSV line to `text` for each round of an SVM's solver. With several ranks, the
// line has their traffic so far too.
Control traced(Control control, const Ranks& ranks, std::string& text) {
  const bool is_alone = ranks.group().is_alone();
  text = is_alone ? "seconds,objective,violation\n" : "seconds,objective,violation,messages,bytes\n";
  control.on_progress = [&text, &traffic = ranks.traffic(), is_alone, next = control.on_progress,
                         start = std::chrono::steady_clock::now()](const Progress& progress) {
    if (progress.objective && progress.violation) {
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      text += fmt::format("{:.6f},{},{}", taken.count(), *progress.objective, *progress.violation);
      text += is_alone ? "\n" : fmt::format(",{},{}\n", traffic.messages, traffic.bytes);
    }
    next(progress);
  };
  return control;
}

Status status_of(const Summary& summary) { return summary.converged ? done : not_converged; }

// For a Fit or a Tuning.
template <class Result>
Status save_and_report(const FitCommand& command, Result& result, const Background& background) {
  const Job& job = command.job;
  write_output(job.output, [&] { result.model.save(job.output); });
  auto& warnings = result.summary.warnings;
  warnings.insert(warnings.begin(), command.warnings.begin(), command.warnings.end());
  warn(warnings);
  std::ranges::transform(warnings, warnings.begin(), with_flags);
  std::string text = report(result, background, job.json);
  if (background.test && !job.json) {
    const Index rows = background.test->scores.rows;
    text += fmt::format("\non {} {}{}", counted(rows, "row"), command.test ? "of " + shown(*command.test) : "held out",
                        score_text(result.model, background.test, rows));
  }
  warn_if_it_fails([&] { print(text); });
  return status_of(result.summary);
}

void require_apart(std::string_view options, const std::filesystem::path& a, const std::filesystem::path& b) {
  if (weakly_canonical(absolute(a)) == weakly_canonical(absolute(b)))
    fail<OptionError>("{} both name {}", options, b.string());
}

void check_second_output(std::string_view option, const std::string& path, const Job& job) {
  check_output(option, path, job);
  require_apart(fmt::format("{} and -o", option), path, job.output);
}

// The column of groups is no feature. A second reading, with it as the target, turns its numbers or words into codes.
Data read_with_groups(Context& context, const TuneCommand& command, std::vector<double>& groups) {
  const Job& job = command.job;
  if (command.group_column.empty()) return read_data(context, job.data, job.read);
  std::error_code absent;
  if (job.data == "-" || std::filesystem::is_other(job.data, absent)) {
    fail<OptionError>("--groups and --fold-column read the data twice, so they need a file, and not a pipe");
  }
  ReadOptions options = job.read;
  options.drop.push_back(command.group_column);
  Data data = read_data(context, job.data, options);

  options = job.read;
  options.target = command.group_column;
  options.target_file.clear();
  if (!options.formula.empty()) options.formula = detail::with_target_as_term(options.formula);
  const Targets column = read_data(context, job.data, options).y;
  if (column.size() != data.x.rows()) {
    fail("{}: column {} gives {} for {}; every row needs a group and a target", job.data, quote(command.group_column),
         counted(column.size(), "group"), counted(data.x.rows(), "row"));
  }
  const VectorView values = column.values();
  for (Index row = 0; row < values.size(); ++row) groups.push_back(values[row]);
  return data;
}

void check_outputs(const FitCommand& command) {
  check_output("-o", command.job.output, command.job);
  check_test_file(command);
  if (command.trace) check_second_output("--trace", *command.trace, command.job);
  if (command.checkpoint) check_second_output("--checkpoint", command.checkpoint->path, command.job);
  if (command.trace && command.checkpoint)
    require_apart("--trace and --checkpoint", *command.trace, command.checkpoint->path);
}

template <class Options>
auto fit_as_told(Context& context, const FitCommand& command, const Options& options, const Data& data,
                 Control control) {
  if (!command.checkpoint) return fit(context, options, data.x, data.y, control);
  const GentleInterrupt interrupt;
  control.stop = interrupt.token();
  control.checkpoint = command.checkpoint;
  try {
    return fit(context, options, data.x, data.y, control);
  } catch (const Cancelled&) {
    std::error_code absent;
    if (!std::filesystem::exists(command.checkpoint->path, absent)) fail("interrupted, with nothing to save yet");
    fail("interrupted; the same command goes on from {}", command.checkpoint->path.string());
  }
}

}  // namespace

Status run(const FitCommand& command, const Ranks& ranks) {
  const Job& job = command.job;
  const Group group = ranks.group();
  Context context = ranks.context(job);
  if (group.is_first()) check_outputs(command);
  double read_seconds = 0;
  const Testing testing(context, command, timed(read_seconds, [&] { return read_data(context, job.data, job.read); }));
  const Data& data = testing.training_data();
  const Index rows = group.sum(data.x.rows());
  return std::visit(
      [&](const auto& options) {
        std::string trace;
        const auto watched = [&](const Control& control) {
          return command.trace ? traced(control, ranks, trace) : control;
        };
        auto result =
            fit_as_told(context, command, options, data, watched(ProgressBar().control(advice_for(options, rows))));
        const Background background{read_seconds,       data.x.dropped_rows(),
                                    ranks.facts(data),  &command.options,
                                    job.resources.seed, testing.score(result.model, result.summary.warnings)};
        if (!group.is_first()) return status_of(result.summary);
        const Status status = save_and_report(command, result, background);
        if (command.trace)
          warn_if_it_fails([&] { write_output(*command.trace, [&] { replace_file(*command.trace, trace); }); });
        return status;
      },
      command.options);
}

Status run(const TuneCommand& command, const Ranks& ranks) {
  const Job& job = command.job;
  const bool is_first = ranks.group().is_first();
  Context context = ranks.context(job);
  if (is_first) check_outputs(command);
  // Before the search, which may be long.
  std::optional<Plotter> plotter;
  if (is_first && !command.plot.empty()) {
    check_second_output("--plot", command.plot, job);
    plotter.emplace();
  }
  Search search = command.search;
  double read_seconds = 0;
  const Testing testing(context, command,
                        timed(read_seconds, [&] { return read_with_groups(context, command, search.groups); }));
  const Data& data = testing.training_data();
  Tuning tuning = tune(context, command.options, search, data.x, data.y, ProgressBar().control());
  const Background background{.read_seconds = read_seconds,
                              .dropped_rows = data.x.dropped_rows(),
                              .ranks = ranks.facts(data),
                              .test = testing.score(tuning.model, tuning.summary.warnings)};
  const Status status = is_first ? save_and_report(command, tuning, background) : status_of(tuning.summary);
  if (command.plot.empty()) return status;
  warn_if_it_fails([&] {
    const std::optional path = searched_path(tuning);
    const Figure figure =
        path ? path_picture(context, tuning, *path, data, ProgressBar().control()) : search_picture(tuning);
    if (plotter) plotter->draw(figure, command.plot);
  });
  return status;
}

}  // namespace gramian::cli
