// One GPU, with its streams and its library handles.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <array>
#include <functional>

#include "backend.hpp"
#include "cuda/stream.hpp"

namespace gramian::backend::cuda {

void check(cublasStatus_t status, std::string_view action);
void check(cusolverStatus_t status, std::string_view action);

// Needs: the GPU current, for its construction and for every call.
class Device {
 public:
  Device(int ordinal, Resources resources);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] Index memory() const { return resources_.memory; }
  // Rows of this size that one piece of work space should hold: enough to fill the GPU, and within the limit.
  [[nodiscard]] Index rows_within(Index row_bytes, Index rows) const;

  // All work but the uploads of for_each_chunk goes here, the libraries' too.
  [[nodiscard]] const Stream& stream() const { return work_; }
  // The handles are slow to make, and many fits need neither.
  cublasHandle_t blas();
  cusolverDnHandle_t solver();

  // Sends rows to the device, `chunk` at a time, as doubles by rows. write(row, out) gives a row's `width` numbers;
  // use(first, count, numbers) queues the work on a chunk, during which the next chunk is packed and copied.
  void for_each_chunk(Index rows, Index width, Index chunk, const std::function<void(Index, double*)>& write,
                      const std::function<void(Index, Index, const double*)>& use, const Watch& watch);

 private:
  struct Slot {
    PinnedArray<double> host;
    DeviceArray<double> device;
    Event copied;
    Event used;
  };

  int ordinal_;
  Resources resources_;
  Stream work_;
  Stream copies_;
  std::array<Slot, 2> slots_;
  Owned<cublasHandle_t, cublasDestroy> blas_;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_;
};

}  // namespace gramian::backend::cuda
