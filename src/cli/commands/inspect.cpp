// The commands that explain a model: `inspect` in words, and `plot` in a picture.
#include "cli/commands/commands.hpp"
#include "cli/plot/pictures.hpp"
#include "cli/plot/plotter.hpp"
#include "cli/report/report.hpp"
#include "cli/terminal.hpp"

namespace gramian::cli {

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
  print(report(outcome, job.json));
  return done;
}

Status run(const PlotCommand& command) {
  const Job& job = command.job;
  Context context(job.device, job.resources);
  check_output("-o", job.output, job, command.model);
  const Plotter plotter;
  const Model model = Model::load(command.model);
  const Data data = read_data(job.data, model, job.read);
  const Outcome outcome(context, model, data, ProgressBar().control());
  warn(data.x.warnings());
  Figure figure = model_picture(context, outcome, command.interval);
  if (command.title) figure.title = *command.title;
  plotter.draw(figure, job.output);
  return done;
}

}  // namespace gramian::cli
