#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <gramian/context.hpp>

namespace gramian::python {

// Runs work(control) without the GIL. Python's signal handlers run at the reports of progress, and what they raise
// ends the work.
template <class Work>
auto interruptible(const Work& work) {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL from a busy thread costs 5 ms.
  static constexpr std::chrono::milliseconds between_checks{100};
  auto checked = Clock::now();
  // Throwing from the report would stop only this thread, and wait for the others to finish their shares.
  std::stop_source source;  // NOLINT(misc-const-correctness): request_stop() is const only in libstdc++
  std::exception_ptr raised;
  const auto check_signals = [&](const Progress& /*progress*/) {
    if (raised || Clock::now() - checked < between_checks) return;
    const nanobind::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) {
      raised = std::make_exception_ptr(nanobind::python_error());
      source.request_stop();
    }
    checked = Clock::now();
  };
  try {
    const nanobind::gil_scoped_release released;
    auto result = work(Control{check_signals, source.get_token()});
    if (!raised) return result;
  } catch (...) {
    if (!raised) throw;
  }
  std::rethrow_exception(raised);
}

}  // namespace gramian::python
