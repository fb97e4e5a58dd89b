#pragma once

#include <benchmark/benchmark.h>

#include <cmath>
#include <gramian/gramian.hpp>
#include <string>

#include "support/samples.hpp"

namespace gramian::bench {

using benchmark::State;
using Benchmark = benchmark::internal::Benchmark;

inline Benchmark* in_wall_time(Benchmark* added) { return added->UseRealTime()->Unit(benchmark::kMillisecond); }

struct Device {
  using Run = void (*)(State&, Context&);

  std::string name;
  // How many times larger its inputs are than the CPU's.
  Index scale;

  Benchmark* add(const std::string& what, Run run) const {
    return in_wall_time(benchmark::RegisterBenchmark((name + "/" + what).c_str(), [device = name, run](State& state) {
      Context context(device);
      run(state, context);
    }));
  }
};

void add_ceilings();
void add_operations(const Device& device);
void add_fits(const Device& device);
void add_growth(const Device& device);

// The first call goes untimed: it starts libraries and touches memory.
template <class Work>
void repeat(State& state, const Work& work) {
  work();
  for ([[maybe_unused]] auto turn : state) work();
}

// `amount` is that of one call.
inline void report_rate(State& state, const std::string& name, double amount) {
  state.counters[name] = {amount, benchmark::Counter::kIsIterationInvariantRate};
}
inline void report_flops(State& state, Index flops) { report_rate(state, "GFLOP", static_cast<double>(flops) / 1e9); }
inline void report_bytes(State& state, Index bytes) { report_rate(state, "GB", static_cast<double>(bytes) / 1e9); }

}  // namespace gramian::bench
