// Products with a Φ that our kernels build a chunk at a time, and its sketch. Whitening is applied to the vectors and
// to the sketch's buckets, which are far fewer than the rows.
#include <algorithm>
#include <utility>

#include "cuda/gram/design_pass.hpp"
#include "cuda/iterative/device_pass.hpp"

namespace gramian::backend::cuda {
namespace {

constexpr double one = 1;
constexpr double zero = 0;

class DeviceTerms final : public StreamedTerms {
 public:
  DeviceTerms(Device& device, BasisPlan plan, const Matrix& x, const Watch& watch)
      : device_(device), plain_(std::move(plan)), x_(resident(x, watch)), design_{plain_, x_} {
    for (Layer& layer : plain_.layers) {
      if (layer.whitening)
        whitenings_.push_back({layer.first_term, layer.terms(), stream_.upload(layer.whitening->values)});
      layer.whitening = nullptr;
    }
    chunks_ = std::make_unique<DesignPass>(device, design_, DesignPass::Needs{});
  }

  RowSums pass(const RowPass& pass, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const Index outputs = pass.task.outputs;
    const Index terms = plain_.terms();
    held_.begin(pass, chunks_->capacity());
    if (!pass.v.empty()) whiten(CUBLAS_OP_T, {held_.v.data(), outputs, terms, outputs});
    design_.x = x_;
    Index first = 0;
    chunks_->run({watch.stop}, [&](const DesignChunk& chunk) {
      const Columns& phi = chunk.values;
      if (!pass.v.empty()) {
        check(cublasDgemm_64(device_.blas(), CUBLAS_OP_N, CUBLAS_OP_T, outputs, phi.rows, terms, &one, held_.v.data(),
                             outputs, phi.data, phi.stride, &zero, held_.values.data(), outputs),
              "a product with the terms");
      }
      held_.apply(pass.task, std::exchange(first, first + phi.rows), phi.rows);
      if (pass.products.empty()) return;
      if (pass.squared) square_entries(phi, phi.data, stream_);
      check(cublasDgemm_64(device_.blas(), CUBLAS_OP_N, CUBLAS_OP_N, outputs, terms, phi.rows, &one,
                           held_.values.data(), outputs, phi.data, phi.stride, &one, held_.products.data(), outputs),
            "a product with the terms");
    });
    if (!pass.products.empty() && !pass.squared) whiten(CUBLAS_OP_N, {held_.products.data(), outputs, terms, outputs});
    return held_.finish(pass);
  }

  // Row i goes to bucket i mod the number of buckets, so a run of buckets takes its rows from runs of x.
  Dense sketch(const double* curvatures, Index bucket_size, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const Index terms = plain_.terms();
    const Index buckets = ceil_div(x_.rows(), bucket_size);
    const Index at_once = std::min(chunks_->capacity(), buckets);
    const DeviceArray<double> sums(at_once * terms);
    const DeviceArray<double> gram(terms * terms);
    stream_.zero(gram.data(), terms * terms);
    for (Index first = 0; first < buckets; first += at_once) {
      const Columns some{sums.data(), std::min(at_once, buckets - first), terms, at_once};
      stream_.zero(sums.data(), at_once * terms);
      for (Index row = first; row < x_.rows(); row += buckets) {
        design_.x = x_.slice(row, std::min(some.rows, x_.rows() - row));
        chunks_->run({watch.stop},
                     [&](const DesignChunk& chunk) { add_to_buckets(chunk.values, curvatures, row, some, stream_); });
      }
      whiten(CUBLAS_OP_N, some);
      check(cublasDsyrk_64(device_.blas(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, terms, some.rows, &one, some.data,
                           some.stride, &one, gram.data(), terms),
            "a sketch");
      watch.reached(first + some.rows, buckets);
    }
    return {terms, terms, stream_.download(gram.data(), terms * terms)};
  }

 private:
  struct Whitening {
    Index first_term;
    Index order;
    DeviceArray<double> upper;
  };

  // The rows are sent once if they fit in a quarter of the memory and the GPU has room, and otherwise at every pass.
  // Sparse rows are filled in. A callable reads its rows on the host.
  Matrix resident(const Matrix& x, const Watch& watch) {
    const Index bytes = x.rows() * x.columns() * bytes_of<double>;
    if (x.on_device || plain_.callable_values > 0 || 4 * bytes > device_.memory() ||
        Device::place_for(bytes) != Place::device)
      return x;
    rows_ = device_.keep(x, watch);
    const void* copy = rows_->copy.data;
    return {rows_->copy.is_float ? MatrixView::by_rows(static_cast<const float*>(copy), x.rows(), x.columns())
                                 : MatrixView::by_rows(static_cast<const double*>(copy), x.rows(), x.columns()),
            true};
  }

  // Multiplies a matrix that has a column for each term by each layer's whitening. cuBLAS allows that in place.
  void whiten(cublasOperation_t transpose, Columns matrix) const {
    for (const Whitening& each : whitenings_) {
      const Columns part = matrix.some(each.first_term, each.order);
      check(cublasDtrmm_64(device_.blas(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, transpose, CUBLAS_DIAG_NON_UNIT,
                           part.rows, part.count, &one, each.upper.data(), each.order, part.data, part.stride,
                           part.data, part.stride),
            "whitening a basis");
    }
  }

  Device& device_;
  const Stream& stream_ = device_.stream();
  BasisPlan plain_;
  std::shared_ptr<const KeptMatrix> rows_;
  Matrix x_;
  // The chunks read their rows from here, so a sketch can point them at a part.
  Design design_;
  std::unique_ptr<DesignPass> chunks_;
  std::vector<Whitening> whitenings_;
  DevicePass held_{stream_};
};

}  // namespace

std::unique_ptr<StreamedTerms> make_streamed_terms(Device& device, const BasisPlan& plan, const Matrix& x,
                                                   const Watch& watch) {
  return std::make_unique<DeviceTerms>(device, plan, x, watch);
}

}  // namespace gramian::backend::cuda
