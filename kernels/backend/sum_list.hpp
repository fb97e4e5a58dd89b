// Kernel sums that own their lists, so that those of many problems can go to the device in one call.
#pragma once

#include <deque>
#include <vector>

#include "backend/dual.hpp"

namespace gramian::backend {

class SumList {
 public:
  // The members mean what they do in a KernelSum.
  struct Sum {
    std::vector<Index> targets = {};
    std::vector<Index> sources = {};
    std::vector<double> weights = {};
    std::vector<double> sums = {};
  };

  // The result stays where it is while others are added.
  Sum& add() { return sums_.emplace_back(); }

  // Computes every `sums`, starting from zero.
  void run(DualPoints& points, const Watch& watch) {
    std::vector<KernelSum> jobs;
    for (Sum& sum : sums_) {
      sum.sums.assign(sum.targets.size(), 0);
      if (!sum.targets.empty() && !sum.sources.empty())
        jobs.push_back({sum.targets, sum.sources, sum.weights, sum.sums});
    }
    if (!jobs.empty()) points.add_sums(jobs, watch);
  }

  Sum& operator[](Index k) { return sums_[k]; }

 private:
  std::deque<Sum> sums_;
};

}  // namespace gramian::backend
