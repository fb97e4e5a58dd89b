// The command `predict`.
#include <unistd.h>

#include <utility>

#include "cli/commands/commands.hpp"
#include "cli/report/report.hpp"
#include "cli/terminal.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

// Gathers lines of text, and passes them on in pieces that are large enough to write efficiently.
class LineBuffer {
 public:
  // With no `write`, the lines are not wanted, and nothing is formatted.
  explicit LineBuffer(Write write) : write_(std::move(write)) {}

  template <class Cells>
  void add(const Cells& cells) {
    constexpr std::size_t piece = 1 << 16;
    if (!write_) return;
    fmt::format_to(std::back_inserter(text_), "{}\n", fmt::join(cells, ","));
    if (text_.size() >= piece) flush();
  }
  void flush() {
    if (write_) write_({text_.data(), text_.size()});
    text_.clear();
  }

 private:
  Write write_;
  fmt::memory_buffer text_;
};

// A model with a score for each class has their differences as the pairs' f(x).
std::vector<double> pair_differences(std::span<const double> class_scores) {
  std::vector<double> differences;
  for (std::size_t a = 0; a < class_scores.size(); ++a) {
    for (std::size_t b = a + 1; b < class_scores.size(); ++b) differences.push_back(class_scores[b] - class_scores[a]);
  }
  return differences;
}

// A line of intervals or of plain predictions is short, so all are computed before any is written. A line of decision
// values or of probabilities can be far longer than its row, and is written as it comes.
// It returns the plain predictions, and sets `seconds` to the time that computing took.
std::vector<double> write_lines(const PredictCommand& command, Context& context, const Model& model, const Features& x,
                                const Control& control, LineBuffer& lines, double& seconds) {
  std::vector<double> answers;
  if (command.interval) {
    std::vector<double> cells;
    for (const auto& [value, lower, upper] :
         timed(seconds, [&] { return prediction_intervals(context, model, x, *command.interval, control); })) {
      answers.push_back(value);
      cells.insert(cells.end(), {value, lower, upper});
      if (std::ssize(cells) == 3 * model.outputs()) lines.add(std::exchange(cells, {}));
    }
  } else if (command.probability || (command.decision && !model.classes().empty())) {
    if (command.probability) static_cast<void>(to_probabilities(model, {}));  // it refuses a model that has none
    const bool differences = has_class_scores(model);
    const auto take = [&](std::span<const double> values) {
      answers.push_back(decide(model, values)[0]);
      if (command.probability) return lines.add(to_probabilities(model, values));
      differences ? lines.add(pair_differences(values)) : lines.add(values);
    };
    timed(seconds, [&] {
      stream_decision_values(context, model, x, take, control);
      return true;
    });
  } else {
    answers = timed(seconds, [&] { return predict(context, model, x, control); });
    const Index width = model.classes().empty() ? model.outputs() : 1;
    for (std::span<const double> rest = answers; !rest.empty(); rest = rest.subspan(width))
      model.classes().empty() ? lines.add(rest.first(width)) : lines.add(std::span(&label(model, rest[0]), 1));
  }
  lines.flush();
  return answers;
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

// The scores of all the ranks' rows together. There are none without a target for each prediction.
std::optional<Scores> score_every_rank(const Model& model, std::vector<double> answers, const Targets& y,
                                       const Group& group) {
  if (group.all(y.size() == 0) || group.any(y.size() != std::ssize(answers))) return std::nullopt;
  if (group.is_alone()) return scores(model, answers, y);
  if (model.classes().empty()) {
    if (y.size() > 0) static_cast<void>(score(model, answers, y));  // it refuses text
    std::vector<double> truth(y.size());
    for (Index row = 0; row < y.size(); ++row) truth[row] = y.values()[row];
    truth = group.join(std::move(truth));
    return scores(model, group.join(std::move(answers)), truth);
  }
  // The last name stands for every label that the model lacks. It is longer than any class, and so is none of them.
  std::vector<std::string> names(model.classes().begin(), model.classes().end());
  names.push_back(std::ranges::max(names, {}, &std::string::size) + "?");
  std::vector<std::string> labels;
  for (const Index position : group.join(true_classes(model, y))) labels.push_back(names[position]);
  return scores(model, group.join(std::move(answers)), labels);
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
  PredictSummary summary;
  const Data data = timed(summary.read_seconds, [&] { return read_data(context, job.data, model, job.read); });
  summary.warnings.assign(data.x.warnings().begin(), data.x.warnings().end());
  warn(summary.warnings);

  // The first rank writes its lines as it makes them. The others keep theirs until it has finished.
  const bool has_lines = to_file || !job.json;
  std::string kept;
  const auto produce = [&](const Write& write, const std::stop_token& stop) {
    std::vector answers = group.together([&] {
      ProgressBar bar;
      // A bar would be mixed up with lines that go to the same terminal.
      Control control = to_file || job.json || isatty(STDOUT_FILENO) == 0 ? bar.control() : Control{};
      control.stop = stop;
      LineBuffer lines(has_lines ? write : Write{});
      return write_lines(command, context, model, data.x, control, lines, summary.predict_seconds);
    });
    if (to_file || job.json) summary.scores = score_every_rank(model, std::move(answers), data.y, group);
    summary.rows = group.sum(data.x.rows());
    for (const std::string& text : group.collect(std::move(kept))) {
      if (has_lines) write(text);
    }
  };
  if (!group.is_first()) {
    produce([&](std::string_view text) { kept += text; }, {});
    return done;
  }
  with_output(job, to_file, produce);
  summary.device = context.device();
  const auto print_report = [&] { print(report(model, summary, job.json)); };
  if (to_file) warn_if_it_fails(print_report);
  if (!to_file && job.json) print_report();
  return done;
}

}  // namespace gramian::cli
