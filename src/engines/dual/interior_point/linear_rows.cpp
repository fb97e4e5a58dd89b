#include "engines/dual/interior_point/linear_rows.hpp"

#include "engines/gram/small_matrices.hpp"
#include "linear/linear_model.hpp"
#include "ranks/joint_backend.hpp"

namespace gramian::detail {

LinearRows::LinearRows(const DualSetting& setting, const KernelRows& source, std::span<const Index> rows,
                       bool may_centre)
    : setting_(setting),
      device_(join_backends(source.device, setting.group)),
      all_rows_(std::ssize(rows)),
      x_(source.split.own_run(rows).size == source.x.rows()
             ? Numbers(source.x)
             : copy_rows(setting.runtime, source.x, source.split.own_rows(rows))),
      plan_(source.basis ? source.basis->plan : identity_plan(source.x.columns())),
      centre_(plan_.terms()) {
  const bool at_hand = !source.basis && x_.sparse == nullptr && &source.device == &setting.runtime.holder(x_.on_device);
  const Index room = device_->memory() - (2 * backend::bytes_for_a_variable * x_.rows());
  const bool lifts = setting.group.all(x_.rows() * terms() * bytes_of<double> <= room / 2) && !at_hand;
  if (lifts) {
    x_ = lifted_.emplace(*device_, plan_, x_, setting.in_round()).rows;
    plan_ = identity_plan(terms());
  }
  plain_ = plan_;
  for (backend::Layer& layer : plain_.layers) layer.whitening = nullptr;
  if (!may_centre || (source.basis && !lifts)) return;
  centre_ = project(even_weights());
  for (Index t = 0; t < terms(); ++t) plan_.inputs[t].map.shift = centre_[t];
  plain_ = plan_;
}

Dense LinearRows::gram(const Dense& y, std::span<const double> weights) const {
  const std::vector targets = identity_plan(y.columns).inputs;
  Dense result{terms() + y.columns, terms() + y.columns};
  device_->passes().gram({plan_, x_, y.view(), targets, VectorView(weights).as_column()}, {result.values.data()},
                         setting_.in_round());
  return result;
}

std::vector<double> LinearRows::project(std::span<const double> y) const {
  const backend::Input target;
  Dense sums = device_->passes().project({plain_, x_, VectorView(y).as_column(), {&target, 1}}, setting_.in_round());
  for (const backend::Layer& layer : plan_.layers) {
    const std::span own = sums.column(0).subspan(layer.first_term, layer.terms());
    for (Index j = layer.terms() - 1; j >= 0 && layer.whitening; --j)
      own[j] = dot(layer.whitening->column(j).first(j + 1), own);
  }
  return std::move(sums.values);
}

std::vector<double> LinearRows::evaluate(std::vector<double> w) const {
  Dense weights{terms(), 1, std::move(w)};
  fold_whitening(*device_, plan_, weights, setting_.in_round());
  std::vector<double> values(rows());
  device_->passes().evaluate({plain_, x_}, weights, backend::Reduction::none, values, setting_.in_round());
  return values;
}

}  // namespace gramian::detail
