#include "cli/kinds.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace gramian::cli {
namespace {

struct Restriction {
  std::string_view option;
  std::string_view kinds;
};

// The other options are for every kind.
constexpr auto restrictions = std::to_array<Restriction>({{"--no-intercept", "least-squares, logistic"},
                                                          {"--precision-weights", "least-squares"},
                                                          {"--ridge", "least-squares, kernel-ridge, logistic, lda"},
                                                          {"--cost", "svc"},
                                                          {"--tol", "svc, kernel-ridge, logistic"},
                                                          {"--max-seconds", "svc, logistic"}});

class Chooser {
 public:
  Chooser(const ModelArguments& arguments, std::vector<std::string>& warnings) : in_(arguments), warnings_(warnings) {}

  ModelOptions choose() {
    const bool has_kernel = kind_ == "svc" || kind_ == "kernel-ridge";
    if (!has_kernel && kind_ != "least-squares" && kind_ != "logistic" && kind_ != "lda") {
      fail<OptionError>("the kind {} is not one of least-squares, kernel-ridge, svc, logistic and lda",
                        quote(in_.kind));
    }
    for (const auto& [option, kinds] : restrictions) {
      if (was_given(option) && kinds.find(kind_) == std::string_view::npos)
        fail<OptionError>("{} is an option of {}, and not of {}", option, kinds, kind_);
    }
    Svc{.kernel = in_.shape}.check();
    const Solver solver = choose_solver();
    Basis basis = in_.basis;
    const Kernel kernel = share_kernel(basis, has_kernel);
    const double ridge = in_.ridge.value_or(0);
    if (kind_ == "svc") return Svc{kernel, in_.cost, in_.tol.value_or(Svc{}.tol), in_.max_seconds, basis, in_.scale};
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
  [[nodiscard]] bool basis_has(std::string_view family) const {
    return lower_case(in_.basis.parts).find(family) != std::string::npos;
  }

  [[nodiscard]] Solver choose_solver() const {
    const std::string name = lower_case(in_.solver);
    if (name == "auto" || (kind_ == "svc" && name == "decomposition")) return Solver::automatic;
    if (kind_ != "least-squares")
      fail<OptionError>("--solver must be auto{} for {}; got {}", kind_ == "svc" ? " or decomposition" : "", kind_,
                        quote(name));
    if (name == "cholesky") return Solver::cholesky;
    if (name == "qr") return Solver::qr;
    if (name == "svd") return Solver::svd;
    fail<OptionError>("--solver must be auto, cholesky, qr or svd; got {}", quote(name));
  }

  // The kernel is used once: a basis that approximates one takes it, and the model on those terms is linear.
  Kernel share_kernel(Basis& basis, bool has_kernel) {
    const bool approximates = basis_has("nystrom") || basis_has("random-fourier");
    if (approximates) {
      const bool about_the_model = has_kernel && lower_case(in_.kernel) == "linear";
      basis.kernel = named_kernel(about_the_model ? "rbf" : lower_case(in_.kernel));
      return Linear{};
    }
    if (has_kernel) return named_kernel(lower_case(in_.kernel));
    const bool has_width = basis_has("gaussian") || basis_has("sigmoid");
    basis.kernel = Rbf{in_.shape.gamma};
    for (const std::string_view option : {"--kernel", "--gamma", "--degree", "--coef0", "--kernel-scale"}) {
      if (!was_given(option) || (has_width && option == "--gamma")) continue;
      fail<OptionError>(
          "{} is an option of svc, kernel-ridge and the bases nystrom and random-fourier, and not of {}{}", option,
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
    if (name == "poly") return shape;
    if (name == "rbf") return ignoring({"--degree", "--coef0"}, Rbf{shape.gamma, shape.scale});
    if (name == "laplacian") return ignoring({"--degree", "--coef0"}, Laplacian{shape.gamma, shape.scale});
    if (name == "sigmoid") return ignoring({"--degree"}, Sigmoid{shape.gamma, shape.coef0, shape.scale});
    fail<OptionError>("the kernel {} is not one of linear, poly, rbf, laplacian and sigmoid", quote(in_.kernel));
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

}  // namespace gramian::cli
