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

/// The library's version, as "major.minor.patch".
GRAMIAN_API std::string_view version() noexcept;

/// What a Context may use of its machine.
struct Resources {
  /// The number of CPU threads. 0 takes all that OpenMP offers.
  int threads = 0;
  /// Bytes for caches and work space, on the device in use. 0 takes a share of what is free.
  Index memory = 0;
  /// Seeds every random choice: the centres and directions of a basis, and the folds of cross-validation.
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
  /// Takes over the device and the resources of `other`, which cannot be used afterwards.
  Context(Context&& other) noexcept;
  /// Takes over the device and the resources of `other`, which cannot be used afterwards.
  Context& operator=(Context&& other) noexcept;
  /// Releases the device. Models that were fitted on it stay usable.
  ~Context();

  /// The device that ran the latest call: "cpu", "cuda:0", ...
  [[nodiscard]] std::string device() const;

 private:
  friend class detail::Runtime;
  std::unique_ptr<detail::Runtime> runtime_;
};

/// One entry of devices().
struct DeviceInfo {
  /// The name to give to a Context, such as "cpu" or "cuda:0".
  std::string name;
  /// Whether a Context can be made on it.
  bool usable = false;
  /// What the device is, or why it cannot be used.
  std::string description;
};

/// The CPU, then each GPU. Where there is none, an unusable entry named "cuda" says why.
GRAMIAN_API std::vector<DeviceInfo> devices();

/// How far a long call has come. Control::on_progress receives it.
struct Progress {
  /// What is being done, in a word or two.
  std::string_view stage;
  /// From 0 to 1 within the stage. For an iterative solver it is an estimate.
  double fraction = 0;
  /// After each round of an SVM's solver, the sum of the objectives of its current problems, in its own scaling.
  std::optional<double> objective = {};
  /// After each round of an SVM's solver, the largest KKT violation among the problems that it is working on.
  std::optional<double> violation = {};
};

/// A file for the state of an SVM's solver. A fit goes on from it, if it exists, and refuses it if the data or the
/// options were others. The device, the resources, the ranks and the limits on time and steps may change.
struct Checkpoint {
  /// The file to read and to write.
  std::filesystem::path path;
  /// The time between saves. The state is also saved at a stop, and at the end.
  double seconds = 60;
};

/// The optional last argument of the calls that can take long.
struct Control {
  /// Called often, on the calling thread. An exception that it throws ends the call.
  std::function<void(const Progress&)> on_progress = {};
  /// When a stop is requested, from any thread, the call throws Cancelled. The context stays usable.
  std::stop_token stop = {};
  /// Where to save the solver's state, so that a stopped fit can go on. Only the fit() of an SVM uses it.
  std::optional<Checkpoint> checkpoint = {};
};

}  // namespace gramian
