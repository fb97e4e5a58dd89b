#include "libsvm/c_model.hpp"

#include <cstdlib>
#include <map>
#include <mutex>
#include <shared_mutex>

namespace gramian::libsvm {
namespace {

template <class T>
T* allocate(std::size_t count) {
  void* memory = std::calloc(count + 1, sizeof(T));  // NOLINT(bugprone-sizeof-expression): T can be a pointer
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

template <class T>
T* copy_out(const std::vector<T>& values) {
  return values.empty() ? nullptr : std::ranges::copy(values, allocate<T>(values.size())).out - values.size();
}

template <class T>
std::vector<T> copy_in(const T* values, Index count) {
  return values == nullptr ? std::vector<T>{} : std::vector<T>(values, values + count);
}

// The structure has no room for a predictor, and callers may build or change one themselves.
struct Known {
  // What a caller who changed the model is likely to have changed.
  std::tuple<svm_node**, double**, int, double, std::vector<double>> marks;
  std::shared_ptr<const Predictor> predictor;
};

struct Registry {
  std::shared_mutex mutex;
  std::map<const svm_model*, Known> models;
};

Registry& registry() {
  static auto* const instance = new Registry;  // never destroyed: models can be freed as a process exits
  return *instance;
}

auto marks_of(const svm_model& m) {
  return std::tuple{m.SV, m.sv_coef, m.l, m.param.gamma, copy_in(m.rho, m.nr_class * (m.nr_class - 1) / 2)};
}

void copy_vectors(const detail::IndexedRows& vectors, svm_model& out) {
  if (vectors.rows() == 0) return;
  auto* node = allocate<svm_node>(vectors.entries.size() + vectors.rows());
  out.free_sv = 1;
  for (Index i = 0; i < vectors.rows(); ++i) {
    out.SV[i] = node;
    for (const auto [index, value] : vectors.row(i)) *node++ = {static_cast<int>(index), value};
    node++->index = -1;
  }
}

}  // namespace

svm_model* make_c_model(const LibsvmModel& model, Rows x, std::span<const Index> rows) {
  const auto destroy = [](svm_model* made) { svm_free_and_destroy_model(&made); };
  std::unique_ptr<svm_model, decltype(destroy)> made(allocate<svm_model>(1), destroy);
  svm_model& out = *made;
  svm_parameter& p = out.param;
  std::tie(p.svm_type, p.kernel_type, p.degree, p.gamma, p.coef0) =
      std::tie(model.type, model.kernel, model.degree, model.gamma, model.coef0);
  out.nr_class = static_cast<int>(model.classes);
  out.l = static_cast<int>(x.empty() ? model.vectors.rows() : std::ssize(rows));
  out.SV = allocate<svm_node*>(out.l);
  if (x.empty()) {
    copy_vectors(model.vectors, out);
  } else {
    out.sv_indices = allocate<int>(out.l);
    for (int i = 0; i < out.l; ++i)
      std::tie(out.SV[i], out.sv_indices[i]) = std::pair{x[rows[i]], static_cast<int>(rows[i] + 1)};
  }
  out.sv_coef = allocate<double*>(model.classes - 1);
  for (Index j = 0; j + 1 < model.classes; ++j) {
    out.sv_coef[j] = allocate<double>(out.l);
    for (Index i = 0; i < out.l; ++i) out.sv_coef[j][i] = model.coefficients[(i * (model.classes - 1)) + j];
  }
  out.rho = copy_out(model.rho);
  out.probA = copy_out(model.prob_a);
  out.probB = copy_out(model.prob_b);
  out.prob_density_marks = copy_out(model.density_marks);
  out.label = copy_out(model.labels);
  out.nSV = copy_out(model.counts);
  const std::unique_lock lock(registry().mutex);
  registry().models[&out] = {};
  return made.release();
}

LibsvmModel read_c_model(const svm_model& m) {
  const Index pairs = Index{m.nr_class} * (m.nr_class - 1) / 2;
  const svm_parameter& p = m.param;
  LibsvmModel model{p.svm_type,
                    p.kernel_type,
                    p.degree,
                    p.gamma,
                    p.coef0,
                    m.nr_class,
                    copy_in(m.rho, pairs),
                    copy_in(m.label, m.nr_class),
                    copy_in(m.probA, pairs),
                    copy_in(m.probB, pairs),
                    copy_in(m.prob_density_marks, 10),
                    copy_in(m.nSV, m.nr_class),
                    {},
                    {}};
  if (!model.is_precomputed()) model.vectors = copy_nodes({m.SV, m.SV + m.l});
  for (Index i = 0; i < m.l; ++i) {
    for (Index j = 0; j + 1 < m.nr_class; ++j) model.coefficients.push_back(m.sv_coef[j][i]);
    if (!model.is_precomputed()) continue;
    model.vectors.entries.push_back({0, m.SV[i]->value});
    model.vectors.starts.push_back(i + 1);
  }
  return model;
}

void free_c_model(svm_model& m) {
  {
    const std::unique_lock lock(registry().mutex);
    registry().models.erase(&m);
  }
  if (m.free_sv != 0 && m.l > 0 && m.SV != nullptr) std::free(m.SV[0]);
  for (int j = 0; m.sv_coef != nullptr && j + 1 < m.nr_class; ++j) std::free(m.sv_coef[j]);
  const auto release = [](auto*&... arrays) { (std::free(static_cast<void*>(std::exchange(arrays, nullptr))), ...); };
  release(m.SV, m.sv_coef, m.rho, m.probA, m.probB, m.prob_density_marks, m.sv_indices, m.label, m.nSV);
}

std::shared_ptr<const Predictor> predictor_of(const svm_model& model) {
  auto& [mutex, models] = registry();
  const auto marks = marks_of(model);
  {
    const std::shared_lock lock(mutex);
    const auto found = models.find(&model);
    if (found != models.end() && found->second.predictor && found->second.marks == marks)
      return found->second.predictor;
  }
  auto predictor = std::make_shared<const Predictor>(read_c_model(model));
  const std::unique_lock lock(mutex);
  if (const auto found = models.find(&model); found != models.end()) found->second = {marks, predictor};
  return predictor;
}

}  // namespace gramian::libsvm
