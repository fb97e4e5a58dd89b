#pragma once

#include "engines/dual/dual_setting.hpp"
#include "engines/dual/kernel_rows.hpp"
#include "svm/formulation.hpp"
#include "svm/outputs.hpp"

namespace gramian::detail {

// What an SVM is before it is solved.
struct SvmSetUp {
  SvmSetUp(Training& data, const SvmOptions& settings);

  Training& training;
  Outputs outputs;
  KernelRows rows;

  // Gives every rank all the rows, if it is better to deal them whole problems: so many for each output.
  void deal_if_faster(Index repeats);
  [[nodiscard]] DualSetting dual_setting(const SvmOptions& settings) const;
  // Throws an Error for a hard margin that does not separate its classes.
  void require_separation(const SvmOptions& settings, Index output, const Solution& solution) const;
};

Fit<SvmSummary> fit_svm(Context& context, const SvmOptions& settings, const Features& x, const Targets& y,
                        const Control& control);

}  // namespace gramian::detail
