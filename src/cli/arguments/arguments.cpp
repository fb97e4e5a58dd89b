#include "cli/arguments/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "cli/plot/figure.hpp"
#include "cli/report/search.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

constexpr const char* examples = R"(Examples:
  gramian fit svc train.txt --cost 10 --gamma 0.05 -o svm.model
  gramian fit least-squares homes.csv --target price --basis poly:2 -o price.model
  gramian fit logistic mail.csv --scale standard --feature 'log1p(length)' --ridge 1 -o mail.model
  gramian tune svc mail.csv --scale standard --cost 1,10,100 --gamma 0.01,0.1 -o mail.model
  mpirun -n 4 gramian fit svc big.txt --checkpoint big.state -o big.model
  gramian predict svm.model test.txt -o labels.txt
  gramian inspect price.model homes.csv
  gramian plot price.model homes.csv -o price.png

Exit status: 0 done; 1 the data, the problem or the machine is at fault; 2 the call is;
3 the model was written, but the solver stopped short of --tol.)";

// CLI11's own conversions take "0x10" and "true" for numbers, and read "010" as 8.
template <class T>
T to_number(std::string_view option, const std::string& text) {
  const std::optional<T> value = parse<T>(trim(text));
  if (!value)
    fail<OptionError>("{} must be a {}number; got {}", option, std::is_integral_v<T> ? "whole " : "", quote(text));
  return *value;
}

template <class Target, class Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& name, const std::string& type, Target& target,
                        const Parse& convert, const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&target, own = std::decay_t<Parse>(convert)](const std::string& text) { target = own(text); }, help)
      ->type_name(type);
}

template <class Target>
CLI::Option* add_text(CLI::App& app, const std::string& name, const std::string& type, Target& target,
                      const std::string& help) {
  return add_parsed(app, name, type, target, std::identity{}, help);
}

template <class T, class Target>
CLI::Option* add_number(CLI::App& app, const std::string& name, Target& target, const std::string& help) {
  const auto convert = [name](const std::string& text) { return to_number<T>(name, text); };
  return add_parsed(app, name, std::is_integral_v<T> ? "N" : "NUMBER", target, convert, help);
}

Gamma to_gamma(const std::string& text) {
  if (lower_case(text) == "scale") return GammaRule::scale;
  if (lower_case(text) == "auto") return GammaRule::automatic;
  if (const auto number = parse<double>(trim(text))) return *number;
  fail<OptionError>("--gamma must be a positive number, scale or auto; got {}", quote(text));
}

Index to_bytes(const std::string& text) {
  const std::string lower = lower_case(trim(text));
  const std::size_t split = std::min(lower.find_first_of("kmgtb"), lower.size());
  const std::string_view unit = std::string_view(lower).substr(split);
  const std::size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  const bool known = unit.size() <= 1 || (power > 0 && (unit.substr(1) == "b" || unit.substr(1) == "ib"));
  const double bytes = parse<double>(trim(lower.substr(0, split))).value_or(0) * std::pow(1024.0, power);
  if (!known || !(bytes >= 1 << 20 && bytes < 0x1p60)) {
    fail<OptionError>("--memory must be a size of 1M or more, such as 512M or 4G; got {}", quote(text));
  }
  return static_cast<Index>(bytes);
}

Format to_format(const std::string& text) {
  if (lower_case(text) == "csv") return Format::csv;
  if (lower_case(text) == "libsvm") return Format::libsvm;
  if (lower_case(text) == "npy") return Format::npy;
  fail<OptionError>("--format must be csv, libsvm or npy; got {}", quote(text));
}

Missing to_missing(const std::string& text) {
  if (lower_case(text) == "error") return Missing::error;
  if (lower_case(text) == "drop") return Missing::drop;
  if (lower_case(text) == "mean") return Missing::mean;
  fail<OptionError>("--missing must be error, drop or mean; got {}", quote(text));
}

Scale to_scale(const std::string& text) {
  if (lower_case(text) == "none") return Scale::none;
  if (lower_case(text) == "standard") return Scale::standard;
  if (lower_case(text) == "range") return Scale::range;
  fail<OptionError>("--scale must be none, standard or range; got {}", quote(text));
}

ClassWeights to_class_weights(const std::string& text) {
  ClassWeights weights{lower_case(trim(text)) == "balanced"};
  for (const std::string& item : weights.balanced ? std::vector<std::string>{} : CLI::detail::split(text, ',')) {
    const std::size_t split = item.rfind('=');
    if (split == std::string::npos)
      fail<OptionError>("--class-weight must be balanced, or like spam=2,ham=0.5; got {}", quote(text));
    const std::string label(trim(std::string_view(item).substr(0, split)));
    if (!weights.by_label.emplace(label, to_number<double>("--class-weight", item.substr(split + 1))).second) {
      fail<OptionError>("--class-weight names {} twice", quote(label));
    }
  }
  return weights;
}

