// What a model is fitted to: the caller's arrays, or a file.
#pragma once

#include <filesystem>
#include <gramian/export.hpp>
#include <gramian/views.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gramian {

class Model;

namespace detail {
struct FeatureStore;
struct TargetStore;
struct DataAccess;
}  // namespace detail

/// The inputs: a row for each sample and a column for each feature. Copies are cheap, and share their numbers.
class GRAMIAN_API Features {
 public:
  /// Borrows `values`. `names` is empty, or has one for each column.
  Features(MatrixView values, std::vector<std::string> names = {});

  [[nodiscard]] Index rows() const noexcept;
  [[nodiscard]] Index columns() const noexcept;
  [[nodiscard]] MatrixView values() const;
  /// Empty where the columns have no names. A model then calls them x1, x2, ...
  [[nodiscard]] std::span<const std::string> names() const noexcept;
  /// What the reader skipped or assumed, for features that came from a file.
  [[nodiscard]] std::span<const std::string> warnings() const noexcept;

 private:
  friend struct detail::DataAccess;
  std::shared_ptr<const detail::FeatureStore> store_;
};

/// What is to be predicted: a number or a class label for each row. Copies are cheap.
class GRAMIAN_API Targets {
 public:
  /// Borrows `values`.
  Targets(VectorView values = {});
  template <RealRange R>
  Targets(const R& values) : Targets(VectorView(values)) {}
  /// Copies the class labels.
  Targets(const std::vector<int>& labels);
  Targets(const std::vector<std::string>& labels);

  [[nodiscard]] Index size() const noexcept;
  /// Text labels appear here as their positions in sorted order.
  [[nodiscard]] VectorView values() const;

 private:
  friend struct detail::DataAccess;
  std::shared_ptr<const detail::TargetStore> store_;
};

struct Data {
  Features x;
  Targets y;
};

enum class Format { csv, libsvm };

struct ReadOptions {
  /// By default a name that ends in .csv or .tsv is a table, and any other is LIBSVM text.
  std::optional<Format> format = {};
  /// A table's target column, by name or 1-based position. By default, the last.
  std::string target = {};
  /// A table's columns that are not features, by name or 1-based position.
  std::vector<std::string> drop = {};
  /// Whether a table has a header. By default it has one if there are words above its numbers.
  std::optional<bool> header = {};
};

/// Reads training data. The path "-" is standard input. An Error names the file, the line and the cause.
GRAMIAN_API Data read_data(const std::filesystem::path& path, const ReadOptions& options = {});

/// Reads data for `model` to predict: its features, in its order, and its target. `y` is empty if the file has none.
GRAMIAN_API Data read_data(const std::filesystem::path& path, const Model& model, std::optional<Format> format = {});

}  // namespace gramian
