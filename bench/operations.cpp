// Each hot operation of a back end.
#include "basis/kernel.hpp"
#include "basis/resolved_basis.hpp"
#include "bench.hpp"
#include "common/rows.hpp"
#include "engines/gram/small_matrices.hpp"
#include "runtime/runtime.hpp"

namespace gramian::bench {
namespace {

using backend::Precision;

backend::Backend& device_of(Context& context) { return detail::Runtime::of(context).backend_for(0); }

// Arguments: rows, columns, degree.
struct Polynomial {
  test::Sample sample;
  backend::BasisPlan plan;
  backend::Input target;

  Polynomial(const State& state, Context& context) : sample(test::noise(state.range(0), state.range(1))) {
    const Features x = sample.x();
    const Targets y = sample.y;
    const Control control;
    detail::Training training(context, "least-squares", x, y, control);
    plan = resolve_basis("poly:" + std::to_string(state.range(2)), {}, training).plan;
  }
  [[nodiscard]] backend::Design design() const {
    return {plan, sample.x(), VectorView(sample.y).as_column(), {&target, 1}};
  }
  [[nodiscard]] Index entries() const { return sample.rows * plan.terms(); }
};

// From the device's memory to the device's memory. The bytes are those read and written, as for a copy.
void design_matrix(State& state, Context& context) {
  const Polynomial problem(state, context);
  const test::Sample& sample = problem.sample;
  backend::Backend& device = device_of(context);
  const auto inputs = device.data().allocate(sample.rows * sample.columns);
  const auto terms = device.data().allocate(problem.entries());
  device.passes().write({detail::identity_plan(sample.columns), sample.x()}, inputs->output(), {});
  const backend::Matrix x(MatrixView::by_rows(inputs->output().data, sample.rows, sample.columns),
                          inputs->output().on_device);
  repeat(state, [&] { device.passes().write({problem.plan, x}, terms->output(), {}); });
  report_bytes(state, (problem.entries() + (sample.rows * sample.columns)) * bytes_of<double>);
}

void gram_matrix(State& state, Context& context) {
  const Polynomial problem(state, context);
  backend::Dense gram{problem.design().width(), problem.design().width()};
  repeat(state, [&] { device_of(context).passes().gram(problem.design(), {gram.values.data()}, {}); });
  report_flops(state, problem.entries() * gram.rows);
}

void qr_triangle(State& state, Context& context) {
  const Polynomial problem(state, context);
  repeat(state, [&] { device_of(context).passes().triangle(problem.design(), {}); });
  report_flops(state, 2 * problem.entries() * problem.design().width());
}

// The bytes are those of Φ, counted once.
void design_times_weights(State& state, Context& context) {
  const Polynomial problem(state, context);
  const backend::Dense w{problem.plan.terms(), 1, std::vector(problem.plan.terms(), 1.0)};
  std::vector<double> values(problem.sample.rows);
  repeat(state, [&] {
    device_of(context).passes().evaluate({problem.plan, problem.sample.x()}, w, backend::Reduction::none, values, {});
  });
  report_bytes(state, problem.entries() * bytes_of<double>);
}

void residual_products(State& state, Context& context) {
  const Polynomial problem(state, context);
  const std::vector w(problem.plan.terms(), DoubleDouble{1});
  repeat(state, [&] { device_of(context).passes().residual_products(problem.design(), w, {}); });
  report_bytes(state, problem.entries() * bytes_of<double>);
}

void cholesky(State& state, Context& context) {
  const Index order = state.range(0);
  backend::Dense matrix{order, order, std::vector(order * order, 1.0)};
  for (Index i = 0; i < order; ++i) matrix(i, i) = 2;
  repeat(state, [&] { device_of(context).algebra().cholesky(matrix, {}); });
  report_flops(state, order * order * order / 3);
}

// Arguments: points, columns. The kernel is RBF, and only the dot products' operations are counted.
struct Cloud {
  test::Sample sample;
  backend::KernelPlan plan;
  std::vector<Index> all;
  std::unique_ptr<backend::Points> points;