// The options that follow go under this heading in --help.
void heading(CLI::App& app, const std::string& name) { app.option_defaults()->group(name); }

// It ends under the heading for data.
void add_job_options(CLI::App& app, Job& job) {
  const std::string& command = app.get_name();
  app.add_option("DATA", job.data, "A table (.csv, .tsv), a .npy array or LIBSVM text; - is standard input")
      ->required(command != "inspect")
      ->type_name("");
  if (command != "plot") app.add_flag("--json", job.json, "Print the summary as one JSON object");
  heading(app, "Machine");
  add_text(app, "--device", "NAME", job.device,
           "auto, cpu, cuda or cuda:N (auto: a GPU, for work that repays starting it)");
  add_number<int>(app, "--threads", job.resources.threads, "CPU threads (all)");
  add_parsed(app, "--memory", "SIZE", job.resources.memory, to_bytes,
             "For caches and work space, such as 512M (a share of what is free)");
  heading(app, "Data");
  add_parsed(app, "--format", "csv|libsvm|npy", job.read.format, to_format, "Read DATA as this, whatever its name");
  app.add_flag_function(
      "--header,!--no-header", [&job](std::int64_t given) { job.read.header = given > 0; },
      "Whether a table has a header (yes, if there are words above its numbers)");
  add_text(app, "--encoding", "NAME", job.read.encoding, "Of a text file, such as windows-1252 or utf-16 (utf-8)");
  add_parsed(app, "--missing", "error|drop|mean", job.read.missing, to_missing,
             "What an empty, NA or NaN cell does (error)");
  add_text(app, "--target-file", "FILE", job.read.target_file, "Targets from a .npy file, or one a line");
}

void add_fit_options(CLI::App& app, Job& job, ModelArguments& model) {
  app.add_option("KIND", model.kind,
                 "least-squares, kernel-ridge, svc, nu-svc, hard-margin,\nsvr, nu-svr, one-class, logistic or lda")
      ->required()
      ->type_name("");
  add_text(app, "-o,--output", "MODEL", job.output, "Where to save the model")->required();
  add_job_options(app, job);
  add_text(app, "--target", "COLUMN", job.read.target, "By name, or position from 1, or none (the last)");
  app.add_option("--drop", job.read.drop, "Columns that are not features")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B");
  add_text(app, "--weights", "COLUMN", job.read.weights, "A weight for each row; 2 equals the row twice");
  add_text(app, "--weights-file", "FILE", job.read.weights_file, "The same, from a .npy file, or one a line");

  heading(app, "Terms, for every kind");
  add_parsed(app, "--scale", "none|standard|range", model.scale, to_scale,
             "Each numeric column, before the basis (none)");
  add_text(app, "--basis", "SPEC", model.basis.parts,
           "Joined by +: linear, poly:D, powers:D, chebyshev:D, legendre:D, spline:K,\n"
           "fourier:K, gaussian:M, sigmoid:M, random-fourier:M, nystrom:M, none (linear)");
  app.add_option_function<std::string>(
         "--feature", [&model](const std::string& text) { model.basis.features.push_back(text); },
         "One more term, such as 'log(price)'; repeatable")
      ->trigger_on_parse()
      ->type_name("EXPR");
  add_number<std::uint64_t>(app, "--seed", job.resources.seed,
                            "For folds, and the bases that draw centres or directions (0)");

  heading(app, "Kernel, for the SVMs, kernel-ridge, nystrom and random-fourier");
  add_text(app, "--kernel", "NAME", model.kernel,
           "linear, poly, rbf, laplacian, sigmoid or precomputed (rbf; linear for hard-margin)");
  add_parsed(app, "--gamma", "GAMMA", model.shape.gamma, to_gamma,
             "A number; scale = 1/(features * variance); auto = 1/features (scale)");
  add_number<int>(app, "--degree", model.shape.degree, "Of the poly kernel (3)");
  add_number<double>(app, "--coef0", model.shape.coef0, "Added inside the poly and sigmoid kernels (0)");
  add_number<double>(app, "--kernel-scale", model.shape.scale, "Multiplies the kernel (1)");

  heading(app, "Fitting");
  add_number<double>(app, "--ridge", model.ridge, "The penalty on the squared coefficients (0; 1 for kernel-ridge)");
  app.add_flag("--no-intercept", model.no_intercept, "least-squares, logistic: leave out the constant");
  add_text(app, "--solver", "NAME", model.solver,
           "least-squares: start from cholesky, qr or svd; SVMs: decomposition or interior-point (auto)");
  app.add_flag("--precision-weights", model.precision_weights, "least-squares: weights are precisions, as in R's lm");
  add_number<double>(app, "--cost", model.cost, "svc, svr, nu-svr: C, the price of a violation (1)");
  add_number<double>(app, "--nu", model.nu, "nu-svc, nu-svr, one-class: the share of rows that may violate (0.5)");
  add_number<double>(app, "--epsilon", model.epsilon, "svr: errors up to this cost nothing (0.1)");
  add_parsed(app, "--class-weight", "L=W,...|balanced", model.class_weights, to_class_weights,
             "svc, nu-svc: multiplies the weights of a class's rows");
  app.add_flag("--probability", model.probability, "svc, nu-svc: calibrate, so that predict --probability works");
  add_number<double>(app, "--tol", model.tol, "The largest KKT violation allowed (0.001; 1e-10 for logistic)");
  add_number<double>(app, "--max-seconds", model.max_seconds, "SVMs, logistic: stop early, with exit status 3");
  add_number<Index>(app, "--max-iterations", model.max_iterations,
                    "SVMs: the same, after so many steps on one problem");
}

