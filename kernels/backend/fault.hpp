#pragma once

#include <gramian/error.hpp>

namespace gramian::backend {

// A call to a device, or to one of its libraries, has failed. The data and the options are not to blame, so whoever
// would pass over a problem that cannot be solved must not pass over this.
class GRAMIAN_API DeviceFault : public Error {
 public:
  using Error::Error;
};

}  // namespace gramian::backend
