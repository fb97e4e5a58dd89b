#include "libsvm/c_model.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "common/portable.hpp"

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

// The kernel, the intercepts, the counts and a sample of the vectors. Comparing every vector would cost several times
// what a prediction does.
std::vector<double> marks_of(const svm_model& m, const LibsvmModel& head) {
  constexpr Index sampled_vectors = 16;
  std::vector<double> marks = head.rho;
  marks.insert(marks.end(), {head.gamma, head.coef0});
  for (const int number : {head.type, head.kernel, head.degree, m.l}) marks.push_back(number);
  marks.insert(marks.end(), head.counts.begin(), head.counts.end());
  for (Index k = 0, count = std::min<Index>(sampled_vectors, m.l); k < count; ++k) {
    const svm_node* node = m.SV[k * m.l / count];
    if (head.is_precomputed()) marks.push_back(node->value);
    for (; !head.is_precomputed() && node->index != -1; ++node)
      marks.insert(marks.end(), {static_cast<double>(node->index), node->value});
  }
  return marks;
}

// A predictor, with what shows that its model has since been changed, or that another has taken its place in memory.
struct Kept {
  std::shared_ptr<const Predictor> predictor;
  std::vector<double> marks;
  std::vector<svm_node*> vectors;
  std::vector<std::vector<double>> coefficients;

  [[nodiscard]] bool serves(const svm_model& m, const std::vector<double>& marks_now) const {
    const auto same = [](const auto& kept, const void* now) {
      return kept.empty() || std::memcmp(static_cast<const void*>(kept.data()), now, std::span(kept).size_bytes()) == 0;
    };
    return predictor && marks == marks_now && same(vectors, static_cast<const void*>(m.SV)) &&
           std::equal(coefficients.begin(), coefficients.end(), m.sv_coef, same);
  }
};

using Arrays = std::pair<svm_node**, double**>;

// The C structure has no room for a predictor, so they are kept here.
struct Registry {
  // A caller may free its own model without telling us. So those predictors are all dropped once they hold this much,
  // which is a judgement: room for hundreds of ordinary models, and little beside a machine's memory.
  static constexpr Index most_bytes = Index{256} << 20;

  std::shared_mutex mutex;
  // Of the models that make_c_model made.
  std::map<const svm_model*, Kept> made;
  // Of the callers' own, by their arrays, since the structure itself is often a copy on the stack.
  std::map<Arrays, Kept> foreign;
  Index foreign_bytes = 0;

  Kept* find(const svm_model& m) {
    if (const auto found = made.find(&m); found != made.end()) return &found->second;
    const auto found = foreign.find({m.SV, m.sv_coef});
    return found != foreign.end() ? &found->second : nullptr;
  }
};

Registry& registry() {
  static auto* const instance = new Registry;  // never destroyed: models can be freed as a process exits
  return *instance;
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
  registry().made[&out] = {};
  return made.release();
}

LibsvmModel read_head(const svm_model& m, Use use) {
  const svm_parameter& p = m.param;
  LibsvmModel model;
  model.type = p.svm_type;
  model.kernel = p.kernel_type;
  if (model.kernel == POLY) model.degree = p.degree;
  if (model.kernel == POLY || model.kernel == SIGMOID) model.coef0 = p.coef0;
  if (model.kernel != LINEAR && model.kernel != PRECOMPUTED) model.gamma = p.gamma;
  if (model.classifies() || use == Use::saving) {
    model.classes = m.nr_class;
    model.labels = copy_in(m.label, m.nr_class);
    model.counts = copy_in(m.nSV, m.nr_class);
  }
  const Index pairs = model.classes * (model.classes - 1) / 2;
  model.rho = copy_in(m.rho, pairs);
  if (use == Use::saving || (use == Use::probabilities && model.classifies())) {
    model.prob_a = copy_in(m.probA, pairs);
    model.prob_b = copy_in(m.probB, pairs);
  }
  if (use == Use::saving || (use == Use::probabilities && model.type == ONE_CLASS))
    model.density_marks = copy_in(m.prob_density_marks, 10);
  return model;
}

LibsvmModel read_c_model(const svm_model& m, Use use) {
  LibsvmModel model = read_head(m, use);
  if (!model.is_precomputed()) model.vectors = copy_nodes({m.SV, m.SV + m.l});
  for (Index i = 0; i < m.l; ++i) {
    for (Index j = 0; j + 1 < model.classes; ++j) model.coefficients.push_back(m.sv_coef[j][i]);
    if (!model.is_precomputed()) continue;
    model.vectors.entries.push_back({0, m.SV[i]->value});
    model.vectors.starts.push_back(i + 1);
  }
  return model;
}

void free_c_model(svm_model& m) {
  {
    const std::unique_lock lock(registry().mutex);
    registry().made.erase(&m);
    registry().foreign.erase({m.SV, m.sv_coef});
  }
  if (m.free_sv != 0 && m.l > 0 && m.SV != nullptr) std::free(m.SV[0]);
  for (int j = 0; m.sv_coef != nullptr && j + 1 < m.nr_class; ++j) std::free(m.sv_coef[j]);
  const auto release = [](auto*&... arrays) { (std::free(static_cast<void*>(std::exchange(arrays, nullptr))), ...); };
  release(m.SV, m.sv_coef, m.rho, m.probA, m.probB, m.prob_density_marks, m.sv_indices, m.label, m.nSV);
}

std::shared_ptr<const Predictor> predictor_of(const svm_model& model) {
  Registry& all = registry();
  std::vector<double> marks = marks_of(model, read_head(model, Use::predicting));
  {
    const std::shared_lock lock(all.mutex);
    const Kept* kept = all.find(model);
    if (kept != nullptr && kept->serves(model, marks)) return kept->predictor;
  }
  LibsvmModel copy = read_c_model(model, Use::predicting);
  Kept fresh{nullptr, std::move(marks), copy_in(model.SV, model.l), {}};
  for (Index j = 0; j + 1 < copy.classes; ++j) fresh.coefficients.push_back(copy_in(model.sv_coef[j], model.l));
  // A predictor holds each number about twice, and a few small tables.
  const Index bytes =
      (2 * bytes_of<double> * (std::ssize(copy.vectors.entries) + std::ssize(copy.coefficients))) + 4096;
  fresh.predictor = std::make_shared<const Predictor>(std::move(copy));

  const std::unique_lock lock(all.mutex);
  if (const auto found = all.made.find(&model); found != all.made.end())
    return (found->second = std::move(fresh)).predictor;
  if (all.foreign_bytes + bytes > Registry::most_bytes) {
    all.foreign.clear();
    all.foreign_bytes = 0;
  }
  all.foreign_bytes += bytes;
  return (all.foreign[{model.SV, model.sv_coef}] = std::move(fresh)).predictor;
}

}  // namespace gramian::libsvm