Metric to_metric(const std::string& text) {
  std::string name = lower_case(trim(text));
  std::ranges::replace(name, '_', '-');
  const auto* found = std::ranges::find(metric_names, name == "r-squared" ? "r2" : name);
  if (found == metric_names.end())
    fail<OptionError>("--metric must be one of {}; got {}", fmt::join(metric_names, ", "), quote(text));
  return static_cast<Metric>(found - metric_names.begin());
}

// Turns an option of `fit` into a list. `single` takes the first value, so that the options are whole without a search.
template <class T, class Single, class Parse>
void accept_list(CLI::App& app, const std::string& name, std::vector<T>& values, Single& single, Parse convert) {
  CLI::Option* plain = app.get_option(name);
  const std::string help = plain->get_description();
  app.remove_option(plain);
  const auto take = [&values, &single, name, convert](const std::string& text) {
    if constexpr (std::is_same_v<Single, Gamma>) {
      if (text.find(',') == std::string::npos) {
        single = to_gamma(text);
        if (std::holds_alternative<GammaRule>(single)) return;
      }
    }
    for (const std::string& item : CLI::detail::split(text, ',')) values.push_back(convert(name, item));
    single = values.at(0);
  };
  app.add_option_function<std::string>(name, take, help)->type_name("A,B,...");
}

void add_tune_options(CLI::App& app, TuneCommand& command, ModelArguments& model) {
  add_fit_options(app, command.job, model);
  Search& search = command.search;
  heading(app, "Lists: every combination is tried; with none, a range that suits the data");
  accept_list(app, "--cost", search.cost, model.cost, to_number<double>);
  accept_list(app, "--gamma", search.gamma, model.shape.gamma, to_number<double>);
  accept_list(app, "--nu", search.nu, model.nu, to_number<double>);
  accept_list(app, "--epsilon", search.epsilon, model.epsilon, to_number<double>);
  accept_list(app, "--degree", search.degree, model.shape.degree, to_number<int>);
  accept_list(app, "--ridge", search.ridge, model.ridge, to_number<double>);
  accept_list(app, "--basis", search.basis, model.basis.parts,
              [](std::string_view, const std::string& text) { return std::string(trim(text)); });

  heading(app, "Cross-validation");
  CLI::Option* folds = add_number<Index>(app, "--folds", search.folds, "How many; stratified, and drawn by --seed (5)");
  add_parsed(app, "--metric", "NAME", search.metric, to_metric,
             "accuracy, balanced-accuracy, f1, auc, rmse, mae or r2 (accuracy, or rmse)");
  CLI::Option* groups =
      add_text(app, "--groups", "COLUMN", command.group_column, "Rows with the same value in it stay in one fold");
  add_text(app, "--fold-column", "COLUMN", command.group_column, "Each of its values is a fold")
      ->excludes(groups, folds);
  add_text(app, "--plot", "FILE", command.plot, "Draw the scores, as .svg or .png");
}

void note_given(const CLI::App& app, ModelArguments& model) {
  for (const CLI::Option* option : app.parse_order()) model.given.push_back(option->get_name());
}

void finish_search(const CLI::App& app, TuneCommand& command, ModelArguments& model) {
  note_given(app, model);
  Search& search = command.search;
  command.options = choose_options(model, search, command.warnings);
  // One basis is a setting, like the kernel, and leaves the range to be chosen.
  if (search.basis.size() == 1) search.basis.clear();
  search.groups_are_folds = app.count("--fold-column") > 0;
  if (app.count("--plot") > 0) check_picture_name(command.plot);
}

