// gramian-svm-train
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "libsvm/program.hpp"

namespace gramian::libsvm {
namespace {

constexpr std::string_view usage = R"(Usage: gramian-svm-train [options] DATA [MODEL]
  -s TYPE     0 C-SVC, 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR (0)
  -t KERNEL   0 linear, 1 polynomial, 2 RBF, 3 sigmoid, 4 precomputed (2)
  -d DEGREE   (3)
  -g GAMMA    (1 / the highest index)
  -r COEF0    (0)
  -c COST     (1)
  -n NU       (0.5)
  -p EPSILON  of epsilon-SVR (0.1)
  -e TOL      the largest KKT violation allowed (0.001)
  -m MIB      for the cache (a share of what is free)
  -h 0|1      accepted; the solver shrinks where that pays
  -b 0|1      calibrate for probabilities (0)
  -wLABEL W   multiply that class's cost, in C-SVC
  -v FOLDS    cross-validate, and write no model
  -q          print nothing but the result of -v
)";

struct Options {
  svm_parameter parameter{C_SVC, RBF, 3, 0, 0, HUGE_VAL, 1e-3, 1, 0, nullptr, nullptr, 0.5, 0.1, 1, 0};
  std::vector<int> labels;
  std::vector<double> weights;
  std::optional<int> folds;
  bool quiet = false;

  void read(const std::string& flag, Arguments& arguments) {
    svm_parameter& p = parameter;
    for (const auto& [name, field] : {std::pair{"s", &p.svm_type},
                                      {"t", &p.kernel_type},
                                      {"d", &p.degree},
                                      {"h", &p.shrinking},
                                      {"b", &p.probability}}) {
      if (flag == name) return static_cast<void>(*field = arguments.number<int>());
    }
    for (const auto& [name, field] : {std::pair{"g", &p.gamma},
                                      {"r", &p.coef0},
                                      {"c", &p.C},
                                      {"n", &p.nu},
                                      {"p", &p.p},
                                      {"e", &p.eps},
                                      {"m", &p.cache_size}}) {
      if (flag == name) return static_cast<void>(*field = arguments.number<double>());
    }
    if (flag == "q") {
      quiet = true;
    } else if (flag == "v") {
      folds = arguments.number<int>();
    } else if (const std::optional label = flag[0] == 'w' ? parse<int>(flag.substr(1)) : std::nullopt) {
      labels.push_back(*label);
      weights.push_back(arguments.number<double>());
    } else {
      arguments.refuse_flag();
    }
  }
};

// Warnings go to standard error, even with -q. Errors get there by run().
template <bool quiet>
void relay(const char* text) {
  const std::string_view start(text);
  if (start.starts_with("WARNING")) {
    static_cast<void>(std::fputs(text, stderr));
  } else if (!quiet && !start.starts_with("ERROR")) {
    static_cast<void>(std::fputs(text, stdout));
  }
}

void cross_validate(const svm_problem& problem, const svm_parameter& parameter, int folds) {
  std::vector<double> predictions(problem.l);
  svm_cross_validation(&problem, &parameter, folds, predictions.data());
  if (std::isnan(predictions[0])) fail("ERROR: {}", gramian_svm_error());
  const Agreement found(predictions, {problem.y, predictions.size()});
  print(
      parameter.svm_type < EPSILON_SVR
          ? fmt::format("Cross Validation Accuracy = {:g}%\n", found.percent)
          : fmt::format(
                "Cross Validation Mean squared error = {:g}\nCross Validation Squared correlation coefficient = {:g}\n",
                found.squared_error, found.squared_correlation));
}

void train(Arguments& arguments) {
  Options options;
  while (const std::optional flag = arguments.next_flag()) options.read(*flag, arguments);
  const std::vector files = arguments.files(1, 2);
  if (options.folds && *options.folds < 2) fail<OptionError>("-v needs 2 folds or more");
  const std::string output =
      files.size() > 1 ? files[1] : std::filesystem::path(files[0]).filename().string() + ".model";
  if (!options.folds) check_output(output, {files[0]});

  Problem data(files[0]);
  if (data.size() == 0) fail("{}: there are no rows", files[0]);
  svm_parameter& parameter = options.parameter;
  std::tie(parameter.nr_weight, parameter.weight_label, parameter.weight) =
      std::tuple{options.labels.size(), options.labels.data(), options.weights.data()};
  if (parameter.gamma == 0 && data.highest_index > 0) parameter.gamma = 1.0 / data.highest_index;
  for (int row = 0; row < data.size() && parameter.kernel_type == PRECOMPUTED; ++row) {
    if (data.rows[row]->index != 0)
      fail("Wrong input format at line {}: a precomputed row starts with 0:its serial number", row + 1);
  }
  const svm_problem problem{data.size(), data.y.data(), data.rows.data()};
  if (const char* fault = svm_check_parameter(&problem, &parameter)) fail("ERROR: {}", fault);
  svm_set_print_string_function(options.quiet ? relay<true> : relay<false>);
  if (options.folds) return cross_validate(problem, parameter, *options.folds);

  svm_model* model = svm_train(&problem, &parameter);
  const bool saved = model != nullptr && svm_save_model(output.c_str(), model) == 0;
  svm_free_and_destroy_model(&model);
  if (!saved) fail("ERROR: {}", gramian_svm_error());
}

}  // namespace
}  // namespace gramian::libsvm

int main(int argc, char** argv) {
  return gramian::libsvm::run(argc, argv, gramian::libsvm::usage, gramian::libsvm::train);
}
