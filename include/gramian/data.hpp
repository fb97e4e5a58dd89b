// What a model is fitted to: the caller's arrays, or a file.
#pragma once

#include <filesystem>
#include <gramian/export.hpp>
#include <gramian/views.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gramian {

class Context;
class Model;

namespace detail {
struct FeatureStore;
struct TargetStore;
struct DataAccess;

// A view, and what keeps its numbers alive if the caller does not.
struct Held {
  explicit Held(MatrixView numbers, std::shared_ptr<const void> keeper) : view(numbers), owner(std::move(keeper)) {}

  MatrixView view;
  std::shared_ptr<const void> owner;
};

template <class T>
concept Viewable = RealRange<std::remove_cvref_t<T>> || StridedMatrix<std::remove_cvref_t<T>>;

// Borrows a named object, and takes over a temporary. `View` is MatrixView or VectorView.
template <class View, class T>
Held hold(T&& values) {
  using Container = std::remove_cvref_t<T>;
  const auto view_of = [](const Container& numbers) -> MatrixView {
    if constexpr (std::same_as<View, VectorView>) {
      return VectorView(numbers).as_column();
    } else {
      return numbers;
    }
  };
  if constexpr (std::is_lvalue_reference_v<T> || !std::constructible_from<Container, T>) {
    return Held(view_of(values), nullptr);
  } else {
    const auto kept = std::make_shared<const Container>(std::forward<T>(values));
    return Held(view_of(*kept), kept);
  }
}

// A string is a range of char, and is not a list of labels.
template <class R>
concept IntegerRange = std::ranges::input_range<const R> && std::integral<std::ranges::range_value_t<R>> &&
                       !std::same_as<std::ranges::range_value_t<R>, char>;

template <IntegerRange R>
std::vector<double> exact_labels(const R& labels) {
  constexpr Index most = Index{1} << 53;
  std::vector<double> values;
  for (const std::ranges::range_value_t<R> label : labels) {
    if (std::cmp_greater(+label, most) || std::cmp_less(+label, -most))
      throw Error("the label " + std::to_string(+label) + " is beyond 2^53; give the labels as text");
    values.push_back(static_cast<double>(label));
  }
  return values;
}

}  // namespace detail

/// What a category's column holds, in rows to be predicted, for a level that the fit never saw. The model then takes
/// each of that column's indicators at its mean in training. It is far from any code, so that no slip can pass for it.
inline constexpr double unknown_level = -0x1p30;

/// The cells of the columns that ReadOptions::copy names, as the file spells them, for each of the file's rows.
struct CopiedColumns {
  /// The columns' names.
  std::vector<std::string> names = {};
  /// All the cells end to end, row after row.
  std::string text = {};
  /// Where each cell begins in `text`, and last, where they end.
  std::vector<Index> starts{0};
  /// Those of these rows that were left out of the features for their holes, ascending.
  std::vector<Index> left_out = {};

  /// The number of rows, with those that were left out.
  [[nodiscard]] Index rows() const noexcept { return names.empty() ? 0 : (std::ssize(starts) - 1) / std::ssize(names); }
  /// One cell. The position is not checked.
  [[nodiscard]] std::string_view cell(Index row, Index column) const {
    const Index k = (row * std::ssize(names)) + column;
    return std::string_view(text).substr(starts[k], starts[k + 1] - starts[k]);
  }
};

/// The inputs: a row for each sample and a column for each feature. Copies are cheap, and share their numbers.
class GRAMIAN_API Features {
 public:
  /// Borrows `values`. `names` is empty, or has one for each column.
  Features(MatrixView values, std::vector<std::string> names = {});
  /// Another library's matrix, such as an Eigen::MatrixXd. A named one is borrowed, and a temporary is kept.
  template <class M>
    requires StridedMatrix<std::remove_cvref_t<M>>
  Features(M&& values, std::vector<std::string> names = {})
      : Features(detail::hold<MatrixView>(std::forward<M>(values)), std::move(names)) {}
  /// Borrows `values`, which lie on the GPU.
  Features(DeviceView values, std::vector<std::string> names = {});
  /// Keeps `values`, whose rows' entries may come in any order. An SVM on the plain features leaves them sparse.
  Features(SparseMatrix values, std::vector<std::string> names = {});