void add_model(CLI::App& app, std::string& model) {
  app.add_option("MODEL", model, "A file that fit or tune saved")->required()->type_name("");
}

void check_level(double level) {
  if (!(level > 0 && level < 1)) fail<OptionError>("--interval must lie between 0 and 1, as 0.95 does; got {}", level);
}

void add_plot_options(CLI::App& app, PlotCommand& command) {
  add_model(app, command.model);
  add_text(app, "-o,--output", "FILE", command.job.output, "Where to write the picture, as .svg or .png")->required();
  add_text(app, "--title", "TEXT", command.title, "Above the picture (the kind of model)");
  add_number<double>(app, "--interval", command.interval, "least-squares: the level of the curve's band (0.95)");
  add_job_options(app, command.job);
}

void add_predict_options(CLI::App& app, PredictCommand& command) {
  add_model(app, command.model);
  add_text(app, "-o,--output", "FILE", command.job.output, "Where to write the lines (standard output)");
  CLI::Option* decision =
      app.add_flag("--decision", command.decision, "Write f(x), one for each pair of classes, not the label");
  CLI::Option* probability = app.add_flag("--probability", command.probability, "Write each class's probability");
  add_number<double>(app, "--interval", command.interval,
                     "least-squares: write value,lower,upper at this level, such as 0.95")
      ->excludes(decision, probability->excludes(decision));
  add_job_options(app, command.job);
}

// It gives the answer to --help and --version.
std::optional<std::string> parse_or_answer(CLI::App& app, int argc, const char* const* argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion& version) {
    return fmt::format("{}\n", version.what());
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    // CLI11 would list an unknown option's value too, and backwards.
    const auto unknown = app.remaining(true);
    const std::string cause = unknown.empty() ? error.what() : quote(unknown[0]) + " is not an option or command here";
    fail<OptionError>("{}; see gramian {}--help", cause, chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  return std::nullopt;
}

}  // namespace

Command parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Least squares with basis functions, and support vector machines, on a GPU or the CPU.", "gramian");
  app.footer(examples);
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", fmt::format("gramian {}", version()));

  CLI::App& fit = *app.add_subcommand("fit", "Fit a model to DATA, and save it");
  FitCommand fit_command;
  ModelArguments model;
  add_fit_options(fit, fit_command.job, model);
  add_text(fit, "--trace", "FILE", fit_command.trace, "SVMs: write the time, objective and violation of each round");
  Checkpoint checkpoint;
  CLI::Option* saves = add_text(fit, "--checkpoint", "FILE", checkpoint.path,
                                "SVMs: save the solver's state at intervals and on SIGTERM, and go on from it");
  add_number<double>(fit, "--checkpoint-seconds", checkpoint.seconds, "The interval (60)")->needs(saves);

  TuneCommand tune_command;
  CLI::App& tune = *app.add_subcommand("tune", "Choose options by cross-validation, and save the best model");
  add_tune_options(tune, tune_command, model);

  PredictCommand predict_command;
  CLI::App& predict = *app.add_subcommand("predict", "Write a model's prediction for each row of DATA");
  add_predict_options(predict, predict_command);

  InspectCommand inspect_command;
  CLI::App& inspect = *app.add_subcommand("inspect", "Show a model's equation, and how it does on DATA");
  add_model(inspect, inspect_command.model);
  add_job_options(inspect, inspect_command.job);

  PlotCommand plot_command;
  CLI::App& plot = *app.add_subcommand("plot", "Draw a model with DATA");
  add_plot_options(plot, plot_command);

  DevicesCommand devices_command;
  CLI::App& devices = *app.add_subcommand("devices", "List the devices, or say why there is no GPU");
  devices.add_flag("--json", devices_command.json, "Print one JSON object");

  if (const auto text = parse_or_answer(app, argc, argv)) return PrintCommand{*text};
  check_level(predict_command.interval.value_or(plot_command.interval));
  if (fit.parsed()) {
    note_given(fit, model);
    fit_command.options = choose_options(model, fit_command.warnings);
    require_positive("--checkpoint-seconds", checkpoint.seconds);
    if (saves->count() > 0) fit_command.checkpoint = checkpoint;
    return fit_command;
  }
  if (tune.parsed()) {
    finish_search(tune, tune_command, model);
    return tune_command;
  }
  if (plot.parsed()) {
    check_picture_name(plot_command.job.output);
    return plot_command;
  }
  if (predict.parsed()) return predict_command;
  if (inspect.parsed()) return inspect_command;
  if (devices.parsed()) return devices_command;
  fail<OptionError>("give a command: fit, tune, predict, inspect, plot or devices; see gramian --help");
}

}  // namespace gramian::cli
