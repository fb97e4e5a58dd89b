// Every benchmark, on the CPU and on the first GPU. The emulator says nothing of speed, and is left out.
// The rows named growth/ take many minutes, and run only when --benchmark_filter has that word.
#include "bench.hpp"

int main(int argc, char** argv) {
  using namespace gramian::bench;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  add_ceilings();
  for (const auto& [name, usable, description] : gramian::devices()) {
    benchmark::AddCustomContext(name, description);
    if (!usable || (name != "cpu" && name != "cuda:0")) continue;
    const Device device{name, name == "cpu" ? 1 : 10};
    add_operations(device);
    add_fits(device);
    if (benchmark::GetBenchmarkFilter().find("growth") != std::string::npos) add_growth(device);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
