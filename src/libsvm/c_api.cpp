// The functions of gramian/libsvm.h. No exception leaves them.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "libsvm/c_model.hpp"
#include "support/files.hpp"

namespace gramian::libsvm {
namespace {

std::atomic<void (*)(const char*)> printer = nullptr;
thread_local std::string latest_error;

template <class Result, class Work>
Result attempt(Result on_failure, const Work& work) noexcept {
  try {
    return work();
  } catch (const std::exception& error) {
    latest_error = error.what();
    say("ERROR: " + latest_error + "\n");
    return on_failure;
  }
}

Rows rows_of(const svm_problem* problem) { return {problem->x, problem->x + problem->l}; }
std::span<const double> targets_of(const svm_problem* problem) { return {problem->y, problem->y + problem->l}; }

LibsvmModel head_for(const svm_model* model, const double* probabilities) {
  return read_head(*model, probabilities != nullptr ? Use::probabilities : Use::predicting);
}

double predict_row(const svm_model* model, const svm_node* row, double* values, double* probabilities) {
  return attempt<double>(NAN, [&] {
    const auto predictor = predictor_of(*model);
    std::vector<double> own(predictor->outputs());
    predictor->decision_values(const_cast<svm_node*>(row), own);
    if (values != nullptr) std::ranges::copy(own, values);
    return answer(head_for(model, probabilities), own, probabilities);
  });
}

bool is_feasible(const svm_problem* problem, double nu) {
  return attempt(true, [&] {
    const Classes classes(targets_of(problem));
    if (classes.members.empty()) return true;
    const auto [few, many] = std::ranges::minmax_element(classes.members, {}, &std::vector<Index>::size);
    return nu * static_cast<double>(few->size() + many->size()) / 2 <= static_cast<double>(few->size());
  });
}

}  // namespace

void say(const std::string& text) {
  if (const auto print = printer.load()) return print(text.c_str());
  static_cast<void>(std::fputs(text.c_str(), stdout));
  static_cast<void>(std::fflush(stdout));
}

}  // namespace gramian::libsvm

using namespace gramian;
using namespace gramian::libsvm;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int libsvm_version = LIBSVM_VERSION;

const char* svm_check_parameter(const svm_problem* problem, const svm_parameter* p) {
  const int type = p->svm_type;
  const int kernel = p->kernel_type;
  if (type < C_SVC || type > NU_SVR) return "unknown svm type";
  if (kernel < LINEAR || kernel > PRECOMPUTED) return "unknown kernel type";
  if (kernel != LINEAR && kernel != PRECOMPUTED && !(p->gamma >= 0)) return "gamma < 0";
  if (kernel == POLY && p->degree < 0) return "degree < 0";
  if (!(p->cache_size > 0)) return "cache_size <= 0";
  if (!(p->eps > 0)) return "eps <= 0";
  if (type != NU_SVC && type != ONE_CLASS && !(p->C > 0)) return "C <= 0";
  if (type != C_SVC && type != EPSILON_SVR && !(p->nu > 0 && p->nu <= 1)) return "nu <= 0 or nu > 1";
  if (type == EPSILON_SVR && !(p->p >= 0)) return "p < 0";
  if (p->shrinking != 0 && p->shrinking != 1) return "shrinking must be 0 or 1";
  if (p->probability != 0 && p->probability != 1) return "probability must be 0 or 1";
  if (type == NU_SVC && !is_feasible(problem, p->nu))
    return "nu is infeasible: it may be twice the smaller class's share of any pair at most";
  return nullptr;
}

svm_model* svm_train(const svm_problem* problem, const svm_parameter* parameter) {
  return attempt<svm_model*>(nullptr, [&] {
    const Trained trained = train(rows_of(problem), targets_of(problem), *parameter);
    svm_model* model = make_c_model(trained.model, rows_of(problem), trained.rows);
    model->param = *parameter;
    return model;
  });
}

void svm_cross_validation(const svm_problem* problem, const svm_parameter* parameter, int folds, double* predictions) {
  std::fill_n(predictions, problem->l, NAN);
  attempt(predictions, [&] {
    return std::ranges::copy(cross_validate(rows_of(problem), targets_of(problem), *parameter, folds), predictions).out;
  });
}

int svm_save_model(const char* path, const svm_model* model) {
  return attempt(-1, [&] {
    overwrite_file(path, read_c_model(*model, Use::saving).text());
    return 0;
  });
}

svm_model* svm_load_model(const char* path) {
  return attempt<svm_model*>(nullptr, [&] { return make_c_model(LibsvmModel::parse(read_file(path))); });
}

int svm_get_svm_type(const svm_model* model) { return model->param.svm_type; }
int svm_get_nr_class(const svm_model* model) { return model->nr_class; }
int svm_get_nr_sv(const svm_model* model) { return model->l; }

void svm_get_labels(const svm_model* model, int* labels) {
  if (model->label != nullptr) std::copy_n(model->label, model->nr_class, labels);
}

void svm_get_sv_indices(const svm_model* model, int* rows) {
  if (model->sv_indices != nullptr) std::copy_n(model->sv_indices, model->l, rows);
}

double svm_get_svr_probability(const svm_model* model) {
  return model->param.svm_type >= EPSILON_SVR && model->probA != nullptr ? model->probA[0] : 0;
}

int svm_check_probability_model(const svm_model* model) {
  const int type = model->param.svm_type;
  return (type == ONE_CLASS ? model->prob_density_marks
          : type <= NU_SVC  ? model->probB
                            : model->probA) != nullptr
             ? 1
             : 0;
}

double svm_predict(const svm_model* model, const svm_node* row) { return predict_row(model, row, nullptr, nullptr); }

double svm_predict_values(const svm_model* model, const svm_node* row, double* values) {
  return predict_row(model, row, values, nullptr);
}

double svm_predict_probability(const svm_model* model, const svm_node* row, double* probabilities) {
  return predict_row(model, row, nullptr, probabilities);
}

int gramian_svm_predict_rows(const svm_model* model, svm_node* const* rows, int count, double* predictions,
                             double* probabilities) {
  return attempt(-1, [&] {
    const auto predictor = predictor_of(*model);
    const std::vector values = predictor->decision_values({rows, rows + count});
    const LibsvmModel head = head_for(model, probabilities);
    for (Index i = 0, width = predictor->outputs(); i < count; ++i) {
      predictions[i] = answer(head, std::span(values).subspan(i * width, width),
                              probabilities != nullptr ? probabilities + (i * head.classes) : nullptr);
    }
    return 0;
  });
}

void svm_free_model_content(svm_model* model) { free_c_model(*model); }

void svm_free_and_destroy_model(svm_model** model) {
  if (model == nullptr || *model == nullptr) return;
  free_c_model(**model);
  std::free(std::exchange(*model, nullptr));
}

void svm_destroy_param(svm_parameter* parameter) {
  std::free(parameter->weight_label);
  std::free(parameter->weight);
}

void svm_set_print_string_function(void (*print)(const char*)) { printer = print; }

const char* gramian_svm_error() { return latest_error.c_str(); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
