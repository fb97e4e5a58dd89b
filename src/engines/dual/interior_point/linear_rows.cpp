#include "engines/dual/interior_point/linear_rows.hpp"

#include <algorithm>

#include "backend/interior.hpp"
#include "engines/gram/small_matrices.hpp"
#include "ranks/joint_backend.hpp"

namespace gramian::detail {

LinearRows::LinearRows(const SolverControl& control, const FeatureSpace& space, std::span<const Index> rows,
                       Centring centring, Passes passes)
    : control_(control),
      device_(join_backends(space.rows.device, space.rows.split)),
      all_rows_(std::ssize(rows)),
      x_(space.rows.split.own_run(rows).size == space.rows.x.rows()
             ? space.rows.x
             : copy_rows(space.rows.runtime, space.rows.x, space.rows.split.own_rows(rows))),
      plan_(space.basis ? space.basis->plan : identity_plan(x_.columns())),
      centre_(plan_.terms()) {
  const bool in_place =
      !space.basis && x_.sparse == nullptr && &space.rows.device == &space.rows.runtime.holder(x_.on_device);
  const Index room = device_->memory() - (2 * backend::bytes_for_a_variable * x_.rows());
  const bool holds_terms =
      passes == Passes::many && space.rows.split.all(x_.rows() * terms() * bytes_of<double> <= room / 2) && !in_place;
  if (holds_terms) {
    x_ = write_terms(*device_, plan_, x_, control.in_round());
    plan_ = identity_plan(terms());
  }
  plain_ = plan_;
  for (backend::Layer& layer : plain_.layers) layer.whitening = nullptr;
  if (centring == Centring::none || (space.basis && !holds_terms)) return;
  centre_ = project(VectorView(even_weights()).as_column());
  for (Index t = 0; t < terms(); ++t) plan_.inputs[t].map.shift = centre_[t];
  plain_ = plan_;
}

std::vector<double> LinearRows::mean_squares() const {
  const Dense products = gram({}, VectorView(even_weights()).as_column());
  std::vector<double> squares(terms());
  for (Index j = 0; j < terms(); ++j) squares[j] = products(j, j);
  return squares;
}

Dense LinearRows::gram(const backend::Matrix& y, const backend::Matrix& weights) const {
  const std::vector targets = identity_plan(y.columns()).inputs;
  Dense result{terms() + y.columns(), terms() + y.columns()};
  device_->passes().gram({plan_, x_, y, targets, weights}, {result.values.data()}, control_.in_round());
  return result;
}

std::vector<double> LinearRows::project(const backend::Matrix& y) const {
  const backend::Input target;
  Dense sums = device_->passes().project({plain_, x_, y, {&target, 1}}, control_.in_round());
  for (const backend::Layer& layer : plan_.layers) {
    const std::span own = sums.column(0).subspan(layer.first_term, layer.terms());
    for (Index j = layer.terms() - 1; j >= 0 && layer.whitening; --j)
      own[j] = dot(layer.whitening->column(j).first(j + 1), own);
  }
  return std::move(sums.values);
}

Dense LinearRows::plain_weights(std::vector<double> w) const {
  Dense weights{terms(), 1, std::move(w)};
  fold_whitening(*device_, plan_, weights, control_.in_round());
  return weights;
}

std::vector<double> LinearRows::evaluate(std::vector<double> w) const {
  std::vector<double> values(rows());
  device_->passes().evaluate({plain_, x_}, plain_weights(std::move(w)), backend::Reduction::none, values,
                             control_.in_round());
  return values;
}

void LinearRows::evaluate(std::vector<double> w, double* place) const {
  const Dense weights = plain_weights(std::move(w));
  if (rows() > 0) device_->interior().evaluate({plain_, x_}, weights, place, control_.in_round());
}

std::vector<Index> distinct_rows(const DualProblem& problem) {
  std::vector<Index> rows = problem.rows;
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return rows;
}

LinearRows::Centring centring_for(const DualProblem& problem) {
  return std::ranges::min(problem.lower) < 0 ? LinearRows::Centring::mean : LinearRows::Centring::none;
}

}  // namespace gramian::detail
