// The Gram engine's passes over the data: our kernels build each chunk of [Φ Y], and cuBLAS multiplies it.
#include <algorithm>
#include <utility>
#include <vector>

#include "cuda/gram/design_pass.hpp"
#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

constexpr double one = 1;

class DevicePasses final : public GramOperations {
 public:
  explicit DevicePasses(Device& device) : device_(device), stream_(device.stream()) {}

  void write(const Design& design, Output out, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    Outlet outlet(device_, out);
    DesignPass pass(device_, design, {});
    pass.run(watch, [&](const DesignChunk& chunk) {
      pass.weigh(chunk, RowFactor::root);
      const Columns& values = chunk.values;
      outlet.append(values.rows * values.count,
                    [&](double* place) { copy_rows(values.view(), values.rows, place, stream_); });
    });
    outlet.finish();
  }

  void gram(const Design& design, Output out, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    Outlet outlet(device_, out);
    const Index order = design.width();
    const Index size = order * order;
    const Index slices = count_slices(order, design.x.rows());
    const DeviceArray<double> sums = zeros<double>(slices * size);
    DesignPass pass(device_, design, {.granule = 32 * slices});
    // The slices of a chunk interleave in memory, which the strided form of the product may refuse. So they are listed.
    const DeviceArray<double*> products = slices > 1 ? addresses(sums.data(), size, slices) : DeviceArray<double*>{};
    DeviceArray<double*> starts;
    Index rows = 0;
    pass.run(watch, [&](const DesignChunk& chunk) {
      pass.weigh(chunk, RowFactor::root);
      const Columns& a = chunk.values;
      if (slices == 1) return add_square(a, sums.data(), order);
      if (std::exchange(rows, chunk.padded / slices) != chunk.padded / slices) starts = addresses(a.data, rows, slices);
      check(cublasDgemmBatched_64(device_.blas(), CUBLAS_OP_T, CUBLAS_OP_N, order, order, rows, &one, starts.data(),
                                  a.stride, starts.data(), a.stride, &one, products.data(), order, slices),
            "the Gram matrix");
    });
    outlet.append(size, [&](double* place) { add_symmetric_slices(sums.data(), slices, order, place, stream_); });
    outlet.finish();
  }

  Dense project(const Design& design, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const Index terms = design.plan.terms();
    const Index targets = std::ssize(design.targets);
    const DeviceArray<double> sums = zeros<double>(terms * targets);
    DesignPass(device_, design, {}).run(watch, [&](const DesignChunk& chunk) {
      multiply(CUBLAS_OP_T, CUBLAS_OP_N, 1, chunk.values.some(0, terms), chunk.values.some(terms, targets), 1,
               sums.data(), terms);
    });
    return {terms, targets, stream_.download(sums.data(), terms * targets)};
  }

  // R stays in the rows above the chunk, and each chunk is factored together with it.
  Dense triangle(const Design& design, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const Index order = design.width();
    DesignPass pass(device_, design, {.head = order});
    pass.run(watch, [&](const DesignChunk& chunk) {
      pass.weigh(chunk, RowFactor::root);
      Columns stacked = pass.head();
      stacked.rows += chunk.values.rows;
      reduce_to_triangle(device_, stacked);
    });
    const DeviceArray<double> r(order * order);
    copy_rows({pass.head().data, false, order, pass.head().stride}, order, r.data(), stream_);
    return {order, order, stream_.download(r.data(), order * order)};
  }

  std::vector<DoubleDouble> residual_products(const Design& design, std::span<const DoubleDouble> w,
                                              const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const Index size = std::ssize(w) + std::ssize(design.targets);
    const Index factors = design.plan.factor_count();
    DesignPass pass(device_, design, {.work_columns = factors + design.width()});
    constexpr Index enough_warps = 4096;
    const Index slices = std::min(ceil_div(enough_warps, size), ceil_div(pass.capacity(), 1024));
    const auto weights = stream_.upload(w);
    const DeviceArray<DoubleDouble> sums = zeros<DoubleDouble>(slices * size);
    pass.run(watch, [&](const DesignChunk& chunk) {
      const Columns lows{pass.work_space(), chunk.values.rows, factors + design.width(), chunk.values.stride};
      add_residual_products(chunk, {lows.some(0, factors), lows.some(factors, design.width())}, weights.data(), slices,
                            sums.data(), stream_);
    });
    std::vector<DoubleDouble> products = stream_.download(sums.data(), slices * size);
    for (Index k = size; k < slices * size; ++k) products[k % size] = products[k % size] + products[k];
    products.resize(size);
    return products;
  }

