// The module's entry: finding the GPUs, and opening one.
#include <string>

#include "backend/module.hpp"
#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

// The build names the devices, so that an emulated run can never pass for a GPU's.
std::string device_name(int ordinal) {
  const std::string name = GRAMIAN_DEVICE_NAME;
  return name.ends_with(':') ? name + std::to_string(ordinal) : name;
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, Resources resources, int processes) : device_(ordinal, resources, processes) {}

  [[nodiscard]] std::string name() const override { return device_name(device_.ordinal()); }
  [[nodiscard]] Index memory() const override { return device_.memory(); }

  DataOperations& data() override { return *data_; }
  GramOperations& passes() override { return *passes_; }
  Algebra& algebra() override { return *algebra_; }
  std::unique_ptr<Points> points(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                                 Precision precision, const Watch& watch, Index /*memory*/) override {
    const DeviceScope scope(device_.ordinal());
    return make_points(device_, plan, x, rows, precision, watch);
  }

 private:
  Device device_;
  std::unique_ptr<DataOperations> data_ = make_data_operations(device_);
  std::unique_ptr<GramOperations> passes_ = make_gram_operations(device_);
  std::unique_ptr<Algebra> algebra_ = make_algebra(device_);
};

int count_devices() {
  int count = 0;  // a failed call leaves it unwritten
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    int version = 0;
    static_cast<void>(cudaDriverGetVersion(&version));
    if (version == 0 || status == cudaErrorStubLibrary) throw Error("no NVIDIA driver is installed");
    throw Error("the NVIDIA driver supports CUDA " + std::to_string(version / 1000) + ", and this build needs " +
                std::to_string(CUDART_VERSION / 1000));
  }
  if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) {
    throw Error("the NVIDIA driver finds no GPU");
  }
  check(status, "looking for a GPU");
  return count;
}

DeviceInfo describe(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "asking about a GPU");
  const int architecture = (10 * properties.major) + properties.minor;
  const bool usable = architecture >= 75;
  return {device_name(ordinal), usable,
          std::string(properties.name) + ", sm_" + std::to_string(architecture) + ", " +
              std::to_string(properties.totalGlobalMem >> 20) + " MiB" + (usable ? "" : "; sm_75 or later is needed")};
}

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> found(count_devices());
  for (int ordinal = 0; ordinal < std::ssize(found); ++ordinal) found[ordinal] = describe(ordinal);
  return found;
}

std::unique_ptr<Backend> open_device(int ordinal, Resources resources, int processes) {
  if (const int count = count_devices(); ordinal >= count) {
    throw Error("there is no GPU " + std::to_string(ordinal) + "; the last is " + std::to_string(count - 1));
  }
  if (const DeviceInfo info = describe(ordinal); !info.usable) throw Error(info.description);
  const DeviceScope scope(ordinal);
  check(cudaSetDevice(ordinal), "starting the GPU");  // the scope cannot report a failure
  return std::make_unique<CudaBackend>(ordinal, resources, processes);
}

}  // namespace

extern "C" GRAMIAN_API const Module gramian_module{interface_version, list_devices, open_device};

}  // namespace gramian::backend::cuda
