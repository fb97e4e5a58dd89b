#include "engines/dual/interior_point/iterate.hpp"

#include <algorithm>
#include <utility>

#include "backend/iterative.hpp"

namespace gramian::detail {

using backend::interior::Totals;

Iterate::Iterate(backend::Backend& device, Group group, const DualProblem& problem, Run own, Index rows)
    : operations_(device.interior()), copies_(device.iteration()), group_(group), own_(own), total_(problem.size()) {
  backend::interior::Vectors& v = vectors_;
  v.rows = rows;
  v.repeats = own.size / std::max<Index>(rows, 1);
  v.two_sums = problem.has_two_sums();
  const std::vector<std::pair<double**, Index>> layout{{&v.lower, own.size},     {&v.upper, own.size},
                                                       {&v.linear, own.size},    {&v.s, own.size},
                                                       {&v.t, own.size},         {&v.z, own.size},
                                                       {&v.y, own.size},         {&v.change, own.size},
                                                       {&v.predicted, own.size}, {&v.f, rows},
                                                       {&v.f_change, rows},      {&v.weights, rows},
                                                       {&v.targets, 3 * rows},   {&answers_, 2 * own.size * answers}};
  Index count = 0;
  for (const auto& [array, size] : layout) count += size;
  storage_ = device.data().allocate(count);
  for (double* next = storage_->output().data; const auto& [array, size] : layout)
    *array = std::exchange(next, next + size);
  put(problem.lower, v.lower);
  put(problem.upper, v.upper);
  put(problem.linear, v.linear);
  copies_.clear(v.f, rows);
}

backend::Matrix Iterate::columns(const double* first, Index count) const {
  return {MatrixView::by_columns(first, vectors_.rows, count), storage_->output().on_device};
}

Totals Iterate::sweep(const backend::interior::Sweep& sweep) const {
  return group_.fold(vectors_.rows > 0 ? operations_.sweep(vectors_, sweep) : Totals{}, [](Totals a, const Totals& b) {
    a.merge(b);
    return a;
  });
}

void Iterate::put(std::span<const double> all, double* place) const { copies_.send(own_.of(all), place); }

std::vector<double> Iterate::get(const double* place) const {
  std::vector<double> values(own_.size);
  copies_.fetch(place, values);
  return group_.join(std::move(values));
}

std::vector<double> Iterate::pack() const {
  std::vector<double> all(4 * total_);
  for (Index k = 0; k < 4; ++k) {
    const std::vector values = get(slacks()[k]);
    for (Index i = 0; i < total_; ++i) all[(4 * i) + k] = values[i];
  }
  return all;
}

void Iterate::unpack(std::span<const double> all) const {
  std::vector<double> values(total_);
  for (Index k = 0; k < 4; ++k) {
    for (Index i = 0; i < total_; ++i) values[i] = all[(4 * i) + k];
    put(values, slacks()[k]);
  }
}

}  // namespace gramian::detail
