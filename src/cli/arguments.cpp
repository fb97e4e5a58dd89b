#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace gramian::cli {
namespace {

constexpr const char* examples = R"(Examples:
  gramian fit svc train.txt --cost 10 --gamma 0.05 -o svm.model
  gramian fit least-squares homes.csv --target price --basis poly:2 -o price.model
  gramian predict svm.model test.txt -o labels.txt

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

template <class T, class Target>
CLI::Option* add_number(CLI::App& app, const std::string& name, Target& target, const std::string& help) {
  const auto store = [name, &target](const std::string& text) { target = to_number<T>(name, text); };
  return app.add_option_function<std::string>(name, store, help)->type_name(std::is_integral_v<T> ? "N" : "NUMBER");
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
  fail<OptionError>("--format must be csv or libsvm; got {}", quote(text));
}

void add_job_options(CLI::App& app, Job& job) {
  app.add_option("DATA", job.data, "A table (.csv, .tsv) or LIBSVM text; - is standard input")
      ->required()
      ->type_name("");
  app.add_flag("--json", job.json, "Print the summary as one JSON object");
  app.add_option_function<std::string>(
         "--format", [&job](const std::string& text) { job.format = to_format(text); },
         "Read DATA as this, whatever its name")
      ->type_name("csv|libsvm")
      ->group("Data");
  app.add_option("--device", job.device, "auto, cpu, cuda or cuda:N (auto: a GPU, for work that repays starting it)")
      ->type_name("NAME")
      ->group("Machine");
  add_number<int>(app, "--threads", job.resources.threads, "CPU threads (all)")->group("Machine");
  app.add_option_function<std::string>(
         "--memory", [&job](const std::string& text) { job.resources.memory = to_bytes(text); },
         "For caches and work space, such as 512M (a share of what is free)")
      ->type_name("SIZE")
      ->group("Machine");
}

class FitArguments {
 public:
  explicit FitArguments(CLI::App& app) : app_(app) {
    app.add_option("KIND", kind_, "least-squares or svc")->required()->type_name("");
    app.add_option("-o,--output", command_.job.output, "Where to save the model")->required()->type_name("MODEL");
    add_job_options(app, command_.job);
    app.add_option("--target", command_.read.target, "A table's target, by name or position from 1 (the last)")
        ->type_name("COLUMN")
        ->group("Data");
    app.add_option("--drop", command_.read.drop, "A table's columns that are not features")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B")
        ->group("Data");
    app.add_flag_function(
           "--header,!--no-header", [this](std::int64_t given) { command_.read.header = given > 0; },
           "Whether a table has a header (yes, if there are words above its numbers)")
        ->group("Data");
    app.add_option("--basis", least_squares_.basis, "linear, or poly:D for all monomials up to degree D (linear)")
        ->type_name("SPEC")
        ->group("least-squares");
    app.add_option("--kernel", kernel_, "linear, poly, rbf or sigmoid (rbf)")->type_name("NAME")->group("svc");
    app.add_option_function<std::string>(
           "--gamma", [this](const std::string& text) { shape_.gamma = to_gamma(text); },
           "A number; scale = 1/(features * variance); auto = 1/features (scale)")
        ->type_name("GAMMA")
        ->group("svc");
    add_number<int>(app, "--degree", shape_.degree, "Of the poly kernel (3)")->group("svc");
    add_number<double>(app, "--coef0", shape_.coef0, "Added inside the poly and sigmoid kernels (0)")->group("svc");
    add_number<double>(app, "--cost", svc_.cost, "C, the price of a margin violation (1)")->group("svc");
    add_number<double>(app, "--tol", svc_.tol, "The largest KKT violation allowed (0.001)")->group("svc");
    add_number<double>(app, "--max-seconds", svc_.max_seconds, "Stop early, with exit status 3")->group("svc");
  }

  FitCommand finish() {
    command_.read.format = command_.job.format;
    const std::string kind = lower_case(kind_);
    if (kind == "least-squares") {
      refuse_group("svc");
      command_.options = least_squares_;
    } else if (kind == "svc") {
      refuse_group("least-squares");
      Svc{.kernel = shape_}.check();
      svc_.kernel = kernel();
      command_.options = svc_;
    } else {
      fail<OptionError>("the kind {} is not one of least-squares and svc", quote(kind_));
    }
    std::visit([](const auto& options) { options.check(); }, command_.options);
    return command_;
  }

 private:
  void refuse_group(std::string_view group) const {
    for (const CLI::Option* option : app_.get_options()) {
      if (option->get_group() == group && option->count() > 0) {
        fail<OptionError>("{} is an option of {}, and not of {}", option->get_name(), group, kind_);
      }
    }
  }

  // Scripts pass every parameter to every kernel, so one that does not apply is only remarked on.
  Kernel kernel() {
    const std::string name = lower_case(kernel_);
    const auto ignoring = [&](std::initializer_list<const char*> options, Kernel chosen) {
      for (const char* option : options) {
        if (app_.count(option) > 0) command_.warnings.push_back(fmt::format("the {} kernel ignores {}", name, option));
      }
      return chosen;
    };
    if (name == "linear") return ignoring({"--gamma", "--degree", "--coef0"}, Linear{});
    if (name == "poly") return shape_;
    if (name == "rbf") return ignoring({"--degree", "--coef0"}, Rbf{shape_.gamma});
    if (name == "sigmoid") return ignoring({"--degree"}, Sigmoid{shape_.gamma, shape_.coef0});
    fail<OptionError>("the kernel {} is not one of linear, poly, rbf and sigmoid", quote(kernel_));
  }

  CLI::App& app_;
  FitCommand command_;
  std::string kind_;
  LeastSquares least_squares_;
  Svc svc_;
  std::string kernel_ = "rbf";
  // It has every kernel parameter.
  Poly shape_;
};

}  // namespace

Command parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Least squares with basis functions, and support vector machines, on a GPU or the CPU.", "gramian");
  app.footer(examples);
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", fmt::format("gramian {}", version()));

  CLI::App& fit = *app.add_subcommand("fit", "Fit a model to DATA, and save it");
  FitArguments fit_arguments(fit);

  PredictCommand predict_command;
  CLI::App& predict = *app.add_subcommand("predict", "Write a model's prediction for each row of DATA");
  predict.add_option("MODEL", predict_command.model, "A file that fit saved")->required()->type_name("");
  predict.add_option("-o,--output", predict_command.job.output, "Where to write the lines (standard output)")
      ->type_name("FILE");
  predict.add_flag("--decision", predict_command.decision, "Write f(x), one for each pair of classes, not the label");
  add_job_options(predict, predict_command.job);

  DevicesCommand devices_command;
  CLI::App& devices = *app.add_subcommand("devices", "List the devices, or say why there is no GPU");
  devices.add_flag("--json", devices_command.json, "Print one JSON object");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return PrintCommand{app.help()};
  } catch (const CLI::CallForVersion& version) {
    return PrintCommand{fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    // CLI11 would list an unknown option's value too, and backwards.
    const auto unknown = app.remaining(true);
    const std::string cause = unknown.empty() ? error.what() : quote(unknown[0]) + " is not an option or command here";
    fail<OptionError>("{}; see gramian {}--help", cause, chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  if (fit.parsed()) return fit_arguments.finish();
  if (predict.parsed()) return predict_command;
  if (devices.parsed()) return devices_command;
  fail<OptionError>("give a command: fit, predict or devices; see gramian --help");
}

}  // namespace gramian::cli