  SoftmaxSums softmax(const Design& design, const Dense& w, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const Index terms = w.rows;
    const Index others = w.columns;
    const Index order = terms * others;
    const auto weights = stream_.upload(w.values);
    const DeviceArray<double> loss = zeros<double>(1);
    const DeviceArray<double> gradient = zeros<double>(order);
    const DeviceArray<double> hessian = zeros<double>(order * order);
    DesignPass pass(device_, design, {.work_columns = SoftmaxColumns::count(others) + order});
    pass.run(watch, [&](const DesignChunk& chunk) {
      pass.weigh(chunk, RowFactor::presence);
      const Columns phi = chunk.values.some(0, terms);
      const auto like_phi = [&](double* data, Index count) { return Columns{data, phi.rows, count, phi.stride}; };
      const auto rows =
          SoftmaxColumns::in(pass.work_space(), others, phi.stride, chunk.values.some(terms, 1).data, chunk.weights);
      multiply(CUBLAS_OP_N, CUBLAS_OP_N, 1, phi, {weights.data(), terms, others, terms}, 0, rows.scores, phi.stride);
      apply_softmax(rows, phi.rows, stream_);
      multiply(CUBLAS_OP_T, CUBLAS_OP_N, 1, like_phi(rows.loss, 1), like_phi(chunk.weights, 1), 1, loss.data(), 1);
      multiply(CUBLAS_OP_T, CUBLAS_OP_N, 1, phi, like_phi(rows.scores, others), 1, gradient.data(), terms);

      // From the last class back, so that the later classes' Bₗ are at hand.
      const Columns scaled = like_phi(rows.loss + phi.stride, order);
      for (Index k = others - 1; k >= 0; --k) {
        const Columns own = scaled.some(k * terms, terms);
        double* corner = hessian.data() + (k * terms * (order + 1));
        scale_rows(phi, rows.own + (k * phi.stride), RowFactor::plain, own.data, stream_);
        add_square(own, corner, order);
        if (others > 1) scale_rows(phi, rows.cross + (k * phi.stride), RowFactor::plain, own.data, stream_);
        if (const Index later = (k + 1) * terms; later < order) {
          multiply(CUBLAS_OP_T, CUBLAS_OP_N, -1, scaled.some(later, order - later), own, 1, corner + terms, order);
        }
      }
    });
    return {stream_.download(loss.data(), 1)[0],
            {terms, others, stream_.download(gradient.data(), order)},
            {order, order, stream_.download(hessian.data(), order * order)}};
  }

  void evaluate(const Design& design, const Dense& w, Reduction reduction, std::span<double> values,
                const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const auto uploaded = stream_.upload(w.values);
    const Columns weights{uploaded.data(), w.rows, w.columns, w.rows};
    Outlet outlet(device_, {values.data()});
    DesignPass pass(device_, design, {.work_columns = w.columns});
    pass.run(watch, [&](const DesignChunk& chunk) {
      const Columns& phi = chunk.values;
      if (reduction == Reduction::none) {
        return outlet.append(phi.rows * w.columns, [&](double* place) {
          multiply(CUBLAS_OP_T, CUBLAS_OP_T, 1, weights, phi, 0, place, w.columns);
        });
      }
      const Columns product{pass.work_space(), phi.rows, w.columns, phi.stride};
      multiply(CUBLAS_OP_N, CUBLAS_OP_N, 1, phi, weights, 0, product.data, product.stride);
      outlet.append(phi.rows,
                    [&](double* place) { find_squared_distances(product.view(), phi.rows, nullptr, place, stream_); });
    });
    outlet.finish();
  }

 private:
  // A small Gram matrix has too few tiles to occupy a GPU. So a chunk is cut into slices of rows, each with a product
  // of its own, and the products are added in order at the end.
  [[nodiscard]] Index count_slices(Index order, Index rows) const {
    constexpr Index enough_tiles = 512;
    const Index tiles = ceil_div(order, 64) * ceil_div(order, 64);
    const Index wanted = std::min({enough_tiles / tiles, rows / 256, Index{128}});
    return device_.rows_within(order * order * bytes_of<double>, wanted);
  }

  template <class T>
  [[nodiscard]] DeviceArray<T> zeros(Index count) const {
    DeviceArray<T> array(count);
    stream_.zero(array.data(), count);
    return array;
  }

  [[nodiscard]] DeviceArray<double*> addresses(double* first, Index step, Index count) const {
    std::vector<double*> listed(count);
    for (Index k = 0; k < count; ++k) listed[k] = first + (k * step);
    return stream_.upload(listed);
  }

  // The lower triangle of c += aᵀa.
  void add_square(const Columns& a, double* c, Index stride) {
    check(cublasDsyrk_64(device_.blas(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, a.count, a.rows, &one, a.data, a.stride,
                         &one, c, stride),
          "a Gram matrix");
  }

  // c = alpha · op(a) · op(b) + beta · c
  void multiply(cublasOperation_t op_a, cublasOperation_t op_b, double alpha, const Columns& a, const Columns& b,
                double beta, double* c, Index stride) {
    const bool plain_a = op_a == CUBLAS_OP_N;
    check(cublasDgemm_64(device_.blas(), op_a, op_b, plain_a ? a.rows : a.count, op_b == CUBLAS_OP_N ? b.count : b.rows,
                         plain_a ? a.count : a.rows, &alpha, a.data, a.stride, b.data, b.stride, &beta, c, stride),
          "a product");
  }

  Device& device_;
  const Stream& stream_;
};

}  // namespace

std::unique_ptr<GramOperations> make_gram_operations(Device& device) { return std::make_unique<DevicePasses>(device); }

}  // namespace gramian::backend::cuda
