// What the CPU can do at most. torch_peer.py has a GPU's ceilings.
#include <cblas.h>
#include <omp.h>

#include <cstring>

#include "bench.hpp"
#include "common/parallel.hpp"

namespace gramian::bench {
namespace {

template <class T, auto gemm>
void product(State& state) {
  constexpr int size = 2048;
  const std::vector<T> a(Index{size} * size, T{0.5});
  std::vector<T> c(a.size());
  repeat(state, [&] {
    gemm(CblasColMajor, CblasTrans, CblasNoTrans, size, size, size, 1, a.data(), size, a.data(), size, 0, c.data(),
         size);
  });
  report_flops(state, Index{2} * size * size * size);
}

// Reads and writes both count.
void copy(State& state, int threads) {
  constexpr Index bytes = Index{512} << 20;
  const std::vector<char> from(bytes, 1);
  std::vector<char> to(bytes);
  repeat(state, [&] {
    parallel_runs(threads, bytes, ceil_div(bytes, Index{threads}),
                  [&](Index first, Index count) { std::memcpy(&to[first], &from[first], count); });
    benchmark::DoNotOptimize(to);
  });
  report_bytes(state, 2 * bytes);
}

}  // namespace

void add_ceilings() {
  in_wall_time(benchmark::RegisterBenchmark("cpu/ceiling_sgemm", product<float, cblas_sgemm>));
  in_wall_time(benchmark::RegisterBenchmark("cpu/ceiling_dgemm", product<double, cblas_dgemm>));
  in_wall_time(benchmark::RegisterBenchmark("cpu/ceiling_copy_one_thread", copy, 1));
  in_wall_time(benchmark::RegisterBenchmark("cpu/ceiling_copy_all_threads", copy, omp_get_max_threads()));
}

}  // namespace gramian::bench
