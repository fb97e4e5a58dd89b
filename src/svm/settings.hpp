// The options of every kind of SVM, in one form.
#pragma once

#include <gramian/svm.hpp>
#include <string_view>

namespace gramian::detail {

enum class Form { svc, nu_svc, hard_margin, svr, nu_svr, one_class };

struct SvmSettings : Svc {
  Form form = Form::svc;
  double nu = 0.5;
  double epsilon = 0;

  [[nodiscard]] std::string_view kind() const;
  [[nodiscard]] bool separates_classes() const { return form <= Form::hard_margin; }
  [[nodiscard]] bool regresses() const { return form == Form::svr || form == Form::nu_svr; }
  void check_all() const;
};

constexpr Form form_of(const Svc& /*options*/) { return Form::svc; }
constexpr Form form_of(const NuSvc& /*options*/) { return Form::nu_svc; }
constexpr Form form_of(const HardMargin& /*options*/) { return Form::hard_margin; }
constexpr Form form_of(const Svr& /*options*/) { return Form::svr; }
constexpr Form form_of(const NuSvr& /*options*/) { return Form::nu_svr; }
constexpr Form form_of(const OneClass& /*options*/) { return Form::one_class; }

template <class Options>
SvmSettings settings_of(const Options& in) {
  SvmSettings out{
      {in.kernel, 1, {}, false, in.tol, in.basis, in.scale, in.solver, in.max_seconds, in.max_iterations, in.start},
      form_of(in)};
  if constexpr (requires { in.cost; }) out.cost = in.cost;
  if constexpr (requires { in.nu; }) out.nu = in.nu;
  if constexpr (requires { in.epsilon; }) out.epsilon = in.epsilon;
  if constexpr (requires { in.probability; }) {
    out.probability = in.probability;
    out.class_weights = in.class_weights;
  }
  return out;
}

}  // namespace gramian::detail
