// The exceptions that the library throws.
#pragma once

#include <gramian/export.hpp>
#include <stdexcept>

namespace gramian {

/// The data, the problem or the machine is at fault. The message names the place and the cause.
class GRAMIAN_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call is at fault: an option is wrong whatever the data.
class GRAMIAN_API OptionError : public Error {
 public:
  using Error::Error;
};

/// The caller asked the work to stop, through Control::stop.
class GRAMIAN_API Cancelled : public Error {
 public:
  /// Its message is "cancelled".
  Cancelled() : Error("cancelled") {}
};

}  // namespace gramian
