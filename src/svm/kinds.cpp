// The public entries of the SVMs, which all lead to one fit.
#include <array>

#include "basis/kernel.hpp"
#include "basis/specification.hpp"
#include "support/text.hpp"
#include "svm/fit.hpp"

namespace gramian {

detail::SvmOptions detail::svm_options(const ModelOptions& options) {
  SvmOptions out;
  out.kind = static_cast<Kind>(options.index());
  const auto copy = [&](const auto& in) {
    if constexpr (requires { in.start; }) {
      static_cast<Svc&>(out) = {
          in.kernel, 1, {}, false, in.tol, in.basis, in.scale, in.solver, in.max_seconds, in.max_iterations, in.start};
    }
    if constexpr (requires { in.cost; }) out.cost = in.cost;
    if constexpr (requires { in.nu; }) out.nu = in.nu;
    if constexpr (requires { in.epsilon; }) out.epsilon = in.epsilon;
    if constexpr (requires { in.probability; }) {
      out.probability = in.probability;
      out.class_weights = in.class_weights;
    }
  };
  std::visit(copy, options);
  return out;
}

void detail::SvmOptions::check() const {
  check_kernel(kernel);
  check_basis(basis);
  require_positive("cost", cost);
  require_positive("tol", tol);
  require_not_negative("epsilon", epsilon);
  if (!(nu > 0 && nu <= 1)) fail<OptionError>("nu must be above 0, and 1 at most; got {}", nu);
  if (max_seconds) require_positive("max-seconds", *max_seconds);
  if (max_iterations) require_positive("max-iterations", static_cast<double>(*max_iterations));
  for (const auto& [label, weight] : class_weights.by_label)
    require_not_negative("the weight of class " + quote(label), weight);
  if (solver == SvmSolver::interior_point && !std::holds_alternative<Linear>(kernel)) {
    fail<OptionError>("the interior point needs the linear kernel; --basis nystrom:M makes any other linear");
  }
}

void Svc::check() const { detail::svm_options(*this).check(); }
void NuSvc::check() const { detail::svm_options(*this).check(); }
void HardMargin::check() const { detail::svm_options(*this).check(); }
void Svr::check() const { detail::svm_options(*this).check(); }
void NuSvr::check() const { detail::svm_options(*this).check(); }
void OneClass::check() const { detail::svm_options(*this).check(); }

std::string SvmSummary::brief() const {
  return fmt::format("{} on {}: {}, KKT violation {:.3g}, {}, {:.3g} s", kind, device,
                     converged ? "converged" : "not converged", kkt_violation,
                     counted(support_vectors, "support vector"), seconds);
}

Fit<SvmSummary> fit(Context& context, const Svc& options, const Features& x, const Targets& y, const Control& control) {
  return fit_svm(context, detail::svm_options(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const NuSvc& options, const Features& x, const Targets& y,
                    const Control& control) {
  return fit_svm(context, detail::svm_options(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const HardMargin& options, const Features& x, const Targets& y,
                    const Control& control) {
  return fit_svm(context, detail::svm_options(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const Svr& options, const Features& x, const Targets& y, const Control& control) {
  return fit_svm(context, detail::svm_options(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const NuSvr& options, const Features& x, const Targets& y,
                    const Control& control) {
  return fit_svm(context, detail::svm_options(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const OneClass& options, const Features& x, const Targets& y,
                    const Control& control) {
  return fit_svm(context, detail::svm_options(options), x, y, control);
}

}  // namespace gramian
