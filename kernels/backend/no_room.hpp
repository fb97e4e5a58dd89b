// The two ways in which a device can lack the memory for a call. The device `auto` then makes the call again on the
// CPU.
#pragma once

#include <gramian/error.hpp>

#include "backend/fault.hpp"

namespace gramian::backend {

// An engine has refused a problem that needs more than the device may use.
class GRAMIAN_API NoRoom : public Error {
 public:
  using Error::Error;
};

// An allocation on a GPU has failed.
class GRAMIAN_API OutOfMemory : public DeviceFault {
 public:
  using DeviceFault::DeviceFault;
};

}  // namespace gramian::backend
