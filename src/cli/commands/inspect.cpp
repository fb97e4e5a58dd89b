// The commands that explain a model: `inspect` in words, and `plot` in a picture.
#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>

#include "cli/commands/commands.hpp"
#include "cli/plot/pictures.hpp"
#include "cli/plot/plotter.hpp"
#include "cli/report/report.hpp"
#include "cli/terminal.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace gramian::cli {
namespace {

constexpr std::string_view column_mark = "{column}";

// The features whose effects are asked for, which are one or all.
std::vector<Index> effect_features(const Model& model, const std::string& wanted) {
  const std::span names = model.features();
  const auto named = std::ranges::find(names, folded(trim(wanted)), [](const auto& name) { return folded(name); });
  if (named != names.end()) return {named - names.begin()};
  if (lower_case(wanted) != "all") fail("the model has no column {}; it has {}", quote(wanted), listed(names));
  std::vector<Index> all(names.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// A column's name may hold anything, so what could lead to another folder, or upset a shell, becomes _.
std::string effect_file(std::string pattern, std::string column) {
  const auto is_unsafe = [](unsigned char c) { return c < 0x80 && c != '-' && std::isalnum(c) == 0; };
  std::ranges::replace_if(column, is_unsafe, '_');
  replace_all(pattern, column_mark, column);
  return pattern;
}

void plot_effects(const PlotCommand& command, const std::string& wanted, Context& context, const Model& model) {
  const Job& job = command.job;
  std::map<std::string, Index> files;
  for (const Index c : effect_features(model, wanted)) {
    const std::string file = effect_file(job.output, model.features()[c]);
    if (!files.emplace(file, c).second) {
      if (file == job.output) fail<OptionError>("--effect all needs {} in -o, for each column's name", column_mark);
      fail("two columns would both be drawn to {}; name each with --effect", file);
    }
    check_output("-o", file, job, command.model);
  }
  const Plotter plotter;
  const Data data = read_data(job.data, model, job.read);
  warn(data.x.warnings());
  for (const auto& [file, c] : files) {
    const Effect found = effect(context, model, data.x, c, command.interval, ProgressBar().control());
    Figure figure = effect_picture(model, c, found, command.interval);
    if (command.title) figure.title = *command.title;
    plotter.draw(figure, file);
  }
}

}  // namespace

Status run(const InspectCommand& command) {
  const Job& job = command.job;
  Context context(job.device, job.resources);
  const Model model = Model::load(command.model);
  if (job.data.empty()) {
    print(report(model, job.json));
    return done;
  }
  const Data data = read_data(job.data, model, job.read);
  const Outcome outcome(context, model, data, ProgressBar().control());
  warn(data.x.warnings());
  Findings findings;
  if (can_be_scored(model, data))
    findings.scores = score_answers(context, model, data, outcome.answers, outcome.decisions, data.x.rows());
  if (command.importance) {
    if (!findings.scores) fail("{}: there is no target, and --importance compares scores", job.data);
    findings.importance = importance(context, model, data.x, data.y, command.metric, ProgressBar().control());
  }
  print(report(outcome, findings, job.json));
  return done;
}

Status run(const PlotCommand& command) {
  const Job& job = command.job;
  Context context(job.device, job.resources);
  if (command.effect) {
    plot_effects(command, *command.effect, context, Model::load(command.model));
    return done;
  }
  check_output("-o", job.output, job, command.model);
  const Plotter plotter;
  const Model model = Model::load(command.model);
  const Data data = read_data(job.data, model, job.read);
  const Outcome outcome(context, model, data, ProgressBar().control());
  warn(data.x.warnings());
  Figure figure = command.roc ? roc_picture(outcome) : model_picture(context, outcome, command.interval);
  if (command.title) figure.title = *command.title;
  plotter.draw(figure, job.output);
  return done;
}

}  // namespace gramian::cli
