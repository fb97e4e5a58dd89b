// The command `predict`.
#include <unistd.h>

#include <utility>

#include "cli/commands/commands.hpp"
#include "cli/mpi/line_relay.hpp"
#include "cli/report/prediction_lines.hpp"
#include "cli/report/report.hpp"
#include "cli/terminal.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

// The names of the columns that a line holds.
std::vector<std::string> column_names(const PredictCommand& command, const Model& model) {
  const std::span classes = model.classes();
  if (command.probability) return {classes.begin(), classes.end()};
  std::vector<std::string> names;
  if (command.decision && classes.size() > 2) {
    for (const auto& [a, b] : class_pairs(model)) names.push_back(fmt::format("{} over {}", classes[b], classes[a]));
    return names;
  }
  const Index targets = classes.empty() ? model.outputs() : 1;
  for (Index k = 1; k <= targets; ++k) {
    const std::string number = targets > 1 ? fmt::to_string(k) : "";
    names.push_back(fmt::format("{}{}", command.decision ? "decision" : "prediction", number));
    if (command.interval) names.insert(names.end(), {fmt::format("lower{}", number), fmt::format("upper{}", number)});
  }
  return names;
}

// A model with a score for each class has their differences as the pairs' f(x).
std::vector<double> pair_differences(std::span<const double> class_scores) {
  std::vector<double> differences;
  for (std::size_t a = 0; a < class_scores.size(); ++a) {
    for (std::size_t b = a + 1; b < class_scores.size(); ++b) differences.push_back(class_scores[b] - class_scores[a]);
  }
  return differences;
}

// Predicts the rows, and keeps what the scores need.
struct Predictor {
  const PredictCommand& command;
  Context& context;
  const Model& model;
  const Features& x;
  // Whether to keep the decision values, for the AUC and the log-loss.
  bool keeps_decisions;
  std::vector<double> answers = {};
  std::vector<double> decisions = {};
  // The time that computing took.
  double seconds = 0;

  // A line of intervals or of plain predictions is short, so all are computed before any is written. A line of decision
  // values or of probabilities can be far longer than its row, and is written as it comes.
  void write(PredictionLines& lines, const Control& control) {
    if (command.interval) return write_intervals(lines, *command.interval, control);
    if (command.probability || (command.decision && !model.classes().empty())) return write_stream(lines, control);
    answers = timed(seconds, [&] { return plain_predictions(control); });
    const Index width = model.classes().empty() ? model.outputs() : 1;
    for (std::span<const double> rest = answers; !rest.empty(); rest = rest.subspan(width))
      model.classes().empty() ? lines.add(rest.first(width)) : lines.add(label(model, rest[0]));
  }

 private:
  std::vector<double> plain_predictions(const Control& control) {
    if (!keeps_decisions && !command.threshold) return predict(context, model, x, control);
    decisions = decision_values(context, model, x, control);
    return command.threshold ? decide(model, decisions, *command.threshold) : decide(model, decisions);
  }

  void write_intervals(PredictionLines& lines, double level, const Control& control) {
    std::vector<double> cells;
    for (const auto& [value, lower, upper] :
         timed(seconds, [&] { return prediction_intervals(context, model, x, level, control); })) {
      answers.push_back(value);
      cells.insert(cells.end(), {value, lower, upper});
      if (std::ssize(cells) == 3 * model.outputs()) lines.add(std::exchange(cells, {}));
    }
  }

  void write_stream(PredictionLines& lines, const Control& control) {
    const bool differences = has_class_scores(model);
    const auto take = [&](std::span<const double> values) {
      answers.push_back(decide(model, values)[0]);
      if (keeps_decisions) decisions.insert(decisions.end(), values.begin(), values.end());
      if (command.probability) return lines.add(to_probabilities(model, values));
      differences ? lines.add(pair_differences(values)) : lines.add(values);
    };
    timed(seconds, [&] {
      stream_decision_values(context, model, x, take, control);
      return true;
    });
  }
};

// Only two classes, and probabilities, have a score that takes the decision values.
bool keeps_decision_values(const Model& model, Index rows) {
  return model.classes().size() == 2 || (model.has_probabilities() && can_hold_decisions(model, rows));
}

// Each of these calls refuses a model that it does not suit, before the data are read.
void require_suitable(const PredictCommand& command, const Model& model) {
  if (command.probability) static_cast<void>(to_probabilities(model, {}));
  if (command.threshold) static_cast<void>(decide(model, {}, *command.threshold));
}

// Runs `produce` with the means to write to the file of -o, or to standard output. A first Ctrl-C only stops the work
// through the token, so that the file's draft is removed.
void with_output(const Job& job, bool to_file,
                 const std::function<void(const Write&, const std::stop_token&)>& produce) {
  std::error_code absent;
  if (!to_file) return produce(job.json ? Write{} : Write(print), {});
  if (std::filesystem::is_other(job.output, absent))  // a pipe can block for ever, and has no draft
    return replace_file(job.output, [&](const Write& write) { produce(write, {}); });
  const GentleInterrupt interrupt;
  replace_file(job.output, [&](const Write& write) {
    produce(write, interrupt.token());
    if (interrupt.token().stop_requested()) throw Cancelled();
  });
}

}  // namespace

Status run(const PredictCommand& command, const Ranks& ranks) {
  const Job& job = command.job;
  const Group group = ranks.group();
  Context context = ranks.context(job);
  const bool to_file = !job.output.empty() && !is_standard_output(job.output);
  if (job.json && !job.output.empty() && !to_file) fail<OptionError>("--json needs standard output to itself");
  if (to_file && group.is_first()) check_output("-o", job.output, job, command.model);
  const Model model = Model::load(command.model);
  require_suitable(command, model);
  PredictSummary summary;
  const Data data = timed(summary.read_seconds, [&] { return read_data(context, job.data, model, job.read); });
  summary.warnings.assign(data.x.warnings().begin(), data.x.warnings().end());
  warn(summary.warnings);

  summary.rows = group.sum(data.x.rows());
  const bool is_scored = (to_file || job.json) && group.all(can_be_scored(model, data));
  Predictor predictor{command, context, model, data.x, is_scored && keeps_decision_values(model, summary.rows)};

  const bool has_lines = to_file || !job.json;
  const auto produce = [&](const Write& write, const std::stop_token& stop) {
    group.together([&] {
      ProgressBar bar;
      // A bar would be mixed up with lines that go to the same terminal.
      Control control = to_file || job.json || isatty(STDOUT_FILENO) == 0 ? bar.control() : Control{};
      control.stop = stop;
      LineRelay relay(group, write, job.resources.memory / 2);
      PredictionLines lines(has_lines ? Write([&](std::string_view text) { relay.add(text); }) : Write{},
                            data.x.copied(), column_names(command, model));
      if (group.is_first()) lines.add_header();
      predictor.write(lines, control);
      lines.finish();
      relay.finish();
    });
    if (is_scored)
      summary.scores = score_answers(context, model, data, predictor.answers, predictor.decisions, summary.rows);
  };
  if (!group.is_first()) {
    produce({}, {});
    return done;
  }
  with_output(job, to_file, produce);
  summary.device = context.device();
  summary.predict_seconds = predictor.seconds;
  const auto print_report = [&] { print(report(model, summary, job.json)); };
  if (to_file) warn_if_it_fails(print_report);
  if (!to_file && job.json) print_report();
  return done;
}

}  // namespace gramian::cli
