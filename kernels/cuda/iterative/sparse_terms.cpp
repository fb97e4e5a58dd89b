// Products with sparse rows, by cuSPARSE. Only its product with one vector, by the second algorithm and without a
// transpose, repeats bit for bit. So the device holds Φ and Φᵀ, and takes the outputs one at a time.
#include <utility>

#include "backend/no_room.hpp"
#include "common/transposed.hpp"
#include "cuda/iterative/device_pass.hpp"

namespace gramian::backend::cuda {
namespace {

using OwnedVector = Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec>;
using OwnedCsr = Owned<cusparseSpMatDescr_t, cusparseDestroySpMat>;

OwnedVector describe_vector(double* values, Index size) {
  cusparseDnVecDescr_t vector = nullptr;
  check(cusparseCreateDnVec(&vector, size, values, CUDA_R_64F), "describing a vector");
  return OwnedVector(vector);
}

class DeviceCsr {
 public:
  DeviceCsr(Device& device, const Matrix& x) : device_(device), rows_(x.rows()), columns_(x.columns()) {
    const std::span starts = std::span(x.sparse->starts).subspan(x.first_row, rows_ + 1);
    entries_ = starts.back() - starts.front();
    if (!std::in_range<std::int32_t>(std::max(entries_, rows_)))
      throw NoRoom("a GPU takes fewer than 2^31 nonzeros; use more ranks, or the CPU");
    std::vector<std::int32_t> short_starts;
    for (const Index start : starts) short_starts.push_back(static_cast<std::int32_t>(start - starts.front()));
    starts_ = stream_.upload(short_starts);
    indices_ = stream_.upload(std::span(x.sparse->indices).subspan(starts.front(), entries_));
    values_ = stream_.upload(std::span(x.sparse->values).subspan(starts.front(), entries_));
  }

  // Both sides have one number for each output of each row or column, row after row. `out` starts as anything.
  void multiply(double* in, Index outputs, bool squared, double* out) {
    if (entries_ == 0) return stream_.zero(out, rows_ * outputs);
    if (squared) square_entries({values_.data(), entries_, 1, entries_}, squares_.reserve(entries_), stream_);
    cusparseSpMatDescr_t described = nullptr;
    check(cusparseCreateCsr(&described, rows_, columns_, entries_, starts_.data(), indices_.data(),
                            (squared ? squares_ : values_).data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F),
          "describing a matrix");
    const OwnedCsr matrix(described);
    if (outputs == 1) return multiply_one(described, in, out);
    copy_rows({in, false, columns_, 1, outputs}, outputs, in_by_output_.reserve(columns_ * outputs), stream_);
    out_by_output_.reserve(rows_ * outputs);
    for (Index k = 0; k < outputs; ++k)
      multiply_one(described, in_by_output_.data() + (k * columns_), out_by_output_.data() + (k * rows_));
    copy_rows({out_by_output_.data(), false, outputs, 1, rows_}, rows_, out, stream_);
  }

 private:
  void multiply_one(cusparseSpMatDescr_t matrix, double* in, double* out) {
    const OwnedVector x = describe_vector(in, columns_);
    const OwnedVector y = describe_vector(out, rows_);
    const double one = 1;
    const double zero = 0;
    const auto call = [&](auto function, auto last) {
      check(function(device_.sparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x.get(), &zero, y.get(),
                     CUDA_R_64F, CUSPARSE_SPMV_CSR_ALG2, last),
            "a sparse product");
    };
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    call(cusparseSpMV, space_.reserve(static_cast<Index>(bytes)));
  }

  Device& device_;
  const Stream& stream_ = device_.stream();
  Index rows_;
  Index columns_;
  Index entries_ = 0;
  DeviceArray<std::int32_t> starts_;
  DeviceArray<std::int32_t> indices_;
  DeviceArray<double> values_;
  DeviceArray<double> squares_;
  DeviceArray<double> in_by_output_;
  DeviceArray<double> out_by_output_;
  DeviceArray<std::byte> space_;
};

class DeviceSparseTerms final : public TermMatrix {
 public:
  DeviceSparseTerms(Device& device, const Matrix& x) : device_(device), x_(x), by_rows_(device, x) {}

  RowSums pass(const RowPass& pass, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    watch.check();
    held_.begin(pass, x_.rows());
    if (!pass.v.empty()) by_rows_.multiply(held_.v.data(), pass.task.outputs, false, held_.values.data());
    held_.apply(pass.task, 0, x_.rows());
    if (!pass.products.empty()) {
      if (!by_columns_) by_columns_.emplace(device_, Matrix(transposed(x_)));
      by_columns_->multiply(held_.values.data(), pass.task.outputs, pass.squared, held_.products.data());
    }
    return held_.finish(pass);
  }

 private:
  Device& device_;
  Matrix x_;
  DeviceCsr by_rows_;
  std::optional<DeviceCsr> by_columns_;
  DevicePass held_{device_.stream()};
};

}  // namespace

std::unique_ptr<TermMatrix> make_sparse_terms(Device& device, const Matrix& rows) {
  return std::make_unique<DeviceSparseTerms>(device, rows);
}

}  // namespace gramian::backend::cuda
