// Where every rank has room for all the rows, many problems are best dealt out whole, so that no round needs a message.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "ranks/distributed_rows.hpp"

namespace gramian::detail {

// Returns the rank of each problem. The largest go first, each to the rank with the least work so far.
std::vector<int> deal_problems(std::span<const double> work, int ranks);

// Replicates the rows, if they fit on every rank and dealing these problems should beat splitting each by its rows.
// `largest` is the number of variables in the largest problem.
void replicate_if_faster(DistributedRows& rows, std::span<const double> work, Index largest);

// Has each problem that is not yet `ready` solved once, and calls use(number, result) for all of them, in order, on
// every rank. solve(numbers, done) must solve those problems, and call done(number, result) for each.
// With `first_rank_only`, the other ranks are dealt none.
template <class Result, class Solve, class Use>
void deal_and_collect(const DistributedRows& rows, std::span<const double> work, bool first_rank_only,
                      std::map<Index, Result> ready, const Solve& solve, const Use& use) {
  const Group& dealers = rows.dealers();
  const int ranks = first_rank_only ? 1 : dealers.size();
  Index used = 0;
  const auto use_ready = [&] {
    for (; const auto next = ready.extract(used); ++used) use(used, next.mapped());
  };
  // The ranks exchange their results after about this many problems each, which bounds the memory that those take.
  constexpr Index problems_between_exchanges = 1024;
  const Index count = std::ssize(work);
  const Index stretch = dealers.is_alone() ? count : problems_between_exchanges * ranks;
  for (Index first = 0; first < count; first += stretch) {
    std::vector<Index> own;
    for (Index k = first;
         const int owner : deal_problems(work.subspan(first, std::min(stretch, count - first)), ranks)) {
      if (owner == dealers.rank() && k >= used && !ready.contains(k)) own.push_back(k);
      ++k;
    }
    std::map<Index, Result> solved;
    solve(own, [&](Index k, Result result) {
      (dealers.is_alone() ? ready : solved).emplace(k, std::move(result));
      if (dealers.is_alone()) use_ready();
    });
    for (std::map<Index, Result>& theirs : dealers.gather(solved)) ready.merge(theirs);
    use_ready();
  }
}

}  // namespace gramian::detail
