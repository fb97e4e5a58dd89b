#include "engines/iterative/kernel_ridge/system_state.hpp"

#include <algorithm>

namespace gramian::detail {

SystemState::SystemState(const Training& training, const FeatureSpace& space, const KernelSystem& system,
                         double tolerance)
    : training_(training),
      device_(space.rows.device.iteration()),
      size_(std::ssize(system.rows)),
      storage_(space.rows.device.data().allocate(backend::SystemVectors::count * size_)),
      exact_(device_.kernel(space.plan, space.rows.x, system.rows, backend::Precision::float64, training.quiet())) {
  double* next = storage_->output().data;
  device_.clear(next, backend::SystemVectors::count * size_);
  const auto take = [&] { return std::exchange(next, next + size_); };
  const Run own = training.split.own_run(system.rows);
  sweep_ = {{take(), take(), take(), take(), take(), take(), take(), take()},
            own.first,
            own.size,
            system.ridge,
            space.kernel.gain};
  device_.send(system.y, sweep_.vectors.y);
  device_.send(system.weights, sweep_.vectors.weights);
  choose_rough_products(space, system.rows, tolerance);
}

// The host lists the pairs of a near product anew each time, and a GPU would have to wait for that. It computes every
// pair, in float32 if that is accurate enough and the points are dense.
void SystemState::choose_rough_products(const FeatureSpace& space, std::span<const Index> rows, double tolerance) {
  distances_ = distance_plan(space.plan);
  if (!distances_) return;
  if (!training_.split.any(storage_->output().on_device)) {
    near_ = NearProduct::where_it_pays(training_, space, *distances_, rows, tolerance);
  } else if (rough_precision(size_, tolerance) == backend::Precision::float32 &&
             !space.plan.keeps_sparse(space.rows.x)) {
    in_float32_ = device_.kernel(*distances_, space.rows.x, rows, backend::Precision::float32, training_.quiet());
  }
}

void SystemState::end_rough_products() {
  near_.reset();
  in_float32_.reset();
}

backend::RowSums SystemState::sweep(SystemStage stage, double t) {
  sweep_.stage = stage;
  sweep_.t = t;
  return training_.split.merged(sweep_.rows > 0 ? device_.sweep(sweep_) : backend::RowSums{});
}

std::vector<double> SystemState::fetch(const double* vector) const {
  std::vector<double> own(sweep_.rows);
  if (!own.empty()) device_.fetch(vector + sweep_.first, own);
  return training_.split.join(std::move(own));
}

void SystemState::share(double* v) {
  if (training_.split.ranks() > 1) device_.send(fetch(v), v);
}

void SystemState::multiply_by(backend::KernelProduct& matrix, double* v) {
  share(v);
  const std::span own(sweep_.vectors.product + sweep_.first, sweep_.rows);
  if (!own.empty()) matrix.multiply(v, sweep_.first, own, training_.quiet());
}

void SystemState::multiply(double* v) { multiply_by(*exact_, v); }

void SystemState::multiply_roughly(double* v) {
  if (!near_) return multiply_by(in_float32_ ? *in_float32_ : *exact_, v);
  share(v);
  std::ranges::copy(near_->times(std::span(v, size_)), sweep_.vectors.product);
}

}  // namespace gramian::detail
