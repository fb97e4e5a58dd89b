#include <cmath>
#include <gramian/least_squares.hpp>
#include <limits>

#include "basis/monomials.hpp"
#include "linear/linear_model.hpp"
#include "linear/normal_equations.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

void require_room(const LeastSquares& options, const Features& x, double terms) {
  const std::string request =
      fmt::format("least-squares: {} on {} has {:.6g} terms", options.basis, counted(x.columns(), "feature"), terms);
  if (terms > static_cast<double>(x.rows())) {
    fail("{}, counting the intercept, and there {} only {}", request, x.rows() == 1 ? "is" : "are",
         counted(x.rows(), "row"));
  }
  detail::require_memory(2 * sizeof(double) * terms * terms, request + ", whose Gram matrix");
}

}  // namespace

void LeastSquares::check() const { detail::basis_degree(basis); }

std::string LeastSquaresSummary::brief() const {
  return fmt::format("{} on {}: {}, R² {:.6g}, risk {:.6g}, {:.3g} s", kind, device, counted(rank, "term"), r_squared,
                     risk, seconds);
}

Fit<LeastSquaresSummary> fit(Context& context, const LeastSquares& options, const Features& x, const Targets& y,
                             const Control& control) {
  const detail::Stopwatch clock;
  detail::Runtime& runtime = detail::Runtime::of(context);
  const int degree = detail::basis_degree(options.basis);
  detail::require_training_shape(x, y, "least-squares");
  if (const detail::TargetStore& store = detail::DataAccess::store(y); store.text) {
    fail("least-squares: the target{} holds text, such as {}; choose another with --target, or fit svc",
         store.name.empty() ? "" : " " + quote(store.name), quote(spelling(store, store.view[0])));
  }
  const double terms = detail::count_monomials(x.columns(), degree);
  require_room(options, x, terms);

  const backend::Watch watch{control.stop};
  const auto columns = detail::column_statistics(x.values(), "x", runtime.threads(), watch);
  const auto targets = detail::column_statistics(y.values().as_column(), "y", runtime.threads(), watch);
  std::vector<backend::Affine> inputs(x.columns());
  for (Index c = 0; c < x.columns(); ++c) inputs[c] = detail::standardising_map(columns, c);
  backend::BasisPlan plan = detail::monomial_plan(std::move(inputs), degree);
  const backend::Affine target = detail::standardising_map(targets, 0);

  detail::Schema schema = detail::Schema::of(x, y);
  backend::Backend& device = runtime.backend_for(2 * static_cast<double>(x.rows()) * terms * terms);
  auto outcome = detail::solve_normal_equations(device, {plan, x.values(), y.values(), target}, control);
  if (const auto* dependent = std::get_if<detail::DependentTerm>(&outcome)) {
    fail("least-squares: the term {} is constant, or a combination of the others to about seven digits; {}",
         quote(detail::term_names(plan, schema.features)[std::max<Index>(dependent->term, 1) - 1]),
         degree > 1 ? "lower the degree, or leave a column out" : "leave that column out");
  }
  auto& solution = std::get<detail::LinearSolution>(outcome);
  for (double& weight : solution.weights) weight /= target.scale;
  solution.weights[0] += target.shift;

  LeastSquaresSummary summary;
  summary.kind = "least-squares";
  summary.device = device.name();
  summary.solver = "cholesky";
  summary.rows = x.rows();
  summary.features = x.columns();
  summary.converged = true;
  summary.warnings.assign(x.warnings().begin(), x.warnings().end());
  summary.rss = solution.residual_squares / target.scale / target.scale;
  summary.risk = summary.rss / (2 * static_cast<double>(x.rows()));
  summary.r_squared = solution.total_squares > 0 ? 1 - (solution.residual_squares / solution.total_squares)
                                                 : std::numeric_limits<double>::quiet_NaN();
  summary.rank = plan.terms();
  summary.condition = solution.condition;
  Model model = detail::ModelBody::wrap(
      detail::make_least_squares_model(std::move(schema), std::move(plan), std::move(solution.weights)));
  summary.seconds = clock.seconds();
  return {std::move(model), std::move(summary)};
}

}  // namespace gramian
