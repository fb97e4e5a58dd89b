#pragma once

#include <string>

#include "engines/dual/dual_setting.hpp"
#include "engines/dual/kernel_rows.hpp"
#include "svm/formulation.hpp"

namespace gramian::detail {

// Problems 0, 1, ..., of these sizes. A rank that solves one calls `make` when it is due, and `read` when it is done.
// On every rank, `use` gets each solution, in order.
struct ProblemList {
  std::vector<Index> sizes;
  std::function<DualProblem(Index)> make;
  std::function<Solution(Index, DualProblem&)> read;
  std::function<void(Index, const Solution&)> use;
};

// The rows as a back end holds them, in one precision at a time. Solves that share them share its stored kernel values.
struct HeldPoints {
  backend::Precision precision = backend::Precision::float32;
  std::unique_ptr<backend::DualPoints> points;
};

// Solves the problems by decomposition, in as few batches as the memory allows, or by the interior point if the rows
// stream. It refuses at once what has no room.
void solve_duals(const DualSetting& setting, const KernelRows& rows, const ProblemList& problems, HeldPoints& held);

// "stopped by max-seconds: KKT violation 0.02 > tol 0.001"
std::string describe_stop(Stop stop, double violation, double tol);

}  // namespace gramian::detail
