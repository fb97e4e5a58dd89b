// How a long operation hears of a cancellation, and tells how far it is.
#pragma once

#include <functional>
#include <gramian/error.hpp>
#include <gramian/views.hpp>
#include <stop_token>

namespace gramian::backend {

struct Watch {
  std::stop_token stop = {};
  std::function<void(double)> on_fraction = {};

  // For any thread.
  void check() const {
    if (stop.stop_requested()) throw Cancelled();
  }
  // For the calling thread.
  void reached(Index done, Index total) const {
    check();
    if (on_fraction) on_fraction(static_cast<double>(done) / static_cast<double>(total));
  }
};

}  // namespace gramian::backend
