// The life of a problem: descend in float32, check in float64, and go on in float64 where that is needed.
#include "svm/dual_solver.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/rows.hpp"
#include "support/text.hpp"
#include "svm/decomposition.hpp"
#include "svm/rounding.hpp"
#include "svm/verdict.hpp"

namespace gramian::detail {
namespace {

using backend::Precision;
using Problems = std::vector<DualProblem*>;

// Each descent at a precision aims lower than the last, to leave room for the errors that the check finds.
constexpr std::array goals{0.9, 0.5, 0.25};

// The problem, its active set, and the lists of a check.
constexpr Index host_bytes_per_variable = 160;

class Solver {
 public:
  explicit Solver(const DualSetting& setting) : setting_(setting) {
    const Rounding rounding(setting.plan);
    const double norm = std::ranges::max(setting.norms);
    if (!(rounding.largest_value(norm, norm) < 1e150)) {
      fail("the kernel's values are too large, and would overflow; scale the features, or lower gamma or the degree");
    }
    first_precision_ = rounding.suits_float32(norm) ? Precision::float32 : Precision::float64;
  }

  // How many of the first problems one batch has room for: at least one.
  Index wave_size(std::span<const Index> sizes) {
    const Index host_memory = backend::default_memory(available_memory());
    Index variables = sizes[0];
    Index largest = sizes[0];
    Index count = 1;
    for (; count < std::ssize(sizes); ++count) {
      variables += sizes[count];
      largest = std::max(largest, sizes[count]);
      const Index on_host = host_bytes_per_variable * variables;
      const Index on_device = points(first_precision_).batch_bytes(count + 1, variables, largest);
      if (on_host > host_memory || on_host + on_device > setting_.device.memory()) break;
    }
    return count;
  }

  void solve(std::span<DualProblem> problems) {
    Problems coarse;
    Problems fine;
    for (DualProblem& problem : problems) {
      problem.beta.assign(problem.size(), 0);
      problem.gradient = problem.linear;
      const double box = std::max(std::ranges::max(problem.upper), -std::ranges::min(problem.lower));
      (first_precision_ == Precision::float32 && Rounding::in_float32_range(box) ? coarse : fine).push_back(&problem);
    }
    const Problems too_coarse = settle(coarse, Precision::float32);
    if (!too_coarse.empty()) recompute_gradients(setting_, too_coarse);
    for (DualProblem* problem : too_coarse) {
      problem->travel = 0;
      problem->stop = Stop::not_yet;
      fine.push_back(problem);
    }
    for (DualProblem* problem : settle(fine, Precision::float64)) {
      if (problem->stop == Stop::not_yet) problem->stop = Stop::rounding;
    }
  }

 private:
  backend::Points& points(Precision precision) {
    auto& points = precision == Precision::float32 ? floats_ : doubles_;
    if (!points) {
      points = setting_.device.points(setting_.plan, setting_.x, first_numbers(setting_.x.rows()), precision,
                                      setting_.quiet());
    }
    return *points;
  }

  // Returns the problems that this precision cannot settle.
  Problems settle(Problems open, Precision precision) {
    const double tol = setting_.tol;
    Problems beyond;
    for (const double goal : goals) {
      if (open.empty()) break;
      for (DualProblem* problem : open) problem->goal = goal * tol;
      descend(setting_, points(precision), precision, open);
      const std::vector<GradientError> errors = check_violations(setting_, precision, open);
      Problems again;
      for (Index k = 0; k < std::ssize(open); ++k) {
        DualProblem& problem = *open[k];
        if (!std::isfinite(problem.objective())) fail("the solution overflows; scale the features, or lower the cost");
        if (problem.violation <= tol && errors[k].floor <= tol) problem.stop = Stop::converged;
        const bool noisy = errors[k].observed > tol / 4 || errors[k].floor > tol;
        if (problem.stop == Stop::stalled || (problem.stop == Stop::not_yet && noisy)) {
          beyond.push_back(&problem);
        } else if (problem.stop == Stop::not_yet) {
          again.push_back(&problem);
        }
      }
      open = std::move(again);
    }
    beyond.insert(beyond.end(), open.begin(), open.end());
    return beyond;
  }

  const DualSetting& setting_;
  Precision first_precision_;
  std::unique_ptr<backend::Points> floats_;
  std::unique_ptr<backend::Points> doubles_;
};

}  // namespace

void solve_duals(const DualSetting& setting, std::span<const Index> sizes,
                 const std::function<DualProblem(Index)>& make, const std::function<void(const DualProblem&)>& use) {
  const Index count = std::ssize(sizes);
  Index first = 0;
  Index end = 0;
  double shown = 0;
  DualSetting wave_setting = setting;
  wave_setting.watch.on_fraction = [&](double fraction) {
    const double done = static_cast<double>(first) + (fraction * static_cast<double>(end - first));
    shown = std::max(shown, done / static_cast<double>(count));
    if (setting.watch.on_fraction) setting.watch.on_fraction(shown);
  };
  Solver solver(wave_setting);
  for (; first < count; first = end) {
    std::vector<DualProblem> wave;
    for (const Index size = solver.wave_size(sizes.subspan(first)); end < first + size; ++end) {
      setting.watch.check();
      wave.push_back(make(end));
    }
    solver.solve(wave);
    for (const DualProblem& problem : wave) use(problem);
  }
}

std::string describe_stop(Stop stop, double violation, double tol) {
  const std::string figures =
      fmt::format("KKT violation {:.3g} {} tol {:g}", violation, violation > tol ? ">" : "<=", tol);
  switch (stop) {
    case Stop::max_seconds: return "stopped by max-seconds: " + figures;
    case Stop::max_iterations:
      return "stopped at the iteration limit: " + figures + "; scale the features, or lower the cost";
    case Stop::stalled: return "stalled, with no step left that float64 can take: " + figures;
    case Stop::rounding:
      return "stopped, as float64's rounding is as large as tol: " + figures + "; raise tol, or scale the features";
    default: return "converged: " + figures;
  }
}

}  // namespace gramian::detail
