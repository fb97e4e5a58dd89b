// The public entries of the SVMs, which all lead to one fit.
#include "basis/specification.hpp"
#include "support/text.hpp"
#include "svm/fit.hpp"

namespace gramian {

void Svc::check() const { detail::check_options(*this); }
void NuSvc::check() const { detail::check_options(*this); }
void HardMargin::check() const { detail::check_options(*this); }
void Svr::check() const { detail::check_options(*this); }
void NuSvr::check() const { detail::check_options(*this); }
void OneClass::check() const { detail::check_options(*this); }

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
