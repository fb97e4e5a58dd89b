// What logistic regression and LDA share: targets that indicate each class but the first, which scores 0.
#pragma once

#include <gramian/classifiers.hpp>
#include <vector>

#include "engines/gram/ladder.hpp"

namespace gramian::detail {

class ClassDesign {
 public:
  // `coupled` says that the classes' coefficients will be solved for together, in about so many passes.
  struct Work {
    bool coupled = false;
    double passes = 1;
  };
  ClassDesign(Training& training, const Basis& basis, Scale scale, bool intercept, double ridge, Work work);
  ClassDesign(const ClassDesign&) = delete;
  ClassDesign& operator=(const ClassDesign&) = delete;
  ~ClassDesign() = default;

  [[nodiscard]] const LinearProblem& problem() const { return problem_; }
  [[nodiscard]] const Factorisation& factors() const { return factors_; }
  // The weight of each class.
  [[nodiscard]] std::vector<double> sizes() const;

  // `weights` has a column for each class but the first. Given a root of their covariance, which takes two classes, it
  // adds the estimates to the summary.
  [[nodiscard]] Fit<ClassifierSummary> finish(const Dense& weights, ClassifierSummary summary, std::string_view solver,
                                              Dense covariance_root = {}) const;

 private:
  Training& training_;
  std::vector<double> codes_;
  std::vector<backend::Input> indicators_;
  ResolvedBasis basis_;
  LinearProblem problem_;
  Factorisation factors_;
};

}  // namespace gramian::detail
