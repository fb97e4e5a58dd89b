#pragma once

#include <cstddef>
#include <filesystem>
#include <gramian/export.hpp>
#include <gramian/views.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gramian {

namespace detail {
class ModelBody;
}

/// One decision function of an SVM: f(x) = intercept + Σ coefficients[k] · K(support vector vectors[k], x).
struct DualFunction {
  /// Rows of Model::support_vectors(), ascending.
  std::span<const Index> vectors;
  /// αᵢyᵢ
  std::span<const double> coefficients;
};

/// A fitted model of any kind. It never changes, so any number of threads may use it, and copies are cheap.
/// What does not apply to its kind is empty. Spans and views last as long as any copy of the model.
///
/// A model has one or more outputs: the value of a regression, or a classifier's f(x) for each pair of classes, in
/// the order (0,1), (0,2), ..., (1,2), ... A positive f(x) votes for the pair's second class.
class GRAMIAN_API Model {
 public:
  /// "least-squares" or "svc"
  [[nodiscard]] std::string_view kind() const noexcept;
  [[nodiscard]] std::span<const std::string> features() const noexcept;
  /// Sorted, numbers by value, and spelled as the training data first spelled them.
  [[nodiscard]] std::span<const std::string> classes() const noexcept;
  [[nodiscard]] Index outputs() const noexcept;

  /// The terms that coefficients() multiply: the basis functions, or the features under a linear kernel.
  [[nodiscard]] std::span<const std::string> terms() const noexcept;
  /// In the units of the data.
  [[nodiscard]] std::span<const double> coefficients(Index output = 0) const;
  [[nodiscard]] double intercept(Index output = 0) const;

  [[nodiscard]] MatrixView support_vectors() const;
  /// The 0-based training row of each support vector, ascending.
  [[nodiscard]] std::span<const Index> support_rows() const noexcept;
  [[nodiscard]] DualFunction dual(Index output = 0) const;

  /// Writes beside `path` and renames, so that a failure leaves what was there.
  void save(const std::filesystem::path& path) const;
  static Model load(const std::filesystem::path& path);

  /// The bytes of the file.
  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  static Model from_bytes(std::span<const std::byte> bytes);

 private:
  friend class detail::ModelBody;
  explicit Model(std::shared_ptr<const detail::ModelBody> body) : body_(std::move(body)) {}
  std::shared_ptr<const detail::ModelBody> body_;
};

}  // namespace gramian
