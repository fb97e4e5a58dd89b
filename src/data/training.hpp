// What every fit starts from: the caller's data, checked.
#pragma once

#include <gramian/summary.hpp>
#include <string_view>
#include <vector>

#include "data/schema.hpp"
#include "data/statistics.hpp"

namespace gramian::detail {

// Names the first cell of x that is not finite, if there is one.
void require_finite(Runtime& runtime, const FeatureStore& x, const backend::Matrix& weights = {});

struct Training {
  // A chunk needs targets, and may have no row of positive weight.
  enum class Needs { targets, rows, chunk };
  // It borrows every argument.
  Training(Context& context, std::string_view kind_name, const Features& features, const Targets& targets,
           const Control& caller, Needs needs = Needs::targets);

  const Stopwatch clock;
  Runtime& runtime;
  std::string_view kind;
  const FeatureStore& x;
  const TargetStore& y;
  const Control& control;
  RowWeights weights;
  // Those of positive weight.
  Index rows = 0;
  Schema schema;
  std::vector<std::string> warnings = x.warnings;

  [[nodiscard]] double total_weight() const { return weights.mean * static_cast<double>(x.values.rows()); }
  [[nodiscard]] backend::Watch quiet() const { return {control.stop}; }
  // For work of about this many floating-point operations.
  [[nodiscard]] backend::Backend& device_for(double operations) const;

  // Each refuses what is not finite. The second refuses text too.
  [[nodiscard]] ColumnStatistics feature_statistics(Variance variance) const;
  [[nodiscard]] ColumnStatistics target_statistics() const;
  void require_one_target() const;

  // 1 for each row, where there are none.
  [[nodiscard]] std::vector<double> host_weights() const;
  // Sets the schema's classes, and returns the class of each row. For a row of weight 0, that means nothing.
  std::vector<Index> find_classes();

  // All but `converged`. Call it last, since it reads the clock.
  void describe(Summary& summary, const backend::Backend& device, std::string_view solver) const;

 private:
  void check_weights();
  void require_finite_targets() const;
};

}  // namespace gramian::detail
