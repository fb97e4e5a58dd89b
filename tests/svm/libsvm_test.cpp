// The same problems, given to LIBSVM.
#include <libsvm/svm.h>

#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using AgainstLibsvm = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(AgainstLibsvm);

std::vector<std::vector<svm_node>> nodes_of(const Sample& sample) {
  std::vector<std::vector<svm_node>> rows(sample.rows);
  for (Index i = 0; i < sample.rows; ++i) {
    for (int c = 0; c < sample.columns; ++c) rows[i].push_back({c + 1, sample.x()(i, c)});
    rows[i].push_back({-1, 0});
  }
  return rows;
}

svm_parameter parameters_of(int type, const Kernel& kernel, double cost, double tol) {
  svm_parameter p{type, LINEAR, 0, 0, 0, 10, tol, cost, 0, nullptr, nullptr, 0.4, 0.15, 1, 0};
  if (const auto* k = std::get_if<Rbf>(&kernel))
    std::tie(p.kernel_type, p.gamma) = std::tuple{RBF, std::get<double>(k->gamma)};
  if (const auto* k = std::get_if<Poly>(&kernel)) {
    std::tie(p.kernel_type, p.gamma, p.coef0, p.degree) =
        std::tuple{POLY, std::get<double>(k->gamma), k->coef0, k->degree};
  }
  if (const auto* k = std::get_if<Sigmoid>(&kernel)) {
    std::tie(p.kernel_type, p.gamma, p.coef0) = std::tuple{SIGMOID, std::get<double>(k->gamma), k->coef0};
  }
  return p;
}

double printed_objective = 0;

class Theirs {
 public:
  Theirs(Sample& train, const svm_parameter& parameters) : nodes_(nodes_of(train)), rows_(train.rows) {
    std::ranges::transform(nodes_, rows_.begin(), [](auto& row) { return row.data(); });
    printed_objective = 0;
    svm_set_print_string_function([](const char* text) {
      if (std::string_view(text).starts_with("obj = ")) printed_objective += std::strtod(text + 6, nullptr);
    });
    const svm_problem problem{static_cast<int>(train.rows), train.y.data(), rows_.data()};
    model = svm_train(&problem, &parameters);
  }
  Theirs(const Theirs&) = delete;
  Theirs& operator=(const Theirs&) = delete;
  ~Theirs() { svm_free_and_destroy_model(&model); }

  // In our signs: LIBSVM's positive class is the first.
  [[nodiscard]] std::vector<double> decisions(const Sample& test) const {
    std::vector<double> all;
    std::vector<double> pairs(model->nr_class * (model->nr_class - 1) / 2);
    for (const auto& row : nodes_of(test)) {
      svm_predict_values(model, row.data(), pairs.data());
      for (const double value : pairs) all.push_back(model->label != nullptr ? -value : value);
    }
    return all;
  }

  svm_model* model;

 private:
  std::vector<std::vector<svm_node>> nodes_;
  std::vector<svm_node*> rows_;
};

Fit<SvmSummary> fit_like(Context& context, const svm_parameter& p, const Kernel& kernel, const Sample& train,
                         SvmSolver solver) {
  const auto run = [&](auto options) {
    options.tol = p.eps;
    options.solver = solver;
    return fit(context, options, train.x(), train.y);
  };
  if (p.svm_type == C_SVC) return run(Svc{kernel, p.C});
  if (p.svm_type == NU_SVC) return run(NuSvc{kernel, p.nu});
  if (p.svm_type == ONE_CLASS) return run(OneClass{kernel, p.nu});
  return p.svm_type == EPSILON_SVR ? run(Svr{kernel, p.C, p.p}) : run(NuSvr{kernel, p.C, p.nu});
}

TEST_P(AgainstLibsvm, EveryFormulationAndKernelAgrees) {
  for (unsigned seed = 0; seed < (GetParam() != "cpu" ? 20U : 80U); ++seed) {
    const int type = static_cast<int>(seed % 5);
    const Index columns = 4 + (seed % 3);
    const Index classes = 2 + (seed / 20 % 3);
    Sample train = blobs(Index{30} * classes + (seed % 7), columns, classes, 1.5, seed);
    for (Index i = 0; i < train.rows && type >= EPSILON_SVR; ++i)
      train.y[i] = std::sin(2 * train.x()(i, 0)) + train.x()(i, 1);
    // So that the origin is outside their hull.
    for (double& value : train.values) value += type == ONE_CLASS ? 1 : 0;
    // An indefinite kernel has several optima, and this sigmoid is nearly definite.
    Kernel kernel = every_kernel(columns)[seed / 5 % 4];
    if (auto* sigmoid = std::get_if<Sigmoid>(&kernel)) *sigmoid = {0.02, -1};
    const svm_parameter parameters = parameters_of(type, kernel, 0.5 + (seed % 4), 1e-8);
    const Sample test = blobs(20, columns, classes, 1.5, 1000);
    const Theirs theirs(train, parameters);
    for (const SvmSolver solver : {SvmSolver::decomposition, SvmSolver::interior_point}) {
      if (solver == SvmSolver::interior_point && !std::holds_alternative<Linear>(kernel)) continue;
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", type " << type << ", kernel " << kernel.index()
                                      << ", solver " << static_cast<int>(solver));
      const auto [model, summary] = fit_like(context(), parameters, kernel, train, solver);
      EXPECT_TRUE(summary.converged);
      EXPECT_NEAR(summary.objective, printed_objective, 1e-5 + (1e-4 * std::abs(printed_objective)));
      EXPECT_LE(distance(decision_values(context(), model, test.x()), theirs.decisions(test)), 1e-3);
    }
  }
}

// LIBSVM keeps its kernel in float32, which a large cost magnifies.
TEST_P(AgainstLibsvm, AtALargeCostOurObjectiveIsNoWorse) {
  Sample train = blobs(60, 2, 2, 0.8);
  const auto objective = [&](const Kernel& kernel, const std::vector<std::pair<Index, double>>& beta) {
    double sum = 0;
    for (const auto& [i, left] : beta) {
      sum -= std::abs(left);
      for (const auto& [j, right] : beta) sum += left * right * kernel_between(kernel, train.x(), i, train.x(), j) / 2;
    }
    return sum;
  };
  for (const Kernel& kernel : {Kernel{Linear{}}, Kernel{Rbf{2.0}}}) {
    const Theirs theirs(train, parameters_of(C_SVC, kernel, 1e5, 1e-3));
    const Model model = fit(context(), Svc{kernel, 1e5}, train.x(), train.y).model;
    std::vector<std::pair<Index, double>> ours(model.support_rows().size());
    std::vector<std::pair<Index, double>> other(theirs.model->l);
    for (std::size_t k = 0; k < ours.size(); ++k) ours[k] = {model.support_rows()[k], model.dual().coefficients[k]};
    for (int k = 0; k < theirs.model->l; ++k) other[k] = {theirs.model->sv_indices[k] - 1, theirs.model->sv_coef[0][k]};
    // The sum's terms reach C², so float64 cannot tell closer objectives apart.
    const double rounding = 1e5 * 1e5 * std::numeric_limits<double>::epsilon();
    EXPECT_LE(objective(kernel, ours) - objective(kernel, other), rounding) << "kernel " << kernel.index();
  }
}

}  // namespace
}  // namespace gramian::test
