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

void fit_and_report(State& state, Context& context, const Svc& options, const test::Sample& sample) {
  const SvmSummary summary = fit(context, options, sample.x(), sample.y).summary;
  if (!summary.converged) state.SkipWithError("it did not converge");
  state.counters["objective"] = summary.objective;
  state.counters["support_vectors"] = static_cast<double>(summary.support_vectors);
}

void svc(State& state, Context& context) {
  const test::Sample sample = overlapping(state);
  repeat(state, [&] { fit_and_report(state, context, Svc{}, sample); });
}

// Arguments: rows, columns, classes, centres. The largest take minutes, so the untimed first call has few rows.
void nystrom_svc(State& state, Context& context) {
  const test::Sample sample = overlapping(state);
  const Svc options{.kernel = Linear{}, .basis = "nystrom:" + std::to_string(state.range(3))};
  const test::Sample few = test::blobs(2 * state.range(3), sample.columns, 2, 1);
  fit(context, options, few.x(), few.y);
  for ([[maybe_unused]] auto turn : state) fit_and_report(state, context, options, sample);
  report_rate(state, "rows", static_cast<double>(sample.rows));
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
  device.add("fit_svc", svc)->Args({2 * rows, 16, 2})->Args({rows, 16, 26})->Args({6 * rows / 10, 784, 10});
  device.add("fit_nystrom_svc", nystrom_svc)->Args({2 * rows, 16, 2, 128});
  device.add("predict_svc", svc_batch)->Args({rows, 16, 26});
  if (device.name == "cpu") device.add("predict_svc_row", svc_row)->Args({rows, 16, 26})->Unit(benchmark::kMicrosecond);
}

// Each family varies one size, and holds the others.
void add_growth(const Device& device) {
  const auto family = [&](const std::string& what, Device::Run run, const std::vector<std::vector<int64_t>>& sizes) {
    device.add("growth/" + what, run)->ArgsProduct(sizes);
  };
  family("least_squares_rows", least_squares, {{10'000, 100'000, 1'000'000, 10'000'000}, {10}, {3}});
  family("least_squares_features", least_squares, {{100'000}, {10, 30, 100, 300, 1000}, {1}});
  // 11, 66, 286, 1,001 and 3,003 terms.
  family("least_squares_terms", least_squares, {{100'000}, {10}, {1, 2, 3, 4, 5}});
  family("svc_rows", svc, {{5'000, 10'000, 20'000, 40'000, 80'000, 160'000}, {16}, {2}});
  family("svc_features", svc, {{10'000}, {4, 16, 64, 256, 1024}, {2}});
  family("svc_classes", svc, {{20'000}, {16}, {2, 4, 8, 16, 32, 64}});
  family("nystrom_svc_terms", nystrom_svc, {{50'000}, {16}, {2}, {64, 128, 256, 512, 1024}});
  family("nystrom_svc_rows", nystrom_svc, {{50'000, 200'000, 1'000'000, 5'000'000}, {16}, {2}, {128}});
}

}  // namespace gramian::bench
