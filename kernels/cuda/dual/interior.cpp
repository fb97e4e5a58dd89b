// The interior point's operations on a GPU. Its sweep is in matrices.cu.
#include "backend/interior.hpp"

#include "cuda/gram/design_pass.hpp"
#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

class DeviceInterior final : public InteriorOperations {
 public:
  explicit DeviceInterior(Device& device) : device_(device), stream_(device.stream()) {}

  interior::Totals sweep(const interior::Vectors& vectors, const interior::Sweep& sweep) override {
    const DeviceScope scope(stream_);
    const Index count = sweep_parts(vectors.rows);
    const DeviceArray<interior::Totals> parts(count);
    sweep_rows(vectors, sweep, parts.data(), stream_);
    interior::Totals all;
    for (const interior::Totals& part : stream_.download(parts.data(), count)) all.merge(part);
    return all;
  }

  void evaluate(const Design& design, const Dense& w, double* place, const Watch& watch) override {
    const DeviceScope scope(stream_);
    const double one = 1;
    const double zero = 0;
    const auto weights = stream_.upload(w.values);
    DesignPass(device_, design, {}).run(watch, [&](const DesignChunk& chunk) {
      const Columns& phi = chunk.values;
      check(cublasDgemm_64(device_.blas(), CUBLAS_OP_N, CUBLAS_OP_N, phi.rows, 1, w.rows, &one, phi.data, phi.stride,
                           weights.data(), w.rows, &zero, place, phi.rows),
            "a product");
      place += phi.rows;
    });
  }

 private:
  Device& device_;
  const Stream& stream_;
};

}  // namespace

std::unique_ptr<InteriorOperations> make_interior_operations(Device& device) {
  return std::make_unique<DeviceInterior>(device);
}

}  // namespace gramian::backend::cuda
