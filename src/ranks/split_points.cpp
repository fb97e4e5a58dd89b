#include "ranks/split_points.hpp"

#include <algorithm>

#include "backend/sum_list.hpp"
#include "ranks/split_batch.hpp"

namespace gramian::detail {

SplitPoints::SplitPoints(const DistributedRows& source, const backend::KernelPlan& plan, std::span<const Index> rows,
                         backend::Precision precision, const backend::Watch& watch, Index memory)
    : source_(source), rows_(rows.begin(), rows.end()) {
  std::vector<Index> own_rows;
  for (const Run own = source.split.own(); const Index row : rows) {
    own_point_.push_back(own.holds(row) ? std::ssize(own_rows) : foreign);
    if (own.holds(row)) own_rows.push_back(row - own.first);
  }
  own_ = source.device.points(plan, source.x, own_rows, precision, watch, memory);
}

std::vector<Index> SplitPoints::rows_of(std::span<const Index> points) const {
  std::vector<Index> rows = gather(rows_, points);
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return rows;
}

Run SplitPoints::own_run(std::span<const Index> points) const { return source_.split.own_run(gather(rows_, points)); }

std::vector<Index> SplitPoints::own_points(std::span<const Index> points) const {
  std::vector<Index> own = gather(own_point_, points);
  std::erase(own, foreign);
  return own;
}

void SplitPoints::share_sources(std::span<const Index> rows) { own_->set_sources(source_.gather(rows)); }

// The sources are shared a slab at a time, so that no rank ever holds them all. A slab of 4 MiB makes a message's
// latency negligible, and 512 rows fill a tile.
void SplitPoints::add_sums(std::span<const backend::KernelSum> jobs, const backend::Watch& watch) {
  std::vector<Index> sources;
  std::vector<std::vector<Index>> targets;
  std::vector<std::vector<double>> sums;
  for (const backend::KernelSum& job : jobs) {
    sources.insert(sources.end(), job.sources.begin(), job.sources.end());
    sums.emplace_back(targets.emplace_back(own_points(job.targets)).size());
  }
  const std::vector<Index> rows = rows_of(sources);
  const Index slab = std::max<Index>((Index{4} << 20) / source_.row_bytes(), 512);
  for (Index first = 0; first < std::ssize(rows); first += slab) {
    const std::span shared = std::span(rows).subspan(first, std::min(slab, std::ssize(rows) - first));
    share_sources(shared);
    backend::SumList parts;
    for (Index j = 0; j < std::ssize(jobs); ++j) {
      backend::SumList::Sum& part = parts.add();
      part.targets = targets[j];
      for (Index k = 0; k < std::ssize(jobs[j].sources); ++k) {
        const Index source = row(jobs[j].sources[k]);
        if (source < shared.front() || source > shared.back()) continue;
        part.sources.push_back(std::ranges::lower_bound(shared, source) - shared.begin());
        part.weights.push_back(jobs[j].weights[k]);
      }
    }
    parts.run(*own_, watch);
    for (Index j = 0; j < std::ssize(jobs); ++j)
      std::ranges::transform(sums[j], parts[j].sums, sums[j].begin(), std::plus{});
  }
  const std::vector all = group().gather(sums);
  for (Index j = 0; j < std::ssize(jobs); ++j) {
    std::vector<Index> taken(group().size());
    for (Index i = 0; i < std::ssize(jobs[j].targets); ++i) {
      const int owner = source_.split.owner(row(jobs[j].targets[i]));
      jobs[j].sums[i] += all[owner][j][taken[owner]++];
    }
  }
}

Index SplitPoints::working_set_size(Index variables) const { return group().least(own_->working_set_size(variables)); }

// The rows of a round's working sets are held twice: as they arrive, and as points.
Index SplitPoints::batch_bytes(Index problems, Index variables, Index largest) const {
  const Index shared = std::min(problems * own_->working_set_size(largest), std::ssize(rows_));
  return own_->batch_bytes(problems, variables / group().size(), largest) + (2 * shared * source_.row_bytes());
}

std::unique_ptr<backend::DualBatch> SplitPoints::start(std::span<const backend::Variables> problems, Index working_set,
                                                       const backend::Watch& watch) {
  return start_split_batch(*this, problems, working_set, watch);
}

}  // namespace gramian::detail
