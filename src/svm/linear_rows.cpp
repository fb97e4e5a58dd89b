#include "svm/linear_rows.hpp"

#include "linear/linear_model.hpp"
#include "linear/small_matrices.hpp"

namespace gramian::detail {

LinearRows::LinearRows(const DualSetting& setting, const backend::BasisPlan* basis, const backend::Matrix& x,
                       std::span<const Index> rows, bool may_centre)
    : setting_(setting),
      x_(std::ssize(rows) == x.rows() ? Numbers(x) : copy_rows(setting.runtime, x, rows)),
      plan_(basis != nullptr ? *basis : identity_plan(x.columns())),
      centre_(plan_.terms()) {
  const bool at_hand =
      basis == nullptr && x_.sparse == nullptr && &setting.device == &setting.runtime.holder(x_.on_device);
  const Index room = setting.device.memory() - (2 * backend::bytes_for_a_variable * x_.rows());
  const bool lifts = !at_hand && x_.rows() * terms() * bytes_of<double> <= room / 2;
  if (lifts) {
    x_ = lifted_.emplace(setting.device, plan_, x_, setting.quiet()).rows;
    plan_ = identity_plan(terms());
  }
  plain_ = plan_;
  for (backend::Layer& layer : plain_.layers) layer.whitening = nullptr;
  if (!may_centre || (basis != nullptr && !lifts)) return;
  centre_ = project(std::vector(x_.rows(), 1 / static_cast<double>(x_.rows())));
  for (Index t = 0; t < terms(); ++t) plan_.inputs[t].map.shift = centre_[t];
  plain_ = plan_;
}

Dense LinearRows::gram(const Dense& y, std::span<const double> weights) const {
  const std::vector targets = identity_plan(y.columns).inputs;
  Dense result{terms() + y.columns, terms() + y.columns};
  setting_.device.passes().gram({plan_, x_, y.view(), targets, VectorView(weights).as_column()}, {result.values.data()},
                                setting_.quiet());
  return result;
}

std::vector<double> LinearRows::project(std::span<const double> y) const {
  const backend::Input target;
  Dense sums =
      setting_.device.passes().project({plain_, x_, VectorView(y).as_column(), {&target, 1}}, setting_.quiet());
  for (const backend::Layer& layer : plan_.layers) {
    const std::span own = sums.column(0).subspan(layer.first_term, layer.terms());
    for (Index j = layer.terms() - 1; j >= 0 && layer.whitening; --j)
      own[j] = dot(layer.whitening->column(j).first(j + 1), own);
  }
  return std::move(sums.values);
}

std::vector<double> LinearRows::evaluate(std::vector<double> w) const {
  Dense weights{terms(), 1, std::move(w)};
  fold_whitening(setting_.device, plan_, weights, setting_.quiet());
  std::vector<double> values(rows());
  setting_.device.passes().evaluate({plain_, x_}, weights, backend::Reduction::none, values, setting_.quiet());
  return values;
}

}  // namespace gramian::detail
