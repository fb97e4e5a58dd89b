// Running a test on each device: the CPU, the emulator, and a real GPU. One that is absent is reported as skipped.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <gramian/gramian.hpp>
#include <optional>
#include <string>

#include "backend/backend.hpp"

namespace gramian::test {

// The folder above bin/, lib/ and share/, in a build tree or a bundle.
std::filesystem::path root();

// `name` is "cpu", "emulated" or "gpu".
Context open_context(const std::string& name, Resources resources = {});
// Why that would fail, or nothing.
std::optional<std::string> why_absent(const std::string& name);
backend::Backend& backend_of(Context& context);

class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  static Context open(Resources resources) { return open_context(GetParam(), resources); }
  Context& context() { return context_; }
  backend::Backend& device() { return backend_of(context_); }

 private:
  Context context_{"cpu"};
};

// What the kernel's rule for γ, and its centring, make of these rows.
backend::KernelPlan plan_of(const Kernel& kernel, const MatrixView& x);

// Matches a call that throws this kind of error, with each of these in its message.
template <class Kind = Error, class... Parts>
auto fails_with(const Parts&... parts) {
  return testing::ThrowsMessage<Kind>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace gramian::test

#define GRAMIAN_ON_DEVICES(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values(__VA_ARGS__), [](const auto& each) { return each.param; })
#define GRAMIAN_ON_EVERY_DEVICE(suite) GRAMIAN_ON_DEVICES(suite, "cpu", "emulated", "gpu")
