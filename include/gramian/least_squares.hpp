// Least squares with basis functions: minimise Σ weightᵢ · (φ(xᵢ)ᵀw − yᵢ)² + ridge · ‖w‖² + lasso · ‖w‖₁.
#pragma once

#include <cstddef>
#include <filesystem>
#include <gramian/basis.hpp>
#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/summary.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gramian {

/// The first factorisation to try, or none. Where it would lose digits the next is taken, and the summary names the one
/// used.
enum class Solver {
  /// The fastest that is accurate enough.
  automatic,
  /// Cholesky's factorisation of the Gram matrix, which is the fastest.
  cholesky,
  /// A QR factorisation of the terms, which keeps more digits.
  qr,
  /// The singular value decomposition, which also copes with dependent terms.
  svd,
  /// The iterative engine, which needs only products with the terms. It suits sparse rows and very many terms, and
  /// gives
  /// no standard errors.
  iterative
};

/// How the standard errors of least squares are estimated.
enum class Errors {
  /// For noise that has the same variance in every row.
  classical,
  /// For noise whose variance differs from row to row, by the estimator HC3.
  robust
};

/// Least squares on the terms of a basis, with a ridge if one is wanted.
struct GRAMIAN_API LeastSquares {
  /// The terms that the model sees in place of the columns. By default they are the columns themselves.
  Basis basis = {};
  /// What is done to each numeric column before the basis.
  Scale scale = Scale::none;
  /// Whether the model has a constant term.
  bool intercept = true;
  /// The penalty on the squared coefficients of the scaled terms. The intercept is free.
  double ridge = 0;
  /// The first factorisation to try.
  Solver solver = Solver::automatic;
  /// By default a weight counts as repeats of its row. With this it is the row's precision, as in R's lm: the
  /// coefficients are the same, and the degrees of freedom count rows.
  bool precision_weights = false;
  /// The penalty on the absolute coefficients of the scaled terms, which makes some of them exactly 0.
  double lasso = 0;
  /// Whether to keep every coefficient at 0 or above. The intercept is free.
  bool positive = false;
  /// The iterative engine stops once the objective is shown to be within this share of the optimum. Giving it chooses
  /// that engine, whose own default is 1e-6.
  std::optional<double> gap = {};
  /// Stops the iterative engine after this long, with a usable model and `converged` false.
  std::optional<double> max_seconds = {};
  /// Stops the iterative engine after this many passes over the rows, with a usable model and `converged` false.
  std::optional<Index> max_iterations = {};
  /// An earlier model of the same terms, such as one with a larger penalty, from which the iterative engine goes on.
  std::optional<Model> start = {};
  /// Which standard errors to give. Robust ones take three more passes over the rows, so an Accumulator has none.
  Errors errors = Errors::classical;

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

/// A coefficient, in the units of the data. With no degrees of freedom left, all but the value are NaN.
/// A term that is constant, or a combination of others, has NaN for t, p and the interval.
struct Estimate {
  /// The coefficient itself.
  double value = 0;
  /// Its standard error.
  double standard_error = 0;
  /// The value over its standard error. For logistic regression this is z, which is taken to be normal.
  double t = 0;
  /// The two-sided p-value of t.
  double p = 0;
  /// The lower end of the 95% confidence interval.
  double lower = 0;
  /// The upper end of that interval.
  double upper = 0;
};

/// How one target was fitted.
struct TargetSummary {
  /// The weighted sum of squared residuals.
  double rss = 0;
  /// The empirical risk, rss / 2N.
  double risk = 0;
  /// R², about the target's mean or, with no intercept, about 0. NaN where the target does not vary about that.
  double r_squared = 0;
  /// The estimate of the noise, √(rss / degrees of freedom).
  double residual_deviation = 0;
  /// The constant term. It holds zeros where there is no intercept.
  Estimate intercept;
  /// One for each of Model::terms(). The iterative engine gives none, and no rank, deviation or condition either.
  std::vector<Estimate> estimates;
};

/// What the fit of least squares reports. The fields of TargetSummary here are the first target's.
struct GRAMIAN_API LeastSquaresSummary : Summary, TargetSummary {
  /// How each target was fitted.
  std::vector<TargetSummary> targets;
  /// Whether the model has a constant term.
  bool has_intercept = true;
  /// The number of independent terms. The intercept counts.
  Index rank = 0;
  /// N − rank. Under a ridge, N less the effective number of terms.
  double degrees_of_freedom = 0;
  /// An estimate of the 2-norm condition number of Φ as solved: inputs centred, columns of unit length, and
  /// dependent directions left out.
  double condition = 0;

  /// The summary in one line, for a log.
  [[nodiscard]] std::string brief() const;
};

/// Fits least squares. Several targets share one factorisation, and the model has an output for each.
GRAMIAN_API Fit<LeastSquaresSummary> fit(Context& context, const LeastSquares& options, const Features& x,
                                         const Targets& y, const Control& control = {});

/// Least squares on rows that come in chunks. It keeps one triangle, of the size of the terms, and none of the rows.
///
/// Scaling, levels and centres are learnt from the first chunk, and so are knots and ranges unless the Basis gives
/// them. Two accumulators can merge if they learnt the same: copy one after its first chunk and clear() the copy.
/// Polynomials and expressions with Scale::none learn nothing, and always merge. A call that throws changes nothing.
class GRAMIAN_API Accumulator {
 public:
  /// An accumulator with no rows. It throws an OptionError if an option is wrong.
  explicit Accumulator(LeastSquares options);

  /// Adds a chunk of rows, which is not needed afterwards. A single row takes a time in proportion to terms².
  void add(Context& context, const Features& x, const Targets& y, const Control& control = {});
  /// Adds the rows of another accumulator, which has the same options and has learnt the same.
  void merge(Context& context, const Accumulator& other);
  /// Forgets the rows, and keeps what was learnt.
  void clear();
  /// Multiplies the weight of every row so far by `factor`, which is above 0 and at most 1. Called before each add(),
  /// it makes the fit follow a relation that drifts.
  void forget(double factor);

  /// The number of rows of positive weight that have been added.
  [[nodiscard]] Index rows() const noexcept;
  /// The fit to every row so far. Without the rows it cannot refine, so its error is that of a QR factorisation.
  [[nodiscard]] Fit<LeastSquaresSummary> solve(Context& context, const Control& control = {}) const;

  /// Saves the options, what was learnt and the triangle, as Model::save() does a model.
  void save(const std::filesystem::path& path) const;
  /// Reads a saved accumulator, which then goes on exactly as the first would. A Callable's function is needed again.
  static Accumulator load(const std::filesystem::path& path, const BasisFunction& callable = {});
  /// The bytes of the file.
  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  /// As load(), from the bytes of a file.
  static Accumulator from_bytes(std::span<const std::byte> bytes, const BasisFunction& callable = {});

 private:
  struct State;
  LeastSquares options_;
  std::shared_ptr<const State> state_;
};

}  // namespace gramian
