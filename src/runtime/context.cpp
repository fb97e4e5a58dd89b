#include <gramian/ceilings.hpp>
#include <gramian/context.hpp>

#include "backend/host.hpp"
#include "backend/module.hpp"
#include "runtime/cuda_module.hpp"
#include "runtime/runtime.hpp"
#include "support/text.hpp"

namespace gramian {

std::string_view version() noexcept { return GRAMIAN_VERSION; }

Context::Context(std::string_view device, Resources resources) : Context(device, resources, nullptr) {}
Context::Context(std::string_view device, Resources resources, std::shared_ptr<Communicator> communicator) {
  detail::Group(communicator.get()).together([&] {
    runtime_ = std::make_unique<detail::Runtime>(device, resources, communicator);
  });
}
Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

std::string Context::device() const { return runtime_ ? runtime_->latest().name() : ""; }

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> found{
      {"cpu", true,
       fmt::format("{}, {}, {} free", counted(detail::threads_for(0), "thread"), backend::cpu_instructions(),
                   in_bytes(static_cast<double>(detail::available_memory())))}};
  try {
    for (DeviceInfo& gpu : detail::cuda_module().devices()) found.push_back(std::move(gpu));
  } catch (const Error& error) {
    found.push_back({"cuda", false, error.what()});
  }
  return found;
}

Ceilings measure_ceilings(int ordinal, Index order) {
  constexpr Index largest_order = 1 << 15;
  if (ordinal < 0 || order < 1 || order > largest_order) {
    fail<OptionError>("ceilings take a GPU from 0 up and an order from 1 to {}; got {} and {}", largest_order, ordinal,
                      order);
  }
  return detail::cuda_module().ceilings(ordinal, order);
}

}  // namespace gramian
