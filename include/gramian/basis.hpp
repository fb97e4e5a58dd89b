// The feature map φ, which every kind of model applies to a row first. docs/bases.md has the formulas.
#pragma once

#include <functional>
#include <gramian/kernel.hpp>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace gramian {

/// What is done to each numeric column before the basis. The model keeps it, and reports coefficients in raw units.
enum class Scale {
  /// The columns are used as they are.
  none,
  /// Each column is brought to mean 0 and population deviation 1.
  standard,
  /// Each column is brought to the range from −1 to 1.
  range
};

/// Writes its terms, which start as zeros, for one raw row. It runs on the host, from several threads at once, and may
/// see a row many times.
using BasisFunction = std::function<void(std::span<const double> row, std::span<double> terms)>;

/// Basis functions of the caller's own. A saved model keeps their names, and needs `function` again when it is loaded.
struct Callable {
  /// A name for each term.
  std::vector<std::string> names;
  /// The function that gives the terms.
  BasisFunction function;
};

/// A model in R's notation, such as "log(price) ~ spline(carat, 8) + cut*color". docs/formulas.md has its rules.
struct Formula {
  /// The formula as it is written.
  std::string text;
};

/// The functions of a row that a model is built on. The terms are those of `parts`, then `features`, then `callable`.
struct Basis {
  /// Families of terms, joined by "+": linear, poly:D, powers:D, chebyshev:D, legendre:D, spline:K, fourier:K,
  /// gaussian:M, sigmoid:M, random-fourier:M, nystrom:M or none.
  std::string parts = "linear";
  /// Expressions in the raw columns, such as "log(price)".
  std::vector<std::string> features;
  /// What nystrom and random-fourier approximate. A γ given as a number also sets the width of gaussian and sigmoid.
  Kernel kernel = Rbf{};
  /// Terms of the caller's own.
  Callable callable;
  /// A formula, whose terms take the place of `parts` and `features`. ReadOptions::formula reads the data for it.
  std::string formula;
  /// For some columns, by name, the least and the greatest value, in place of those of the training rows. Splines on
  /// such a column have evenly spaced knots.
  std::map<std::string, std::pair<double, double>> ranges;
  /// For some columns, by name, the ascending knots of their splines, however many the basis asks for. The first and
  /// the last are the column's range.
  std::map<std::string, std::vector<double>> knots;

  /// The columns themselves.
  Basis() = default;
  /// The families that `specification` names, such as "poly:2".
  Basis(const char* specification) : parts(specification) {}
  /// Those families, and a term for each expression.
  Basis(std::string specification, std::vector<std::string> expressions = {})
      : parts(std::move(specification)), features(std::move(expressions)) {}
  /// Those families, with the kernel that they approximate.
  Basis(std::string specification, Kernel approximated)
      : parts(std::move(specification)), kernel(std::move(approximated)) {}
  /// The caller's own terms, and no others.
  Basis(Callable own) : parts("none"), callable(std::move(own)) {}
  /// A formula's terms.
  Basis(Formula model) : formula(std::move(model.text)) {}
};

}  // namespace gramian
