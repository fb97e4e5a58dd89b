#include "cpu/gram.hpp"

#include <algorithm>
#include <atomic>

#include "common/parallel.hpp"
#include "cpu/blas.hpp"
#include "cpu/design_chunk.hpp"

namespace gramian::backend::cpu {
namespace {

// Few enough rows to stay in L2, but no fewer than BLAS needs to run at full speed.
Index chunk_rows(const Design& design) {
  const Index fit = (Index{256} << 10) / (bytes_of<double> * (design.plan.terms() + design.x.columns() + 1));
  return std::min(std::clamp<Index>(fit / 32 * 32, 256, 2048), design.x.rows());
}

// Each part takes a fixed run of the chunks and sums on its own, so the order of the additions never varies.
// Calls use(part, chunk, first row, rows).
template <class Use>
void for_each_chunk(const Design& design, int parts, const Watch& watch, const Use& use) {
  const Index rows = design.x.rows();
  if (rows == 0) return;
  const Index size = chunk_rows(design);
  const Index chunks = ceil_div(rows, size);
  std::atomic<Index> done = 0;
  parallel_for(parts, parts, [&](Index part) {
    DesignChunk chunk(design, size);
    for (Index k = chunks * part / parts; k < chunks * (part + 1) / parts; ++k) {
      const Index count = std::min(size, rows - (k * size));
      watch.check();
      chunk.fill(k * size, count);
      use(part, chunk, k * size, blas_size(count));
      done += count;
      if (on_calling_thread()) watch.reached(done, rows);
    }
  });
}

// A part for each thread. With a single part, BLAS has the threads instead.
int count_parts(const Design& design, Index sum_size, Resources resources) {
  const Index size = std::max<Index>(chunk_rows(design), 1);
  const Index part_bytes = bytes_of<double> * (sum_size + (size * (design.plan.terms() + design.x.columns() + 1)));
  if (part_bytes * resources.threads > resources.memory) return 1;
  return static_cast<int>(std::clamp<Index>(ceil_div(design.x.rows(), size), 1, resources.threads));
}

// The sum over the chunks of what add(chunk, rows, sum) adds.
template <class Add>
std::vector<double> sum_over_chunks(const Design& design, Index size, Resources resources, const Watch& watch,
                                    const Add& add) {
  const BlasThreads threads(resources.threads);
  std::vector<std::vector<double>> sums(count_parts(design, size, resources));
  for (auto& sum : sums) sum.resize(size);
  for_each_chunk(
      design, static_cast<int>(sums.size()), watch,
      [&](Index part, const DesignChunk& chunk, Index /*first*/, int rows) { add(chunk, rows, sums[part].data()); });
  for (const auto& sum : std::span(sums).subspan(1)) {
    std::ranges::transform(sums[0], sum, sums[0].begin(), std::plus{});
  }
  return std::move(sums[0]);
}

}  // namespace

std::vector<double> gram(const Design& design, Resources resources, const Watch& watch) {
  const int order = blas_size(design.plan.terms() + 1);
  return sum_over_chunks(design, Index{order} * order, resources, watch,
                         [&](const DesignChunk& chunk, int rows, double* sum) {
                           cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, order, rows, 1, chunk.terms(),
                                       blas_size(chunk.stride()), 1, sum, order);
                         });
}

std::vector<double> residual_products(const Design& design, std::span<const double> w, Resources resources,
                                      const Watch& watch) {
  const int terms = blas_size(design.plan.terms());
  return sum_over_chunks(design, terms + 1, resources, watch, [&](const DesignChunk& chunk, int rows, double* sum) {
    const int stride = blas_size(chunk.stride());
    // The residuals replace the targets, in the last column.
    cblas_dgemv(CblasColMajor, CblasNoTrans, rows, terms, -1, chunk.terms(), stride, w.data(), 1, 1, chunk.targets(),
                1);
    cblas_dgemv(CblasColMajor, CblasTrans, rows, terms + 1, 1, chunk.terms(), stride, chunk.targets(), 1, 1, sum, 1);
  });
}

void evaluate(const Design& design, std::span<const double> w, std::span<double> values, Resources resources,
              const Watch& watch) {
  const BlasThreads threads(resources.threads);
  for_each_chunk(design, count_parts(design, 0, resources), watch,
                 [&](Index /*part*/, const DesignChunk& chunk, Index first, int rows) {
                   cblas_dgemv(CblasColMajor, CblasNoTrans, rows, blas_size(design.plan.terms()), 1, chunk.terms(),
                               blas_size(chunk.stride()), w.data(), 1, 0, &values[first], 1);
                 });
}

}  // namespace gramian::backend::cpu
