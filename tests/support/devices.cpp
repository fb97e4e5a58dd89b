#include "support/devices.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "basis/kernel.hpp"
#include "runtime/runtime.hpp"

namespace gramian::test {
namespace {

std::filesystem::path module_of(const std::string& name) {
  return root() / "lib" / (name == "emulated" ? "libgramian_emulator.so" : "libgramian_cuda.so");
}

}  // namespace

std::filesystem::path root() { return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path(); }

Context open_context(const std::string& name, Resources resources) {
  // Left to itself, a context would keep the tests' small problems on one thread.
  if (resources.threads == 0) resources.threads = detail::threads_for(0);
  if (name == "cpu") return Context("cpu", resources);
  setenv("GRAMIAN_CUDA_MODULE", module_of(name).c_str(), 1);  // NOLINT(concurrency-mt-unsafe): one test at a time
  return Context("cuda", resources);
}

std::optional<std::string> why_absent(const std::string& name) {
  if (name == "cpu") return std::nullopt;
  if (!std::filesystem::exists(module_of(name))) return "built without the CUDA toolkit";
  if (name == "emulated") return std::nullopt;
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) return "needs a real GPU";
  try {
    open_context(name);
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

backend::Backend& backend_of(Context& context) { return detail::Runtime::of(context).backend_for(0); }

backend::KernelPlan plan_of(const Kernel& kernel, const MatrixView& x) {
  Context cpu("cpu");
  return detail::ResolvedKernel::of(kernel,
                                    column_statistics(detail::Runtime::of(cpu), x, {}, detail::Variance::find, {}))
      .plan();
}

void OnDevice::SetUp() {
  if (const auto reason = why_absent(GetParam())) GTEST_SKIP() << *reason;
  context_ = open({});
}

}  // namespace gramian::test
