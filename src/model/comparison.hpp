// Predictions beside their targets, from which every score is computed.
#pragma once

#include <gramian/context.hpp>
#include <gramian/scores.hpp>
#include <span>
#include <vector>

#include "data/stores.hpp"
#include "model/metrics.hpp"
#include "ranks/row_split.hpp"

namespace gramian::detail {

// Refuses targets that the host cannot read.
const TargetStore& host_targets(const Targets& y);

// It keeps the rows of positive weight. A class is given by its position.
class Comparison {
 public:
  // The arguments are those of gramian::scores.
  Comparison(const Model& model, std::span<const double> predictions, const Targets& y,
             std::span<const double> decision_values = {});
  // Predicts the rows itself.
  Comparison(Context& context, const Model& model, const Features& x, const Targets& y, const Control& control);

  // Adds the rows of the other ranks. It refuses to go on with no row at all.
  void join(const RowSplit& split);

  [[nodiscard]] double score(Metric metric) const;
  [[nodiscard]] Scores scores() const;
  // As Evaluation::constant.
  [[nodiscard]] Scores constant_scores() const;
  [[nodiscard]] std::vector<RocPoint> roc_curve() const;

  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  ~Comparison() = default;

 private:
  void take_targets(const Model& model, const Targets& y, Index predictions);
  void take_predictions(const Model& model, std::span<const double> predictions);
  // Receives each row's decision values in turn.
  [[nodiscard]] auto decision_taker(const Model& model);
  [[nodiscard]] double score_of_constant(Metric metric, double answer) const;
  [[nodiscard]] bool is_complete(const std::vector<double>& list) const { return list.size() == truth_.y.size(); }

  // 0, 1, ..., for each class.
  std::vector<double> positions_;
  // The number of targets in a row.
  Index columns_ = 1;
  Truth truth_;
  // These have an entry for each of the truth's: its place among the predictions, and the prediction.
  std::vector<Index> places_;
  std::vector<double> answers_;
  // So do these, if they are known: f(x) for two classes, and the probability of the true class.
  std::vector<double> decisions_;
  std::vector<double> chances_;
};

}  // namespace gramian::detail