  /// The same features, where `column` is a category: it holds 0 for the first of `levels`, 1 for the second, ...
  [[nodiscard]] Features with_category(Index column, std::vector<std::string> levels) const;

  /// The number of samples.
  [[nodiscard]] Index rows() const noexcept;
  /// The number of features.
  [[nodiscard]] Index columns() const noexcept;
  /// A view of the numbers. It throws an OptionError for data on a device, and for sparse data.
  [[nodiscard]] MatrixView values() const;
  /// The numbers if they are sparse, and otherwise null. LIBSVM text is read as sparse if it is large, and lists under
  /// one in 16 of its numbers.
  [[nodiscard]] const SparseMatrix* sparse() const noexcept;
  /// A category's levels, in the order of their codes. It is empty for a numeric column.
  [[nodiscard]] std::span<const std::string> levels(Index column) const;
  /// The columns' names. It is empty where they have none. A model then calls them x1, x2, ...
  [[nodiscard]] std::span<const std::string> names() const noexcept;
  /// How many of the file's rows were left out for their holes.
  [[nodiscard]] Index dropped_rows() const noexcept;
  /// What the reader skipped or assumed, for features that came from a file.
  [[nodiscard]] std::span<const std::string> warnings() const noexcept;
  /// The columns that ReadOptions::copy asked for, by which predictions can be matched to their rows.
  [[nodiscard]] const CopiedColumns& copied() const noexcept;

 private:
  friend struct detail::DataAccess;
  Features(detail::Held values, std::vector<std::string> names);
  std::shared_ptr<const detail::FeatureStore> store_;
};

/// What is to be predicted: a number or a class label for each row, and perhaps a weight. Copies are cheap.
class GRAMIAN_API Targets {
 public:
  /// Borrows `values`.
  Targets(VectorView values = {});
  /// A container of float or double, or another library's matrix. A named one is borrowed, and a temporary is kept.
  template <detail::Viewable T>
  Targets(T&& values)
      : Targets(detail::hold<std::conditional_t<RealRange<std::remove_cvref_t<T>>, VectorView, MatrixView>>(
            std::forward<T>(values))) {}
  /// Borrows a column for each target. Only least squares takes more than one.
  Targets(MatrixView values);
  /// Borrows `values`, which lie on the GPU.
  Targets(DeviceView values);
  /// Copies the class labels.
  Targets(const std::vector<int>& labels);
  /// Copies class labels of any integer type, or of bool. One beyond 2⁵³ throws an Error, since predict() returns
  /// labels as doubles.
  template <detail::IntegerRange R>
  Targets(const R& labels) : Targets(detail::exact_labels(labels)) {}
  /// Copies class labels that are text.
  Targets(const std::vector<std::string>& labels);

  /// The same targets, borrowing a weight ≥ 0 for each row. Weight 2 equals the row twice, and weight 0 its absence.
  [[nodiscard]] Targets with_weights(VectorView weights) const;
  /// The same for a container of weights. A named one is borrowed, and a temporary is kept.
  template <detail::Viewable T>
  [[nodiscard]] Targets with_weights(T&& weights) const {
    return with_weights(detail::hold<VectorView>(std::forward<T>(weights)));
  }
  /// The same for weights that lie on the GPU.
  [[nodiscard]] Targets with_weights(DeviceView weights) const;

  /// The number of rows.
  [[nodiscard]] Index size() const noexcept;
  /// The first target. Text labels appear as their positions in sorted order. Throws an OptionError for device data.
  [[nodiscard]] VectorView values() const;

 private:
  friend struct detail::DataAccess;
  explicit Targets(detail::Held values);
  [[nodiscard]] Targets with_weights(detail::Held weights) const;
  std::shared_ptr<const detail::TargetStore> store_;
};

/// What read_data() returns.
struct Data {
  /// The features.
  Features x;
  /// The targets, with their weights.
  Targets y;
};

