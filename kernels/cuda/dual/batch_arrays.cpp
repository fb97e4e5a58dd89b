#include "cuda/dual/batch_arrays.hpp"

#include <algorithm>

namespace gramian::backend::cuda {
namespace {

// One field of every problem, end to end, on the device.
template <class Value>
auto upload_field(const Stream& stream, std::span<const ProblemShare> problems, std::span<Value> Variables::* field) {
  std::vector<std::remove_const_t<Value>> all;
  for (const ProblemShare& problem : problems)
    all.insert(all.end(), (problem.own.*field).begin(), (problem.own.*field).end());
  return stream.upload(all);
}

}  // namespace

BatchArrays::BatchArrays(const Stream& stream, std::vector<ProblemShare> problems, Index capacity)
    : stream_(stream),
      problems_(std::move(problems)),
      points_(upload_field(stream, problems_, &Variables::points)),
      lower_(upload_field(stream, problems_, &Variables::lower)),
      upper_(upload_field(stream, problems_, &Variables::upper)),
      beta_(upload_field(stream, problems_, &Variables::beta)),
      gradient_(upload_field(stream, problems_, &Variables::gradient)),
      live_(std::ssize(problems_)),
      reports_(std::ssize(problems_)) {
  for (const ProblemShare& problem : problems_) {
    const Variables& own = problem.own;
    slices_.push_back({total_, own.size(), own.goal, own.split, static_cast<int>(problem.quota)});
    total_ += own.size();
    largest_ = std::max(largest_, own.size());
  }
  const Index count = std::ssize(problems_);
  device_slices_ = stream.upload(slices_);
  view_ = {.problems = device_slices_.data(),
           .set_sizes = set_sizes_.reserve(count),
           .points = points_.data(),
           .lower = lower_.data(),
           .upper = upper_.data(),
           .beta = beta_.data(),
           .gradient = gradient_.data(),
           .member = member_.reserve(total_),
           .capacity = static_cast<int>(capacity),
           .sets = sets_.reserve(count * capacity),
           .step_points = step_points_.reserve(count * capacity),
           .steps = steps_.reserve(count * capacity),
           .live = live_.device.data(),
           .reports = reports_.device.data()};
  stream.zero(view_.set_sizes, count);
  stream.zero(view_.member, total_);
}

void BatchArrays::send_live(std::span<const Index> live) {
  live_count_ = std::ssize(live);
  std::ranges::copy(live, live_.host.data());
  live_.send(stream_, live_count_);
}

std::span<const RoundReport> BatchArrays::fetch_reports() const {
  reports_.fetch(stream_, live_count_);
  stream_.wait();
  return reports_.first(live_count_);
}

SumJob BatchArrays::update_job(Index problem, Index steps) const {
  const ProblemSlice& slice = slices_[problem];
  const Index first = problem * view_.capacity;
  return {view_.points + slice.first, slice.size, view_.step_points + first,
          view_.steps + first,        steps,      view_.gradient + slice.first};
}

void BatchArrays::store() const {
  const std::vector<double> beta = stream_.download(beta_.data(), total_);
  const std::vector<double> gradient = stream_.download(gradient_.data(), total_);
  for (Index p = 0; p < std::ssize(problems_); ++p) {
    std::copy_n(beta.begin() + slices_[p].first, slices_[p].size, problems_[p].own.beta.begin());
    std::copy_n(gradient.begin() + slices_[p].first, slices_[p].size, problems_[p].own.gradient.begin());
  }
}

// Estimated: 30 ns a variable on the host and 2 ms of allocation, against 10^13 multiplications a second.
double BatchArrays::restart_cost(Index dot_cost) const {
  double variables = 0;
  for (const ProblemShare& problem : problems_) variables += static_cast<double>(problem.whole_size);
  const double seconds = 30e-9 + (2e-3 / variables);
  return seconds * 1e13 / static_cast<double>(dot_cost + 16);
}

}  // namespace gramian::backend::cuda
