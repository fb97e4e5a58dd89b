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

svm_parameter parameters_of(const Svc& options) {
  svm_parameter p{};
  p.svm_type = C_SVC;
  p.cache_size = 10;
  p.C = options.cost;
  p.eps = options.tol;
  p.kernel_type = LINEAR;
  if (const auto* k = std::get_if<Rbf>(&options.kernel)) {
    std::tie(p.kernel_type, p.gamma) = std::tuple{RBF, std::get<double>(k->gamma)};
  }
  if (const auto* k = std::get_if<Poly>(&options.kernel)) {
    std::tie(p.kernel_type, p.gamma, p.coef0, p.degree) =
        std::tuple{POLY, std::get<double>(k->gamma), k->coef0, k->degree};
  }
  if (const auto* k = std::get_if<Sigmoid>(&options.kernel)) {
    std::tie(p.kernel_type, p.gamma, p.coef0) = std::tuple{SIGMOID, std::get<double>(k->gamma), k->coef0};
  }
  return p;
}

TEST_P(AgainstLibsvm, DecisionValuesAndLabelsAgree) {
  Sample train = blobs(240, 5, 4, 0.9);
  const Sample test = blobs(60, 5, 4, 0.9, 2);
  auto train_nodes = nodes_of(train);
  std::vector<svm_node*> rows;
  rows.reserve(train.rows);
  for (auto& row : train_nodes) rows.push_back(row.data());
  const svm_problem problem{static_cast<int>(train.rows), train.y.data(), rows.data()};
  svm_set_print_string_function([](const char* /*text*/) {});

  for (const Kernel& kernel : every_kernel(5)) {
    if (std::holds_alternative<Laplacian>(kernel)) continue;
    const Svc options{.kernel = kernel, .cost = 2, .tol = 1e-6};
    const svm_parameter parameters = parameters_of(options);
    svm_model* theirs = svm_train(&problem, &parameters);
    std::vector<double> decisions;
    std::vector<double> labels;
    for (const auto& row : nodes_of(test)) {
      std::array<double, 6> pairs{};
      labels.push_back(svm_predict_values(theirs, row.data(), pairs.data()));
      for (const double value : pairs) decisions.push_back(-value);  // LIBSVM's positive class is the first
    }
    const auto [model, summary] = fit(context(), options, train.x(), train.y);
    EXPECT_LE(distance(decision_values(context(), model, test.x()), decisions), 1e-4) << "kernel " << kernel.index();
    EXPECT_EQ(predict(context(), model, test.x()), labels);
    EXPECT_EQ(summary.support_vectors, theirs->l);
    svm_free_and_destroy_model(&theirs);
  }
}

}  // namespace
}  // namespace gramian::test
