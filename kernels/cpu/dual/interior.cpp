#include "backend/interior.hpp"

#include <algorithm>
#include <vector>

#include "common/parallel.hpp"
#include "cpu/operations.hpp"

namespace gramian::backend::cpu {
namespace {

class HostInterior final : public InteriorOperations {
 public:
  HostInterior(GramOperations& passes, int threads) : passes_(passes), threads_(threads) {}

  // Each run of rows has totals of its own, so the result does not depend on the threads.
  interior::Totals sweep(const interior::Vectors& vectors, const interior::Sweep& sweep) override {
    constexpr Index run = 8192;
    std::vector<interior::Totals> parts(ceil_div(vectors.rows, run));
    parallel_runs(threads_, vectors.rows, run, [&](Index first, Index count) {
      interior::Totals own;
      for (Index row = first; row < first + count; ++row) sweep_row(vectors, sweep, row, own);
      parts[first / run] = own;
    });
    interior::Totals all;
    for (const interior::Totals& part : parts) all.merge(part);
    return all;
  }

  void evaluate(const Design& design, const Dense& w, double* place, const Watch& watch) override {
    passes_.evaluate(design, w, Reduction::none, {place, place + design.x.rows()}, watch);
  }

 private:
  GramOperations& passes_;
  int threads_;
};

}  // namespace

std::unique_ptr<InteriorOperations> make_interior_operations(GramOperations& passes, int threads) {
  return std::make_unique<HostInterior>(passes, threads);
}

}  // namespace gramian::backend::cpu
