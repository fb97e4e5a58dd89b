#include "cli/arguments/kinds.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace gramian::cli {
namespace {

struct Restriction {
  std::string_view option;
  std::string_view kinds;
};

constexpr std::string_view svm_kinds = "svc, nu-svc, hard-margin, svr, nu-svr, one-class";

// The other options are for every kind.
constexpr auto restrictions = std::to_array<Restriction>({
    {"--no-intercept", "least-squares, logistic"},
    {"--precision-weights", "least-squares"},
    {"--ridge", "least-squares, kernel-ridge, logistic, lda"},
    {"--cost", "svc, svr, nu-svr"},
    {"--nu", "nu-svc, nu-svr, one-class"},
    {"--epsilon", "svr"},
    {"--class-weight", "svc, nu-svc"},
    {"--probability", "svc, nu-svc, logistic, lda"},
    {"--tol", "svc, nu-svc, hard-margin, svr, nu-svr, one-class, kernel-ridge, logistic"},
    {"--max-seconds", "svc, nu-svc, hard-margin, svr, nu-svr, one-class, logistic"},
    {"--max-iterations", svm_kinds},
    {"--trace", svm_kinds},
    {"--checkpoint", svm_kinds},
});

bool is_among(std::string_view kind, std::string_view kinds) {
  return kind.find(',') == std::string_view::npos &&
         fmt::format(" {},", kinds).find(fmt::format(" {},", kind)) != std::string::npos;
}

bool has_family(const std::string& basis, std::string_view family) {
  return lower_case(basis).find(family) != std::string::npos;
}
bool approximates_kernel(const std::string& basis) {
  return has_family(basis, "nystrom") || has_family(basis, "random-fourier");
}
bool has_width(const std::string& basis) { return has_family(basis, "gaussian") || has_family(basis, "sigmoid"); }

// Its place in Kernel, for the kinds that have one.
std::optional<std::size_t> kernel_of(const ModelOptions& options) {
  return std::visit(
      [](const auto& own) -> std::optional<std::size_t> {
        if constexpr (requires { own.kernel; }) return own.kernel.index();
        return std::nullopt;
      },
      options);
}

class Chooser {
 public:
  Chooser(const ModelArguments& arguments, std::vector<std::string>& warnings) : in_(arguments), warnings_(warnings) {}

  ModelOptions choose() {
    if (!is_among(kind_, all_kinds)) fail<OptionError>("the kind {} is not one of {}", quote(in_.kind), all_kinds);
    for (const auto& [option, kinds] : restrictions) {
      if (was_given(option) && !is_among(kind_, kinds))
        fail<OptionError>("{} is an option of {}, and not of {}", option, kinds, kind_);
    }
    Svc{.kernel = in_.shape}.check();
    Basis basis = in_.basis;
    const Kernel kernel = share_kernel(basis, is_among(kind_, svm_kinds) || kind_ == "kernel-ridge");
    if (kind_ == "svc") return svm(Svc{kernel, in_.cost, in_.class_weights, in_.probability}, basis);
    if (kind_ == "nu-svc") return svm(NuSvc{kernel, in_.nu, in_.class_weights, in_.probability}, basis);
    if (kind_ == "hard-margin") return svm(HardMargin{kernel}, basis);
    if (kind_ == "svr") return svm(Svr{kernel, in_.cost, in_.epsilon}, basis);
    if (kind_ == "nu-svr") return svm(NuSvr{kernel, in_.cost, in_.nu}, basis);
    if (kind_ == "one-class") return svm(OneClass{kernel, in_.nu}, basis);
    const auto solver = static_cast<Solver>(kind_ == "least-squares" ? find_solver({"auto", "cholesky", "qr", "svd"})
                                                                     : find_solver({"auto"}));
    const double ridge = in_.ridge.value_or(0);
    if (kind_ == "kernel-ridge")
      return KernelRidge{kernel, in_.ridge.value_or(KernelRidge{}.ridge), in_.tol.value_or(KernelRidge{}.tol), basis,
                         in_.scale};
    if (kind_ == "logistic")
      return Logistic{basis, in_.scale, !in_.no_intercept, ridge, in_.tol.value_or(Logistic{}.tol), in_.max_seconds};
    if (kind_ == "lda") return Lda{basis, in_.scale, ridge};
    return LeastSquares{basis, in_.scale, !in_.no_intercept, ridge, solver, in_.precision_weights};
  }

 private:
  [[nodiscard]] bool was_given(std::string_view option) const { return std::ranges::count(in_.given, option) > 0; }

  // `names` are in the order of their enumeration.
  [[nodiscard]] int find_solver(const std::vector<std::string_view>& names) const {
    const auto found = std::ranges::find(names, lower_case(in_.solver));
    if (found == names.end())
      fail<OptionError>("--solver for {} must be {}; got {}", kind_, fmt::join(names, " or "), quote(in_.solver));
    return static_cast<int>(found - names.begin());
  }

