#include "cuda/iterative/device_pass.hpp"

#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

RowSums merged(std::span<const RowSums> parts) {
  RowSums sums;
  for (const RowSums& part : parts) sums.merge(part);
  return sums;
}

}  // namespace

void DevicePass::begin(const RowPass& pass, Index rows) {
  const Index size = std::ssize(pass.v);
  if (size > 0) stream_.send(pass.v.data(), size, v.reserve(size));
  values.reserve(rows * pass.task.outputs);
  stream_.zero(products.reserve(std::ssize(pass.products)), std::ssize(pass.products));
  parts_ = partial_sums_for(rows);
  stream_.zero(partial_.device.data(), parts_);
}

RowSums DevicePass::finish(const RowPass& pass) {
  if (!pass.products.empty()) stream_.fetch(products.data(), std::ssize(pass.products), pass.products.data());
  partial_.fetch(stream_, parts_);
  stream_.wait();
  return merged(partial_.first(parts_));
}

namespace {

class DeviceIteration final : public IterativeOperations {
 public:
  explicit DeviceIteration(Device& device) : device_(device) {}

  std::unique_ptr<StreamedTerms> streamed(const BasisPlan& plan, const Matrix& x, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    return make_streamed_terms(device_, plan, x, watch);
  }
  std::unique_ptr<TermMatrix> sparse(const Matrix& rows) override {
    const DeviceScope scope(device_.stream());
    return make_sparse_terms(device_, rows);
  }
  std::unique_ptr<KernelProduct> kernel(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                                        Precision precision, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    return make_kernel_product(device_, plan, x, rows, precision, watch);
  }
  RowSums sweep(const SystemSweep& sweep) override {
    const Stream& stream = device_.stream();
    const DeviceScope scope(stream);
    const Index count = partial_sums_for(sweep.rows);
    const DeviceArray<RowSums> partial(count);
    stream.zero(partial.data(), count);
    apply_sweep(sweep, partial.data(), stream);
    return merged(stream.download(partial.data(), count));
  }
  void send(std::span<const double> from, double* to) override {
    const DeviceScope scope(device_.stream());
    device_.stream().send(from.data(), std::ssize(from), to);
    device_.stream().wait();
  }
  void fetch(const double* from, std::span<double> to) override {
    const DeviceScope scope(device_.stream());
    device_.stream().fetch(from, std::ssize(to), to.data());
    device_.stream().wait();
  }
  void clear(double* values, Index count) override {
    const DeviceScope scope(device_.stream());
    device_.stream().zero(values, count);
  }
  [[nodiscard]] bool suits_serial_steps() const override { return false; }

 private:
  Device& device_;
};

}  // namespace

std::unique_ptr<IterativeOperations> make_iterative_operations(Device& device) {
  return std::make_unique<DeviceIteration>(device);
}

}  // namespace gramian::backend::cuda
