// The emulator must expose each kind of fault that it is there for.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <gramian/error.hpp>
#include <numeric>

#include "cuda/block.cuh"

namespace gramian::backend::cuda {
namespace {

constexpr int size = 128;

struct Line {
  int values[size];
};

__global__ void reverse(int* out, bool with_barrier) {
  auto& line = shared_memory<Line>();
  line.values[thread()] = thread();
  if (with_barrier) __syncthreads();
  out[thread()] = line.values[size - 1 - thread()];
}

__global__ void number(int* out) { out[thread()] = thread(); }

__global__ void leave_early(bool at_shuffle) {
  if (thread() == 3) return;
  if (at_shuffle) warp_reduce(1, Sum{});
  __syncthreads();
}

std::vector<int> numbers() {
  std::vector<int> values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

class Emulator : public testing::Test {
 protected:
  std::vector<int> result() { return stream.download(out.data(), size); }

  Stream stream;
  DeviceArray<int> out{size};
};

TEST_F(Emulator, AMissingBarrierGivesAWrongAnswer) {
  const std::vector<int> forward = numbers();
  const std::vector<int> expected(forward.rbegin(), forward.rend());
  launch(reverse, 1, size, sizeof(Line), stream, out.data(), true);
  EXPECT_EQ(result(), expected);
  launch(reverse, 1, size, sizeof(Line), stream, out.data(), false);
  EXPECT_NE(result(), expected);
}

TEST_F(Emulator, AMissingWaitGivesAWrongAnswer) {
  const Stream other;
  launch(number, 1, size, 0, other, out.data());
  const Event done;
  done.mark(other);
  EXPECT_NE(result(), numbers());
  done.hold(stream);
  EXPECT_EQ(result(), numbers());
}

TEST_F(Emulator, AWriteOutOfBoundsDies) {
  EXPECT_DEATH(
      {
        launch(number, 1, size, 0, stream, out.data() + 1);
        stream.wait();
      },
      "");
}

TEST_F(Emulator, AHostReadOfDeviceMemoryDies) { EXPECT_DEATH(std::printf("%d", *out.data()), ""); }

TEST_F(Emulator, LaunchesAreHeldToTheDevicesLimits) {
  EXPECT_THROW(launch(number, 0, size, 0, stream, out.data()), Error);
  EXPECT_THROW(launch(number, dim3(1, 65536), size, 0, stream, out.data()), Error);
  EXPECT_THROW(launch(number, 1, 1056, 0, stream, out.data()), Error);
  EXPECT_THROW(launch(number, 1, size, 49 << 10, stream, out.data()), Error);
}

// The fault is sticky, hence a process for each.
TEST_F(Emulator, AThreadThatLeavesTheOthersWaitingIsAFault) {
  const auto run = [&](bool at_shuffle) {
    launch(leave_early, 1, size, 0, stream, at_shuffle);
    static_cast<void>(std::fputs(cudaGetErrorString(cudaStreamSynchronize(stream)), stderr));
    std::_Exit(1);
  };
  EXPECT_DEATH(run(false), "barrier");
  EXPECT_DEATH(run(true), "shuffle");
}

}  // namespace
}  // namespace gramian::backend::cuda
