// The public entries of the SVMs, which all lead to one fit.
#include <array>

#include "basis/kernel.hpp"
#include "basis/specification.hpp"
#include "support/text.hpp"
#include "svm/fit.hpp"

namespace gramian {

std::string_view detail::SvmSettings::kind() const {
  return std::array{"svc", "nu-svc", "hard-margin", "svr", "nu-svr", "one-class"}[static_cast<int>(form)];
}

void detail::SvmSettings::check_all() const {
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

void Svc::check() const { detail::settings_of(*this).check_all(); }
void NuSvc::check() const { detail::settings_of(*this).check_all(); }
void HardMargin::check() const { detail::settings_of(*this).check_all(); }
void Svr::check() const { detail::settings_of(*this).check_all(); }
void NuSvr::check() const { detail::settings_of(*this).check_all(); }
void OneClass::check() const { detail::settings_of(*this).check_all(); }

std::string SvmSummary::brief() const {
  return fmt::format("{} on {}: {}, KKT violation {:.3g}, {}, {:.3g} s", kind, device,
                     converged ? "converged" : "not converged", kkt_violation,
                     counted(support_vectors, "support vector"), seconds);
}

Fit<SvmSummary> fit(Context& context, const Svc& options, const Features& x, const Targets& y, const Control& control) {
  return fit_svm(context, detail::settings_of(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const NuSvc& options, const Features& x, const Targets& y,
                    const Control& control) {
  return fit_svm(context, detail::settings_of(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const HardMargin& options, const Features& x, const Targets& y,
                    const Control& control) {
  return fit_svm(context, detail::settings_of(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const Svr& options, const Features& x, const Targets& y, const Control& control) {
  return fit_svm(context, detail::settings_of(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const NuSvr& options, const Features& x, const Targets& y,
                    const Control& control) {
  return fit_svm(context, detail::settings_of(options), x, y, control);
}

Fit<SvmSummary> fit(Context& context, const OneClass& options, const Features& x, const Targets& y,
                    const Control& control) {
  return fit_svm(context, detail::settings_of(options), x, y, control);
}

}  // namespace gramian
