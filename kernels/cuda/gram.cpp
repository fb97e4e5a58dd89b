// The Gram engine's passes over the data: our kernels build each chunk of [Φ y], and cuBLAS multiplies it.
#include <algorithm>

#include "common/rows.hpp"
#include "cuda/kernels.hpp"
#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

constexpr double one = 1;
constexpr double minus_one = -1;
constexpr double zero = 0;

// Calls use(first row, chunk) to queue the work on each chunk, whose stride is a multiple of `granule`.
template <class Use>
void for_each_design_chunk(Device& device, const Design& design, Index granule, const Watch& watch, const Use& use) {
  const Stream& stream = device.stream();
  const BasisPlan& plan = design.plan;
  const bool has_targets = design.y.size() > 0;
  std::vector<Affine> maps = plan.inputs;
  if (has_targets) maps.push_back(design.target);
  const auto device_maps = stream.upload(maps);
  const auto starts = stream.upload(plan.starts);
  const auto factors = stream.upload(plan.factors);

  const Index inputs = design.x.columns();
  const Index width = std::ssize(maps);
  const Index row_bytes = (plan.terms() + 1 + (3 * width)) * bytes_of<double>;
  const Index capacity = round_up(device.rows_within(row_bytes, design.x.rows()), granule);
  const DeviceArray<double> standardised(inputs * capacity);
  const DeviceArray<double> out((plan.terms() + 1) * capacity);
  device.for_each_chunk(
      design.x.rows(), width, capacity,
      [&](Index row, double* numbers) {
        for_each_in_row(design.x, row, [numbers](Index c, double value) { numbers[c] = value; });
        if (has_targets) numbers[inputs] = design.y[row];
      },
      [&](Index first, Index count, const double* raw) {
        const DesignChunk chunk{raw,
                                device_maps.data(),
                                width,
                                inputs,
                                {starts.data(), factors.data()},
                                plan.terms(),
                                count,
                                round_up(count, granule),
                                standardised.data(),
                                out.data()};
        build_design(chunk, stream);
        use(first, chunk);
      },
      watch);
}

// A small Gram matrix has too few tiles to occupy a GPU. So a chunk is cut into slices of rows, each with a product
// of its own, and the products are added in order at the end.
Index count_slices(const Device& device, Index order, Index rows) {
  constexpr Index enough_tiles = 512;
  const Index tiles = ceil_div(order, 64) * ceil_div(order, 64);
  const Index wanted = std::min({enough_tiles / tiles, rows / 256, Index{128}});
  return device.rows_within(order * order * bytes_of<double>, wanted);
}

}  // namespace

std::vector<double> gram(Device& device, const Design& design, const Watch& watch) {
  const Index order = design.plan.terms() + 1;
  const Index size = order * order;
  const Index slices = count_slices(device, order, design.x.rows());
  const DeviceArray<double> sums(slices * size);
  device.stream().zero(sums.data(), slices * size);
  for_each_design_chunk(device, design, 32 * slices, watch, [&](Index /*first*/, const DesignChunk& chunk) {
    const Index rows = chunk.stride / slices;
    check(slices == 1 ? cublasDsyrk_64(device.blas(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, order, rows, &one, chunk.out,
                                       chunk.stride, &one, sums.data(), order)
                      : cublasDgemmStridedBatched_64(device.blas(), CUBLAS_OP_T, CUBLAS_OP_N, order, order, rows, &one,
                                                     chunk.out, chunk.stride, rows, chunk.out, chunk.stride, rows, &one,
                                                     sums.data(), order, size, slices),
          "the Gram matrix");
  });
  add_slices(sums.data(), slices, size, device.stream());
  return device.stream().download(sums.data(), size);
}

std::vector<double> residual_products(Device& device, const Design& design, std::span<const double> w,
                                      const Watch& watch) {
  const Index terms = design.plan.terms();
  const auto weights = device.stream().upload(w);
  const DeviceArray<double> sums(terms + 1);
  device.stream().zero(sums.data(), terms + 1);
  for_each_design_chunk(device, design, 32, watch, [&](Index /*first*/, const DesignChunk& chunk) {
    double* residuals = chunk.out + (terms * chunk.stride);  // in place of the targets
    check(cublasDgemv_64(device.blas(), CUBLAS_OP_N, chunk.rows, terms, &minus_one, chunk.out, chunk.stride,
                         weights.data(), 1, &one, residuals, 1),
          "the residuals");
    check(cublasDgemv_64(device.blas(), CUBLAS_OP_T, chunk.rows, terms + 1, &one, chunk.out, chunk.stride, residuals, 1,
                         &one, sums.data(), 1),
          "the residuals' products");
  });
  return device.stream().download(sums.data(), terms + 1);
}

void evaluate(Device& device, const Design& design, std::span<const double> w, std::span<double> values,
              const Watch& watch) {
  const auto weights = device.stream().upload(w);
  const DeviceArray<double> out(std::ssize(values));
  for_each_design_chunk(device, design, 32, watch, [&](Index first, const DesignChunk& chunk) {
    check(cublasDgemv_64(device.blas(), CUBLAS_OP_N, chunk.rows, chunk.terms, &one, chunk.out, chunk.stride,
                         weights.data(), 1, &zero, out.data() + first, 1),
          "a prediction");
  });
  device.stream().fetch(out.data(), std::ssize(values), values.data());
  device.stream().wait();
}

}  // namespace gramian::backend::cuda