  Cloud(const State& state, Context& context, Precision precision = Precision::float32)
      : sample(test::noise(state.range(0), state.range(1))),
        plan(detail::ResolvedKernel::of(
                 Rbf{}, column_statistics(detail::Runtime::of(context), sample.x(), {}, detail::Variance::find, {}))
                 .plan()),
        all(first_numbers(sample.rows)),
        points(device_of(context).points(plan, sample.x(), all, precision, {})) {}
};

template <Precision precision, Index sources = 512>
void kernel_sums(State& state, Context& context) {
  const Cloud cloud(state, context, precision);
  std::vector<double> sums(cloud.sample.rows);
  const backend::KernelSum job{cloud.all, std::span(cloud.all).first(sources), std::span(cloud.sample.y).first(sources),
                               sums};
  repeat(state, [&] { cloud.points->add_sums({&job, 1}, {}); });
  report_flops(state, 2 * sources * cloud.sample.rows * cloud.sample.columns);
}

void expansion(State& state, Context& context) {
  const Cloud cloud(state, context);
  const backend::Expansion weights{{0, cloud.sample.rows}, cloud.all, cloud.sample.y};
  std::vector<double> outputs(cloud.sample.rows);
  repeat(state, [&] { cloud.points->expand(cloud.sample.x(), weights, outputs, {}); });
  report_flops(state, 2 * cloud.sample.rows * cloud.sample.rows * cloud.sample.columns);
}

// Selection, the square of K and SMO, with the gradient left as it was: so each round finds as much to do.
void select_and_solve(State& state, Context& context) {
  const Cloud cloud(state, context);
  const std::vector<double> lower(cloud.sample.rows, -1e30);
  const std::vector<double> upper(cloud.sample.rows, 1e30);
  std::vector<double> beta(cloud.sample.rows);
  std::vector<double> gradient = cloud.sample.y;
  const backend::Variables problem{cloud.all, lower, upper, beta, gradient, 1e-9};
  const auto batch = cloud.points->start({&problem, 1}, cloud.points->working_set_size(cloud.sample.rows), {});
  Index steps = 0;
  repeat(state, [&] {
    batch->select(std::span(cloud.all).first(1));
    steps = batch->solve_blocks()[0].iterations;
  });
  report_rate(state, "steps", static_cast<double>(steps));
  report_bytes(state, 4 * bytes_of<double> * cloud.sample.rows);  // the variables, counted once
}

}  // namespace

void add_operations(const Device& device) {
  const Index rows = device.scale * 100'000;
  const Index points = device.scale * 20'000;
  device.add("design_matrix", design_matrix)->Args({rows, 10, 3});
  device.add("gram_matrix", gram_matrix)->Args({rows, 10, 3})->Args({rows, 30, 1});
  device.add("qr_triangle", qr_triangle)->Args({rows, 10, 3});
  device.add("design_times_weights", design_times_weights)->Args({rows, 10, 3});
  device.add("residual_products", residual_products)->Args({rows, 10, 3});
  device.add("cholesky", cholesky)->Arg(2000);
  device.add("kernel_sums_float32", kernel_sums<Precision::float32>)->Args({points, 16})->Args({points, 784});
  device.add("kernel_sums_float64", kernel_sums<Precision::float64>)->Args({points, 16})->Args({points, 784});
  // So many sources that the transfers hardly count. Its ceiling is the bare product of the same shape.
  device.add("rbf_tile", kernel_sums<Precision::float32, 4096>)->Args({device.scale * 6'000, 784});
  device.add("expansion", expansion)->Args({points / 5, 16})->Args({points / 5, 784});
  device.add("select_and_solve", select_and_solve)->Args({points, 16});
}

}  // namespace gramian::bench
