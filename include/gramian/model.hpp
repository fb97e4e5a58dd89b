#pragma once

#include <cstddef>
#include <filesystem>
#include <gramian/basis.hpp>
#include <gramian/export.hpp>
#include <gramian/views.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gramian {

namespace detail {
class ModelBody;
}

/// One output of a kernel model: f(x) = intercept + Σ coefficients[k] · K(support vector vectors[k], x).
struct DualFunction {
  /// Rows of Model::support_vectors(), ascending.
  std::span<const Index> vectors;
  /// The coefficient of each: αᵢyᵢ, or kernel ridge's αᵢ.
  std::span<const double> coefficients;
};

/// A fitted model of any kind. It never changes, so any number of threads may use it, and copies are cheap.
/// What does not apply to its kind is empty. Spans and views last as long as any copy of the model.
///
/// A model has one or more outputs. A regression has one for each target. Two classes have one, f(x), which is positive
/// for the second. With more, logistic and lda have a score for each class; an SVM has an f(x) for each pair, in the
/// order (0,1), (0,2), ..., (1,2), ..., which votes for the pair's second class if it is positive.
class GRAMIAN_API Model {
 public:
  /// An empty model, to be assigned to later. Its noexcept members give empty answers, and any other use of it throws
  /// an OptionError.
  Model() = default;
  /// Whether it holds no fitted model, as after default construction or a move.
  [[nodiscard]] bool empty() const noexcept { return !body_; }

  /// The kind of model, as on the command line: "least-squares", "svc", "one-class", ...
  [[nodiscard]] std::string_view kind() const noexcept;
  /// The names of the input columns, in their order.
  [[nodiscard]] std::span<const std::string> features() const noexcept;
  /// A category's levels, in the order of their codes. Empty for a numeric feature.
  [[nodiscard]] std::span<const std::string> levels(Index feature) const;
  /// The name of the target's column in the training data. It is empty if that had none.
  [[nodiscard]] std::string_view target() const;
  /// The formula that it was fitted by, if any.
  [[nodiscard]] std::string_view formula() const;
  /// The labels of the classes. They are sorted, numbers by value, and spelled as the training data first spelled them.
  [[nodiscard]] std::span<const std::string> classes() const noexcept;
  /// The number of values that the model computes for each row.
  [[nodiscard]] Index outputs() const noexcept;
  /// Whether probabilities() can be called.
  [[nodiscard]] bool has_probabilities() const noexcept;

  /// The kernel of an SVM or of kernel ridge, with γ as a number. It is Linear after a basis that approximates another.
  [[nodiscard]] std::optional<Kernel> kernel() const;
  /// The tolerance that an SVM was fitted to: its `tol`, or less for a regression or one-class of small scale.
  /// It is empty for the other kinds, and for a file that does not record it.
  [[nodiscard]] std::optional<double> tol() const;

  /// The terms that coefficients() multiply: the basis functions, unless a kernel other than Linear follows them.
  [[nodiscard]] std::span<const std::string> terms() const noexcept;
  /// The coefficient of each term in one output, in the units of the data.
  [[nodiscard]] std::span<const double> coefficients(Index output = 0) const;
  /// The constant term of one output.
  [[nodiscard]] double intercept(Index output = 0) const;

  /// The support vectors as the kernel sees them, after scaling and the basis. It is empty where they are sparse, and
  /// where a linear kernel follows a basis with centres, such as nystrom.
  [[nodiscard]] MatrixView support_vectors() const;
  /// The support vectors if they are sparse, and otherwise null.
  [[nodiscard]] const SparseMatrix* sparse_support_vectors() const noexcept;
  /// The 0-based training row of each support vector, ascending.
  [[nodiscard]] std::span<const Index> support_rows() const noexcept;
  /// The support vectors and coefficients of one output.
  [[nodiscard]] DualFunction dual(Index output = 0) const;

  /// Saves the model. It writes beside `path` and renames, so that a failure leaves what was there.
  void save(const std::filesystem::path& path) const;
  /// Reads a saved model, or one of LIBSVM's. One that was fitted with a Callable or a CustomKernel needs its function
  /// again.
  static Model load(const std::filesystem::path& path, const BasisFunction& callable = {},
                    const KernelCallable& kernel = {});

  /// The bytes of the file.
  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  /// As load(), from the bytes of a file.
  static Model from_bytes(std::span<const std::byte> bytes, const BasisFunction& callable = {},
                          const KernelCallable& kernel = {});

 private:
  friend class detail::ModelBody;
  explicit Model(std::shared_ptr<const detail::ModelBody> body) : body_(std::move(body)) {}
  std::shared_ptr<const detail::ModelBody> body_;
};

}  // namespace gramian