  template <class Options>
  [[nodiscard]] Options svm(Options options, const Basis& basis) const {
    options.tol = in_.tol.value_or(options.tol);
    options.basis = basis;
    options.scale = in_.scale;
    options.solver = static_cast<SvmSolver>(find_solver({"auto", "decomposition", "interior-point"}));
    options.max_seconds = in_.max_seconds;
    options.max_iterations = in_.max_iterations;
    return options;
  }

  // The kernel is used once: a basis that approximates one takes it, and the model on those terms is linear.
  Kernel share_kernel(Basis& basis, bool has_kernel) {
    if (approximates_kernel(basis.parts)) {
      const bool about_the_model = has_kernel && lower_case(in_.kernel) == "linear";
      basis.kernel = named_kernel(about_the_model ? "rbf" : lower_case(in_.kernel));
      return Linear{};
    }
    if (has_kernel)
      return named_kernel(kind_ == "hard-margin" && !was_given("--kernel") ? "linear" : lower_case(in_.kernel));
    basis.kernel = Rbf{in_.shape.gamma};
    for (const std::string_view option : {"--kernel", "--gamma", "--degree", "--coef0", "--kernel-scale"}) {
      if (!was_given(option) || (has_width(basis.parts) && option == "--gamma")) continue;
      fail<OptionError>(
          "{} is an option of the SVMs, kernel-ridge and the bases nystrom and random-fourier, and not of {}{}", option,
          kind_, option == "--degree" ? "; a polynomial is --basis poly:D" : "");
    }
    return Linear{};
  }

  // Scripts pass every parameter to every kernel, so one that does not apply is only remarked on.
  Kernel named_kernel(const std::string& name) {
    const auto ignoring = [&](std::initializer_list<const char*> options, Kernel chosen) {
      for (const char* option : options) {
        if (was_given(option)) warnings_.push_back(fmt::format("the {} kernel ignores {}", name, option));
      }
      return chosen;
    };
    const Poly& shape = in_.shape;
    if (name == "linear") return ignoring({"--gamma", "--degree", "--coef0"}, Linear{shape.scale});
    if (name == "precomputed") return ignoring({"--gamma", "--degree", "--coef0"}, Precomputed{shape.scale});
    if (name == "poly") return shape;
    if (name == "rbf") return ignoring({"--degree", "--coef0"}, Rbf{shape.gamma, shape.scale});
    if (name == "laplacian") return ignoring({"--degree", "--coef0"}, Laplacian{shape.gamma, shape.scale});
    if (name == "sigmoid") return ignoring({"--degree"}, Sigmoid{shape.gamma, shape.coef0, shape.scale});
    fail<OptionError>("the kernel {} is not one of linear, poly, rbf, laplacian, sigmoid and precomputed",
                      quote(in_.kernel));
  }

  const ModelArguments& in_;
  std::vector<std::string>& warnings_;
  std::string kind_ = lower_case(in_.kind);
};

}  // namespace

ModelOptions choose_options(const ModelArguments& arguments, std::vector<std::string>& warnings) {
  ModelOptions options = Chooser(arguments, warnings).choose();
  std::visit([](const auto& chosen) { chosen.check(); }, options);
  return options;
}

ModelOptions choose_options(ModelArguments arguments, const Search& search, std::vector<std::string>& warnings) {
  if (search.folds < 2) fail<OptionError>("--folds must be 2 or more; got {}", search.folds);
  // The kernel's options are judged by the basis that has most use for them.
  const auto use = [](const std::string& basis) { return approximates_kernel(basis) ? 2 : has_width(basis) ? 1 : 0; };
  if (!search.basis.empty()) arguments.basis.parts = std::ranges::max(search.basis, {}, use);
  ModelOptions options = choose_options(arguments, warnings);

  std::vector<std::string> repeated_warnings;
  const auto check = [&](const auto& values, auto& option) {
    for (const auto& value : values) {
      option = value;
      static_cast<void>(choose_options(arguments, repeated_warnings));
    }
  };
  check(search.cost, arguments.cost);
  check(search.gamma, arguments.shape.gamma);
  check(search.nu, arguments.nu);
  check(search.epsilon, arguments.epsilon);
  check(search.degree, arguments.shape.degree);
  check(search.ridge, arguments.ridge);
  for (const std::string& basis : search.basis) {
    LeastSquares{.basis = {basis, arguments.basis.features}}.check();
    arguments.basis.parts = basis;
    // The model has one kernel for the whole search, and a basis that approximates one leaves it linear.
    if (kernel_of(options) && kernel_of(options) != kernel_of(choose_options(arguments, repeated_warnings))) {
      fail<OptionError>("--basis cannot list {} beside one that takes over the kernel; search them apart",
                        quote(basis));
    }
  }
  return options;
}

}  // namespace gramian::cli
