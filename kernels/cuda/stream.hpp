// Owners for CUDA's streams, events and memory. Every failure is an Error.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "cuda/pool.hpp"

namespace gramian::backend::cuda {

// An uninitialised array. Pinned ones are host memory that copies can use while the host goes on.
template <class T, Place place>
class Array {
 public:
  Array() = default;
  explicit Array(Index size) { reserve(size); }

  // Growing loses the contents.
  T* reserve(Index size) {
    if (size > size_) {
      size_ = 0;
      data_.reset();
      data_ = allocate(place, size * bytes_of<T>);
      size_ = size;
    }
    return data();
  }
  [[nodiscard]] T* data() const { return static_cast<T*>(data_.get()); }

 private:
  std::unique_ptr<void, Release> data_;
  Index size_ = 0;
};

template <class T>
using DeviceArray = Array<T, Place::device>;
template <class T>
using PinnedArray = Array<T, Place::pinned>;

// An array of the data's size, which kernels read. Where the GPU has no room for it, it lies in pinned host memory, and
// the kernels read it across the bus.
template <class T>
class LargeArray {
 public:
  T* reserve(Index size, Place place) { return place == Place::device ? device_.reserve(size) : host_.reserve(size); }

 private:
  DeviceArray<T> device_;
  PinnedArray<T> host_;
};

class Stream {
 public:
  // It makes its own, unless it is lent one.
  explicit Stream(std::optional<void*> lent = {}) : pool_(std::make_shared<Pool>(lent)) {}
  operator cudaStream_t() const { return pool_->stream(); }
  [[nodiscard]] Pool& pool() const { return *pool_; }

  void wait() const { check(cudaStreamSynchronize(*this), "waiting for the GPU"); }

  // These only queue the work, so the host memory must be left alone until a wait. Only a copy of pinned memory is sure
  // to let the host go on meanwhile.
  template <class T>
  void send(const T* host, Index count, T* device) const {
    copy(static_cast<void*>(device), static_cast<const void*>(host), count * bytes_of<T>, cudaMemcpyHostToDevice);
  }
  template <class T>
  void fetch(const T* device, Index count, T* host) const {
    copy(host, device, count * bytes_of<T>, cudaMemcpyDeviceToHost);
  }
  template <class T>
  void zero(T* device, Index count) const {
    if (count > 0) check(cudaMemsetAsync(device, 0, count * bytes_of<T>, *this), "clearing GPU memory");
  }

  // These wait, and take any host memory.
  template <class Range>
  [[nodiscard]] auto upload(const Range& host) const {
    DeviceArray<std::ranges::range_value_t<Range>> device(std::ssize(host));
    send(host.data(), std::ssize(host), device.data());
    wait();
    return device;
  }
  // The same for numbers that are often all 0, which need not travel.
  [[nodiscard]] DeviceArray<double> upload_or_zero(std::span<const double> host) const;
  template <class T>
  [[nodiscard]] std::vector<T> download(const T* device, Index count) const {
    std::vector<T> host(count);
    fetch(device, count, host.data());
    wait();
    return host;
  }

 private:
  void copy(void* to, const void* from, Index bytes, cudaMemcpyKind kind) const;

  std::shared_ptr<Pool> pool_;
};

// An array on the device, with a pinned twin through which the host writes and reads it.
template <class T>
struct Mirror {
  PinnedArray<T> host;
  DeviceArray<T> device;

  explicit Mirror(Index size) : host(size), device(size) {}
  T& operator[](Index i) const { return host.data()[i]; }
  [[nodiscard]] std::span<T> first(Index count) const { return {host.data(), static_cast<std::size_t>(count)}; }
  // As Stream's, for the first `count`.
  void send(const Stream& stream, Index count) const { stream.send(host.data(), count, device.data()); }
  void fetch(const Stream& stream, Index count) const { stream.fetch(device.data(), count, host.data()); }
};

// A point in a stream. Waiting for one that was never marked returns at once.
class Event {
 public:
  Event();

  void mark(const Stream& stream) const { check(cudaEventRecord(event_.get(), stream), "recording an event"); }
  void hold(const Stream& stream) const { check(cudaStreamWaitEvent(stream, event_.get(), 0), "ordering streams"); }
  void wait() const { check(cudaEventSynchronize(event_.get()), "waiting for the GPU"); }
  // The same for destructors, which can do nothing about a failure.
  void drain() const noexcept { static_cast<void>(cudaEventSynchronize(event_.get())); }

 private:
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

}  // namespace gramian::backend::cuda
