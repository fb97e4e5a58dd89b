#pragma once

#include <gramian/model.hpp>
#include <gramian/views.hpp>
#include <string>
#include <utility>
#include <vector>

namespace gramian {

/// What every fit reports. The fields here and in each kind's summary are the keys of `gramian fit --json`.
struct Summary {
  std::string kind;
  std::string device;
  std::string solver;
  /// Those of positive weight.
  Index rows = 0;
  Index features = 0;
  /// If false, the model is usable but short of its tolerance, and `warnings` says why.
  bool converged = false;
  std::vector<std::string> warnings;
  /// From data in host memory to a model in host memory.
  double seconds = 0;
  /// The same, by phase, in their order. The names may change.
  std::vector<std::pair<std::string, double>> phases = {};
};

template <class KindSummary>
struct Fit {
  Model model;
  KindSummary summary;
};

}  // namespace gramian