/// The formats of data files.
enum class Format {
  /// A table, whose cells are parted by commas, semicolons or tabs.
  csv,
  /// LIBSVM's text: a label and then index:value pairs on each line.
  libsvm,
  /// A NumPy array of float32 or float64.
  npy
};

/// What a hole does: an empty, NA or NaN cell in a table or in a file of targets or weights, or a NaN in an array.
enum class Missing {
  /// It is an Error, which names its place.
  error,
  /// Its row is left out.
  drop,
  /// It is filled with the column's weighted mean or commonest level, which a model keeps for the files that it reads.
  /// A row with no target or no weight is still left out.
  mean
};

/// What a level that the fit never saw does, in a file that is read for a model.
enum class Unknown {
  /// It is an Error, which names its place.
  error,
  /// Its cells become unknown_level, and a warning names it.
  average
};

/// How to read a data file.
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
  /// A file of targets: a .npy array, or a value a line. With one, no column is the target.
  std::filesystem::path target_file = {};
  /// A file of weights, of the same forms.
  std::filesystem::path weights_file = {};
  /// What a missing value does.
  Missing missing = Missing::error;
  /// The encoding of every text file that is read, by iconv's name. By default, UTF-8.
  std::string encoding = {};
  /// The number of CPU threads. 0 takes all that OpenMP offers.
  int threads = 0;
  /// The spellings of a hole in a text file, in any letter case. They take the place of the usual NA, NaN, N/A, #N/A,
  /// `<NA>`, null and ?, and an empty cell is always a hole. A model keeps them for the files that it reads.
  std::optional<std::vector<std::string>> holes = {};
  /// A formula, such as "log(price) ~ size*town". Its left side is the target, only the columns that it names are read,
  /// and ISO 8601 dates count in days since 1970. Give the same to the fit, as Basis::formula.
  std::string formula = {};
  /// A condition on a table's columns, such as "month <= 9". Only the rows that meet it are read.
  std::string where = {};
  /// In data for a model, what a level that the fit never saw does.
  Unknown unknown = Unknown::error;
  /// In a table for a model, columns to keep as text in Features::copied(), by name or 1-based position. Missing::drop
  /// then keeps a row that lacks only its target.
  std::vector<std::string> copy = {};
};

/// Reads training data. The path "-" is standard input. An Error names the file, the line and the cause.
/// A .npy file is mapped, and must not change while its data are in use.
GRAMIAN_API Data read_data(const std::filesystem::path& path, const ReadOptions& options = {});

/// Reads data for `model` to predict: its features, in its order, and its target. `y` is empty if the file has none,
/// and gives a weight of 0 to a row that lacks its own. `target`, `drop` and the weights do not apply. Holes are filled
/// if the fit filled them, and are otherwise an Error; only Missing::drop leaves rows out.
GRAMIAN_API Data read_data(const std::filesystem::path& path, const Model& model, const ReadOptions& options);
/// The same with the default options. It is a template so that read_data(path, {}) means the default ReadOptions, and
/// not an empty Model.
template <class = void>
Data read_data(const std::filesystem::path& path, const Model& model) {
  return read_data(path, model, ReadOptions{});
}

/// Takes from a table in memory what read_data() takes from a file: the columns that a formula's terms name, and the
/// values of its left side. The table needs names, and dense numbers in host memory. The result is a copy.
GRAMIAN_API Data formula_data(const std::string& formula, const Features& table);

/// Reads training data for the ranks of a context. Each reads its own run of the file's rows, which may be empty, or,
/// where a path holds "{rank}", its own file. Columns, levels, labels and warnings are those of all the rows.
GRAMIAN_API Data read_data(Context& context, const std::filesystem::path& path, const ReadOptions& options = {});
/// Reads data for `model` to predict, for the ranks of a context.
GRAMIAN_API Data read_data(Context& context, const std::filesystem::path& path, const Model& model,
                           const ReadOptions& options);
/// The same with the default options.
template <class = void>
Data read_data(Context& context, const std::filesystem::path& path, const Model& model) {
  return read_data(context, path, model, ReadOptions{});
}

}  // namespace gramian
