// Whole fits and predictions, through the public API, from data in host memory.
#include "bench.hpp"

namespace gramian::bench {
namespace {

// Arguments: rows, columns, degree.
void least_squares(State& state, Context& context) {
  const test::Sample sample = test::noise(state.range(0), state.range(1));
  const LeastSquares options{.basis = "poly:" + std::to_string(state.range(2))};
  repeat(state, [&] { state.counters["risk"] = fit(context, options, sample.x(), sample.y).summary.risk; });
  report_rate(state, "rows", static_cast<double>(sample.rows));
}

// Arguments: rows, columns, classes. The classes overlap about as much at any width.
test::Sample overlapping(const State& state) {
  return test::blobs(state.range(0), state.range(1), state.range(2),
                     2.5 / std::sqrt(static_cast<double>(state.range(1))));
}

void svc(State& state, Context& context) {
  const test::Sample sample = overlapping(state);
  repeat(state, [&] {
    const SvmSummary summary = fit(context, Svc{}, sample.x(), sample.y).summary;
    if (!summary.converged) state.SkipWithError("it did not converge");
    state.counters["objective"] = summary.objective;
    state.counters["support_vectors"] = static_cast<double>(summary.support_vectors);
  });
}

void svc_batch(State& state, Context& context) {
  const test::Sample sample = overlapping(state);
  const Model model = fit(context, Svc{}, sample.x(), sample.y).model;
  repeat(state, [&] { predict(context, model, sample.x()); });
  report_flops(state, 2 * sample.rows * sample.columns * model.support_vectors().rows());
}

void svc_row(State& state, Context& context) {
  const test::Sample sample = overlapping(state);
  const Model model = fit(context, Svc{}, sample.x(), sample.y).model;
  RowPredictor predictor(model);
  Index row = 0;
  repeat(state, [&] { benchmark::DoNotOptimize(predictor.predict(sample.row(row++ % sample.rows))); });
  report_flops(state, 2 * sample.columns * model.support_vectors().rows());
}

}  // namespace

void add_fits(const Device& device) {
  const Index rows = device.scale * 10'000;
  device.add("fit_least_squares", least_squares)->Args({100 * rows, 10, 3});
  device.add("fit_svc", svc)->Args({2 * rows, 16, 2})->Args({rows, 16, 26})->Args({rows / 2, 784, 10});
  device.add("predict_svc", svc_batch)->Args({rows, 16, 26});
  if (device.name == "cpu") device.add("predict_svc_row", svc_row)->Args({rows, 16, 26})->Unit(benchmark::kMicrosecond);
}

}  // namespace gramian::bench
