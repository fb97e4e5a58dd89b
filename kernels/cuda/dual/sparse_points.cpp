#include "cuda/dual/sparse_points.hpp"

#include <algorithm>
#include <limits>

namespace gramian::backend::cuda {
namespace {

template <class T>
constexpr cudaDataType type_of = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;

template <class T>
cusparseDnMatDescr_t describe(T* values, Index rows, Index columns) {
  cusparseDnMatDescr_t matrix = nullptr;
  check(cusparseCreateDnMat(&matrix, rows, columns, rows, values, type_of<T>, CUSPARSE_ORDER_COL),
        "describing a matrix");
  return matrix;
}

}  // namespace

template <class T>
SparsePoints<T>::SparsePoints(Device& device, const KernelPlan& plan, const Matrix& x, std::span<const Index> rows)
    : device_(device), function_(plan.function), size_(std::ssize(rows)) {
  const SparseMatrix chosen = sparse_rows(x, rows);
  entries_ = std::ssize(chosen.values);
  std::vector<T> values(entries_);
  std::vector<T> half_norms(size_);
  for (Index p = 0; p < size_; ++p) {
    double sum = 0;
    for (Index k = chosen.starts[p]; k < chosen.starts[p + 1]; ++k) {
      values[k] = coordinate<T>(chosen.values[k], 0, plan.scale);
      sum += static_cast<double>(values[k]) * values[k];
    }
    half_norms[p] = static_cast<T>(sum / 2);
  }
  const Stream& stream = device.stream();
  starts_ = stream.upload(chosen.starts);
  positions_ = stream.upload(chosen.indices);
  values_ = stream.upload(values);
  half_norms_ = stream.upload(half_norms);
  points_ = {values_.data(), half_norms_.data(), x.columns(), starts_.data(), positions_.data()};
}

template <class T>
bool SparsePoints<T>::suits(Index targets, Index sources) const {
  const Index column_bytes = (points_.dimensions + size_) * bytes_of<T>;
  return !by_distance(function_.kind) && entries_ > 0 &&
         std::max(entries_, size_) < std::numeric_limits<std::int32_t>::max() && 4 * targets >= size_ &&
         targets * sources >= least_library_product && device_.rows_within(column_bytes, 8) == 8;
}

// Of cuSPARSE's algorithms, the third is the one that repeats bit for bit.
template <class T>
template <class Call>
void SparsePoints<T>::multiply(const Call& call) {
  const T one = 1;
  const T zero = 0;
  check(call(device_.sparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, all_.get(),
             few_.get(), &zero, product_.get(), type_of<T>, CUSPARSE_SPMM_CSR_ALG3),
        "a sparse product");
}

template <class T>
void SparsePoints<T>::prepare() {
  if (slab_ > 0) return;
  const Stream& stream = device_.stream();
  const Index slab = device_.rows_within((points_.dimensions + size_) * bytes_of<T>, 64);
  const std::vector<Index> starts = stream.download(starts_.data(), size_ + 1);
  short_starts_ = stream.upload(std::vector<std::int32_t>(starts.begin(), starts.end()));
  stream.zero(columns_.reserve(slab * points_.dimensions), slab * points_.dimensions);
  column_norms_.reserve(slab);
  sums_.reserve(size_);
  cusparseSpMatDescr_t all = nullptr;
  check(cusparseCreateCsr(&all, size_, points_.dimensions, entries_, short_starts_.data(), positions_.data(),
                          values_.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type_of<T>),
        "describing a matrix");
  all_.reset(all);
  few_.reset(describe(columns_.data(), points_.dimensions, slab));
  product_.reset(describe(tile_.reserve(size_ * slab), size_, slab));
  std::size_t bytes = 0;
  multiply([&](auto... arguments) { return cusparseSpMM_bufferSize(arguments..., &bytes); });
  space_.reserve(static_cast<Index>(bytes));
  multiply([&](auto... arguments) { return cusparseSpMM_preprocess(arguments..., space_.data()); });
  slab_ = slab;
}

template <class T>
void SparsePoints<T>::add_sum(const SumJob& job, PointRows<T> sources, const Watch& watch) {
  prepare();
  const Stream& stream = device_.stream();
  const PointRows<T> columns{columns_.data(), column_norms_.data(), points_.dimensions};
  stream.zero(sums_.data(), size_);
  watch.check();
  for (Index first = 0; first < job.source_count; first += slab_) {
    const Index count = std::min(slab_, job.source_count - first);
    spread_points<T>(sources, job.sources + first, count, 1, columns, stream);
    multiply([&](auto... arguments) { return cusparseSpMM(arguments..., space_.data()); });
    spread_points<T>(sources, job.sources + first, count, 0, columns, stream);
    apply_kernel<T>(function_, {points_, size_, columns, count, tile_.data(), size_}, stream);
    add_tile_sums(tile_.data(), size_, {job.weights + first, count}, sums_.data(), stream);
  }
  add_chosen(sums_.data(), job.targets, job.target_count, job.sums, stream);
}

template class SparsePoints<float>;
template class SparsePoints<double>;

}  // namespace gramian::backend::cuda
