#include "options.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace gramian::python {
namespace {

namespace nb = nanobind;

template <class T>
void read(const nb::dict& given, const char* key, T& field) {
  if (given.contains(key) && !nb::try_cast(given[key], field)) {
    throw OptionError(std::string(key) + " cannot be " + nb::repr(given[key]).c_str());
  }
}

template <class T>
void choose(const nb::dict& given, const char* key, T& field,
            std::initializer_list<std::pair<const char*, std::type_identity_t<T>>> choices) {
  if (!given.contains(key)) return;
  std::string name;
  read(given, key, name);
  std::string names;
  for (const auto& [choice, value] : choices) {
    if (name == choice) return static_cast<void>(field = value);
    names += (names.empty() ? "" : ", ") + std::string(choice);
  }
  throw OptionError(std::string(key) + " must be one of " + names + "; got '" + name + "'");
}

Kernel kernel_of(const nb::dict& given) {
  Poly shape;
  read(given, "degree", shape.degree);
  read(given, "coef0", shape.coef0);
  if (given.contains("gamma") && !nb::isinstance<nb::str>(given["gamma"])) {
    read(given, "gamma", shape.gamma.emplace<double>());
  } else {
    choose(given, "gamma", shape.gamma, {{"scale", GammaRule::scale}, {"auto", GammaRule::automatic}});
  }
  Kernel kernel;
  choose(given, "kernel", kernel,
         {{"linear", Linear{}},
          {"poly", shape},
          {"rbf", Rbf{shape.gamma}},
          {"sigmoid", Sigmoid{shape.gamma, shape.coef0}},
          {"laplacian", Laplacian{shape.gamma}},
          {"precomputed", Precomputed{}}});
  return kernel;
}

// The kernel is used once: a basis that approximates one takes it, and the model on those terms is linear.
template <class Options>
void read_terms(const nb::dict& given, Options& options) {
  Basis& basis = options.basis;
  read(given, "basis", basis.parts);
  read(given, "features", basis.features);
  choose(given, "scale", options.scale,
         {{"none", Scale::none}, {"standard", Scale::standard}, {"range", Scale::range}});
  const Kernel kernel = kernel_of(given);
  if constexpr (requires { options.kernel; }) {
    const bool approximates =
        basis.parts.find("nystrom") != std::string::npos || basis.parts.find("random-fourier") != std::string::npos;
    options.kernel = approximates ? Linear{} : kernel;
    if (!approximates || std::holds_alternative<Linear>(kernel)) return;
  }
  basis.kernel = kernel;
}

template <class Options>
void read_all(const nb::dict& given, Options& options) {
  read_terms(given, options);
  if constexpr (requires { options.cost; }) read(given, "cost", options.cost);
  if constexpr (requires { options.nu; }) read(given, "nu", options.nu);
  if constexpr (requires { options.epsilon; }) read(given, "epsilon", options.epsilon);
  if constexpr (requires { options.ridge; }) read(given, "ridge", options.ridge);
  if constexpr (requires { options.intercept; }) read(given, "intercept", options.intercept);
  if constexpr (requires { options.tol; }) read(given, "tol", options.tol);
  if constexpr (requires { options.max_iterations; }) read(given, "max-iterations", options.max_iterations);
  if constexpr (requires { options.class_weights; }) {
    read(given, "balanced", options.class_weights.balanced);
    read(given, "class-weight", options.class_weights.by_label);
    read(given, "probability", options.probability);
  }
  if constexpr (std::is_same_v<Options, LeastSquares>) {
    choose(given, "solver", options.solver,
           {{"auto", Solver::automatic}, {"cholesky", Solver::cholesky}, {"qr", Solver::qr}, {"svd", Solver::svd}});
  }
}

}  // namespace

ModelOptions model_options(const nb::dict& given) {
  ModelOptions options;
  choose(given, "kind", options,
         {{"least-squares", LeastSquares{}},
          {"kernel-ridge", KernelRidge{}},
          {"svc", Svc{}},
          {"nu-svc", NuSvc{}},
          {"hard-margin", HardMargin{}},
          {"svr", Svr{}},
          {"nu-svr", NuSvr{}},
          {"one-class", OneClass{}},
          {"logistic", Logistic{}},
          {"lda", Lda{}}});
  std::visit([&](auto& chosen) { read_all(given, chosen); }, options);
  return options;
}

Search search_options(const nb::dict& given) {
  Search search;
  for (const auto& [key, list] : {std::pair{"cost", &search.cost},
                                  {"gamma", &search.gamma},
                                  {"nu", &search.nu},
                                  {"epsilon", &search.epsilon},
                                  {"ridge", &search.ridge},
                                  {"folds", &search.groups}}) {
    read(given, key, *list);
  }
  read(given, "degree", search.degree);
  read(given, "basis", search.basis);
  search.groups_are_folds = true;
  choose(given, "metric", search.metric,
         {{"accuracy", Metric::accuracy},
          {"balanced-accuracy", Metric::balanced_accuracy},
          {"f1", Metric::f1},
          {"auc", Metric::auc},
          {"rmse", Metric::rmse},
          {"mae", Metric::mae},
          {"r-squared", Metric::r_squared}});
  return search;
}

}  // namespace gramian::python
