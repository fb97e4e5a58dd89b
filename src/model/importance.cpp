// Permutation importance (Breiman 2001).
#include <algorithm>
#include <cmath>
#include <gramian/explanation.hpp>

#include "common/rows.hpp"
#include "data/model_body.hpp"
#include "model/comparison.hpp"
#include "options/search_lists.hpp"
#include "support/text.hpp"
#include "training/folds.hpp"

namespace gramian {
namespace {

// Few rows are shuffled several times, until so many have been scored. The fall's own error is then about 1% of the
// spread of one row's loss.
constexpr Index rows_to_shuffle = 10'000;
constexpr Index most_shuffles = 20;

class Shuffler {
 public:
  Shuffler(Context& context, const Model& model, const Features& x, const Targets& y, const Control& control)
      : context_(context),
        model_(model),
        y_(y),
        control_(control),
        split_(runtime(), true, x.rows()),
        store_(detail::DataAccess::store(x)) {
    if (store_.values.is_very_sparse()) fail("importance takes dense rows, and these are sparse");
    detail::require_memory(sizeof(double) * static_cast<double>(x.rows() * x.columns()),
                           "a copy of the rows to shuffle");
    cells_ = host_copy(runtime(), store_.values);
    store_.values = backend::Matrix(MatrixView::by_rows(cells_.data(), x.rows(), x.columns()));
    x_ = detail::DataAccess::adopt(store_);
  }

  [[nodiscard]] double score(Metric metric) const {
    detail::Comparison compared(context_, model_, x_, y_, {.stop = control_.stop});
    compared.join(split_);
    return compared.score(metric);
  }

  // The mean score with this column shuffled.
  double score_without(Index column, Metric metric) {
    std::vector<double> own(x_.rows());
    for (Index row = 0; row < x_.rows(); ++row) own[row] = cell(row, column);
    const std::vector all = split_.join(own);
    const Index rows = split_.total();
    const Index shuffles = std::min(ceil_div(rows_to_shuffle, rows), most_shuffles);
    double sum = 0;
    for (Index k = 0; k < shuffles; ++k) {
      const std::vector sources = detail::deal_folds({first_numbers(rows)}, rows, rows, runtime().seed() + k);
      for (Index row = 0; const Index source : split_.own().of(sources)) cell(row++, column) = all[source];
      sum += score(metric);
    }
    for (Index row = 0; row < x_.rows(); ++row) cell(row, column) = own[row];
    return sum / static_cast<double>(shuffles);
  }

 private:
  [[nodiscard]] detail::Runtime& runtime() const { return detail::Runtime::of(context_); }
  double& cell(Index row, Index column) { return cells_[(row * x_.columns()) + column]; }

  Context& context_;
  const Model& model_;
  const Targets& y_;
  const Control& control_;
  detail::RowSplit split_;
  detail::FeatureStore store_;
  std::vector<double> cells_;
  // A view of the cells.
  Features x_{MatrixView{}};
};

}  // namespace

Importance importance(Context& context, const Model& model, const Features& x, const Targets& y, Metric metric,
                      const Control& control) {
  return detail::on_every_rank(context, [&] {
    const Index features = detail::ModelBody::of(model).features();
    Importance found{detail::suitable_metric(metric, model.kind(), std::ssize(model.classes())), 0, {}};
    Shuffler shuffler(context, model, x, y, control);
    found.score = shuffler.score(found.metric);
    const backend::Watch watch = detail::watch_stage(control, "shuffling");
    for (Index c = 0; c < features; ++c) {
      watch.reached(c, features);
      const double shuffled = shuffler.score_without(c, found.metric);
      found.falls.push_back(detail::is_loss(found.metric) ? shuffled - found.score : found.score - shuffled);
    }
    return found;
  });
}

}  // namespace gramian
