// Where work runs, and how a caller watches and stops it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <gramian/communicator.hpp>
#include <gramian/export.hpp>
#include <gramian/views.hpp>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace gramian {

namespace detail {
class Runtime;
}

/// "major.minor.patch"
GRAMIAN_API std::string_view version() noexcept;

struct Resources {
  /// CPU threads. 0 takes all that OpenMP offers.
  int threads = 0;
  /// Bytes for caches and work space, on the device in use. 0 takes a share of what is free.
  Index memory = 0;
  /// For the bases that draw centres or directions.
  std::uint64_t seed = 0;
  /// A cudaStream_t of the caller's. The GPU's work then follows what is already queued there, so device data need
  /// not be ready when a call is made. Every call still waits for its own work. By default the context makes a stream.
  std::optional<void*> stream = {};
};

/// A device and its resources. It serves one call at a time; give each thread its own.
class GRAMIAN_API Context {
 public:
  /// `device` is "auto", "cpu", "cuda" or "cuda:N". "cuda" throws an Error that says why, if there is no usable GPU.
  /// "auto" starts a GPU at the first call that is large enough to repay it, and otherwise takes the CPU.
  explicit Context(std::string_view device = "auto", Resources resources = {});
  /// One rank of many; docs/scaling.md has the rules. Every rank makes this call, and each later fit(), tune() and
  /// read_data(context, ...), with its own rows, and gets the same model or the same error. Other calls stay its own.
  /// "cuda" and "auto" choose a GPU by the local rank, and the default threads and memory are a share of the machine's.
  Context(std::string_view device, Resources resources, std::shared_ptr<Communicator> communicator);
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  ~Context();

  /// The device that ran the latest call: "cpu", "cuda:0", ...
  [[nodiscard]] std::string device() const;

 private:
  friend class detail::Runtime;
  std::unique_ptr<detail::Runtime> runtime_;
};

struct DeviceInfo {
  std::string name;
  bool usable = false;
  /// What the device is, or why it cannot be used.
  std::string description;
};

/// The CPU, then each GPU. Where there is none, an unusable entry named "cuda" says why.
GRAMIAN_API std::vector<DeviceInfo> devices();

struct Progress {
  /// What is being done, in a word or two.
  std::string_view stage;
  /// From 0 to 1 within the stage. For an iterative solver it is an estimate.
  double fraction = 0;
  /// After each round of an SVM's solver: the sum of the objectives of the problems in hand, in the solver's own
  /// scaling, and the largest violation among those that it is working on.
  std::optional<double> objective = {};
  std::optional<double> violation = {};
};

/// A file for the state of an SVM's solver. A fit goes on from it, if it exists, and refuses it if the data or the
/// options were others. The device, the resources, the ranks and the limits on time and steps may change.
struct Checkpoint {
  std::filesystem::path path;
  /// Between saves. The state is also saved at a stop, and at the end.
  double seconds = 60;
};

/// The optional last argument of the calls that can take long.
struct Control {
  /// Called often, on the calling thread. An exception that it throws ends the call.
  std::function<void(const Progress&)> on_progress = {};
  /// When a stop is requested, from any thread, the call throws Cancelled. The context stays usable.
  std::stop_token stop = {};
  /// Only the fit() of an SVM uses it.
  std::optional<Checkpoint> checkpoint = {};
};

}  // namespace gramian
