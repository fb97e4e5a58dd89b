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

class Context;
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
  Features(DeviceView values, std::vector<std::string> names = {});
  /// Keeps `values`, whose rows' entries may come in any order. An SVM on the plain features leaves them sparse.
  Features(SparseMatrix values, std::vector<std::string> names = {});

  /// The same features, where `column` is a category: it holds 0 for the first of `levels`, 1 for the second, ...
  [[nodiscard]] Features with_category(Index column, std::vector<std::string> levels) const;

  [[nodiscard]] Index rows() const noexcept;
  [[nodiscard]] Index columns() const noexcept;
  /// Throws an OptionError for data on a device, and for sparse data.
  [[nodiscard]] MatrixView values() const;
  /// Null, unless the data are sparse. LIBSVM text is, if it is large and under one in 16 of its numbers are listed.
  [[nodiscard]] const SparseMatrix* sparse() const noexcept;
  /// Empty for a numeric column.
  [[nodiscard]] std::span<const std::string> levels(Index column) const;
  /// Empty where the columns have no names. A model then calls them x1, x2, ...
  [[nodiscard]] std::span<const std::string> names() const noexcept;
  /// How many of the file's rows were left out for their holes.
  [[nodiscard]] Index dropped_rows() const noexcept;
  /// What the reader skipped or assumed, for features that came from a file.
  [[nodiscard]] std::span<const std::string> warnings() const noexcept;

 private:
  friend struct detail::DataAccess;
  std::shared_ptr<const detail::FeatureStore> store_;
};

/// What is to be predicted: a number or a class label for each row, and perhaps a weight. Copies are cheap.
class GRAMIAN_API Targets {
 public:
  /// Borrows `values`.
  Targets(VectorView values = {});
  template <RealRange R>
  Targets(const R& values) : Targets(VectorView(values)) {}
  /// Borrows a column for each target. Only least squares takes more than one.
  Targets(MatrixView values);
  Targets(DeviceView values);
  /// Copies the class labels.
  Targets(const std::vector<int>& labels);
  Targets(const std::vector<std::string>& labels);

  /// The same targets, borrowing a weight ≥ 0 for each row. Weight 2 equals the row twice, and weight 0 its absence.
  [[nodiscard]] Targets with_weights(VectorView weights) const;
  [[nodiscard]] Targets with_weights(DeviceView weights) const;

  /// The number of rows.
  [[nodiscard]] Index size() const noexcept;
  /// The first target. Text labels appear as their positions in sorted order. Throws an OptionError for device data.
  [[nodiscard]] VectorView values() const;

 private:
  friend struct detail::DataAccess;
  std::shared_ptr<const detail::TargetStore> store_;
};

struct Data {
  Features x;
  Targets y;
};

enum class Format { csv, libsvm, npy };

/// What a hole does: an empty, NA or NaN cell in a table or in a file of targets or weights, or a NaN in an array.
/// `drop` leaves its row out. `mean` fills it with the column's weighted mean or commonest level, which a model keeps
/// for the files that it reads; a row with no target or no weight is still left out.
enum class Missing { error, drop, mean };

struct ReadOptions {
  /// By default a name that ends in .csv or .tsv is a table, .npy is a NumPy array, and any other is LIBSVM text.
  std::optional<Format> format = {};
  /// The target column, by name or 1-based position. By default, the last. With "none" there is no target.
  std::string target = {};
  /// Columns that are not features, by name or 1-based position.
  std::vector<std::string> drop = {};
  /// Whether a table has a header. By default it has one if there are words above its numbers.
  std::optional<bool> header = {};
  /// The column of weights, by name or 1-based position.
  std::string weights = {};
  /// A .npy file, or a value a line. With a target file, no column is the target.
  std::filesystem::path target_file = {};
  std::filesystem::path weights_file = {};
  Missing missing = Missing::error;
  /// Of every text file that is read, by iconv's name. By default, UTF-8.
  std::string encoding = {};
  /// 0 takes all that OpenMP offers.
  int threads = 0;
};

/// Reads training data. The path "-" is standard input. An Error names the file, the line and the cause.
/// A .npy file is mapped, and must not change while its data are in use.
GRAMIAN_API Data read_data(const std::filesystem::path& path, const ReadOptions& options = {});

/// Reads data for `model` to predict: its features, in its order, and its target. `y` is empty if the file has none.
/// `target`, `drop` and the weights do not apply. Holes are filled if the fit filled them, and are otherwise an Error;
/// only Missing::drop leaves rows out.
GRAMIAN_API Data read_data(const std::filesystem::path& path, const Model& model, const ReadOptions& options = {});

/// The same two for the ranks of a context. Each reads its own run of the file's rows, which may be empty, or, where a
/// path holds "{rank}", its own file. Columns, levels, labels and warnings are those of all the rows.
GRAMIAN_API Data read_data(Context& context, const std::filesystem::path& path, const ReadOptions& options = {});
GRAMIAN_API Data read_data(Context& context, const std::filesystem::path& path, const Model& model,
                           const ReadOptions& options = {});

}  // namespace gramian
