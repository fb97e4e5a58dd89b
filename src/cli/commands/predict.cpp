// The command `predict`.
#include "cli/commands/commands.hpp"
#include "cli/report/report.hpp"
#include "cli/terminal.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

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
    return has_class_scores(model) ? pair_differences(lines.numbers, classes) : lines;
  }
  answers = predict(context, model, data.x, bar.control());
  return {answers, classes > 0 ? 1 : model.outputs(), classes > 0};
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
  std::vector<double> answers;
  const Lines lines = timed(summary.predict_seconds, [&] {
    return group.together([&] { return predict_lines(command, context, model, data, answers); });
  });
  summary.rows = group.sum(data.x.rows());
  summary.device = context.device();
  summary.warnings.assign(data.x.warnings().begin(), data.x.warnings().end());
  if (to_file || job.json) summary.scores = score_every_rank(model, answers, data.y, group);
  const std::vector texts = group.collect(to_file || !job.json ? lines.text(model) : "");
  if (!group.is_first()) return done;

  warn(summary.warnings);
  if (to_file)
    write_output(job.output,
                 [&] { replace_file(job.output, std::vector<std::string_view>(texts.begin(), texts.end())); });
  if (to_file || job.json) {
    print(report(model, summary, job.json));
  } else {
    for (const std::string& text : texts) print(text);
  }
  return done;
}

}  // namespace gramian::cli
