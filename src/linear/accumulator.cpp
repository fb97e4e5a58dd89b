// The triangle R of √W[Φ Y] has the products of all the rows so far, and so stands for them: it is stacked on new
// rows, and solved as data.
#include <algorithm>
#include <gramian/least_squares.hpp>

#include "basis/specification.hpp"
#include "engines/gram/ladder.hpp"
#include "linear/regression.hpp"
#include "options/kind.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

using backend::Dense;
using detail::ResolvedBasis;

struct Learnt {
  detail::Schema schema;
  ResolvedBasis basis;
  std::vector<backend::Input> targets;
  std::vector<std::string> warnings;
  // Of the first chunk, where the terms hold only within its range.
  std::optional<detail::ColumnStatistics> columns = {};
};

// Whether a chunk reaches past the first one's range by more than a tenth of it. Later rows from the same distribution
// seldom do.
bool is_beyond(const detail::ColumnStatistics& chunk, const detail::ColumnStatistics& first) {
  for (Index c = 0; c < std::ssize(first.mean); ++c) {
    const double excess = std::max(first.least[c] - chunk.least[c], chunk.greatest[c] - first.greatest[c]);
    if (excess > (first.greatest[c] - first.least[c]) / 10) return true;
  }
  return false;
}

// The same terms, however each has centred the inputs of its monomials.
bool same_terms(const ResolvedBasis& a, const ResolvedBasis& b) {
  const auto same_layer = [](const backend::Layer& left, const backend::Layer& right) {
    return left.kernel == right.kernel && left.centres == right.centres && left.offsets == right.offsets &&
           left.activation == right.activation;
  };
  return a.names == b.names && a.scaled == b.scaled && a.plan.steps == b.plan.steps && a.plan.knots == b.plan.knots &&
         a.plan.factors == b.plan.factors && std::ranges::equal(a.plan.layers, b.plan.layers, same_layer);
}

// Each of our terms is a combination of theirs, and so each of our columns is that combination of their columns.
Dense in_our_terms(const Dense& triangle, const ResolvedBasis& ours, const ResolvedBasis& theirs) {
  std::vector<backend::Affine> maps(theirs.plan.inputs.size());
  std::ranges::transform(theirs.plan.inputs, maps.begin(), &backend::Input::map);
  const detail::TermMap map(ours, maps);
  Dense result = triangle;
  std::fill_n(result.values.begin(), ours.plan.terms() * result.rows, 0);
  for (Index from = 0; const auto& row : map.rows().subspan(ours.constant ? 0 : 1)) {
    for (const auto& [term, value] : row) {
      for (Index i = 0; i <= from; ++i) result(i, term) += value.high * triangle(i, from);
    }
    ++from;
  }
  return result;
}

}  // namespace

struct Accumulator::State {
  std::shared_ptr<const Learnt> learnt;
  Dense triangle;
  Index rows = 0;
  double total_weight = 0;
  bool strayed = false;

  [[nodiscard]] std::shared_ptr<const State> with(backend::Backend& device, const Dense& more, Index more_rows,
                                                  double more_weight, bool more_strayed,
                                                  const backend::Watch& watch) const {
    Dense both =
        rows == 0 ? more : detail::triangle_of(device, detail::stack(triangle.view(), more.view()).view(), watch);
    return std::make_shared<const State>(
        State{learnt, std::move(both), rows + more_rows, total_weight + more_weight, strayed || more_strayed});
  }
  [[nodiscard]] backend::Backend& device(Context& context) const {
    return detail::Runtime::of(context).backend_for(4 * std::pow(learnt->basis.plan.terms(), 3));
  }
};

Accumulator::Accumulator(LeastSquares options) : options_(std::move(options)) {
  options_.check();
  if (options_.errors == Errors::robust)
    fail<OptionError>("robust `errors` need the rows, and an accumulator keeps none");
}

Index Accumulator::rows() const noexcept { return state_ ? state_->rows : 0; }

void Accumulator::clear() {
  if (state_) state_ = std::make_shared<const State>(State{state_->learnt, {}});
}

void Accumulator::add(Context& context, const Features& x, const Targets& y, const Control& control) {
  if (x.rows() == 0 && y.size() == 0) return;
  detail::Training training(context, name_of(detail::Kind::least_squares), x, y, control,
                            detail::Training::Needs::chunk);
  if (training.rows == 0) return;
  const Index targets = std::ssize(training.target_statistics().mean);
  std::shared_ptr<const State> before = state_;
  if (!before) {
    require_room(options_.basis, training);
    Learnt learnt{
        training.schema,
        resolve_basis(options_.basis, detail::BasisUse::for_fit(options_.scale, options_.intercept, options_.ridge),
                      training),
        detail::identity_plan(targets).inputs, training.warnings};
    if (std::ranges::any_of(detail::parse_parts(options_.basis.parts),
                            [](detail::Part part) { return part.entry().is_local; }))
      learnt.columns = training.feature_statistics(detail::Variance::skip);
    before = std::make_shared<const State>(State{std::make_shared<const Learnt>(std::move(learnt)), {}});
  }
  const Learnt& learnt = *before->learnt;
  learnt.schema.require_match(training.x);
  if (targets != std::ssize(learnt.targets))
    fail("the first chunk had {}, and this has {}", counted(std::ssize(learnt.targets), "target"), targets);
  const detail::LinearProblem problem = make_problem(training, learnt.basis, 0, training.y.values, learnt.targets);
  auto after =
      before->with(problem.device, finite_triangle(problem), training.rows, training.total_weight(),
                   learnt.columns && is_beyond(training.feature_statistics(detail::Variance::skip), *learnt.columns),
                   training.quiet());
  require_intact(training.x, training.y);
  state_ = std::move(after);
}

void Accumulator::merge(Context& context, const Accumulator& other) {
  if (other.rows() == 0) return;
  const State& theirs = *other.state_;
  const bool alike =
      options_.basis.parts == other.options_.basis.parts && options_.basis.features == other.options_.basis.features &&
      options_.basis.callable.names == other.options_.basis.callable.names && options_.scale == other.options_.scale &&
      options_.intercept == other.options_.intercept && options_.ridge == other.options_.ridge;
  if (!alike) fail<OptionError>("accumulators with different options cannot merge");
  if (!state_) {
    state_ = other.state_;
    return;
  }
  const Learnt& ours = *state_->learnt;
  if (!same_terms(ours.basis, theirs.learnt->basis) || ours.schema.categories != theirs.learnt->schema.categories ||
      ours.targets != theirs.learnt->targets) {
    fail(
        "the accumulators learnt different terms from their first chunks; copy one after its first chunk, and clear() "
        "the copy");
  }
  state_ = state_->with(state_->device(context), in_our_terms(theirs.triangle, ours.basis, theirs.learnt->basis),
                        theirs.rows, theirs.total_weight, theirs.strayed, {});
}

Fit<LeastSquaresSummary> Accumulator::solve(Context& context, const Control& control) const {
  const detail::Stopwatch clock;
  if (rows() == 0) fail("least-squares: there are no rows to fit");
  const auto& [schema, basis, targets, learnt_warnings, range] = *state_->learnt;
  const Dense& r = state_->triangle;
  const Index terms = basis.plan.terms();

  // Below the constant's row, a target's column holds only its variation about the mean.
  std::vector<backend::Input> inputs;
  std::vector<detail::TargetScale> scales;
  for (Index k = 0; k < std::ssize(targets); ++k) {
    const std::span column = r.column(terms + k);
    const double size = detail::length(column);
    const backend::Affine map{0, std::isnormal(size) ? std::ldexp(1.0, -std::ilogb(size)) : 1};
    const double variation = detail::length(column.subspan(basis.constant ? 1 : 0));
    inputs.push_back({k, map});
    scales.push_back({map, variation > 1e-14 * size ? std::pow(variation * map.scale, 2) : 0});
  }
  const backend::BasisPlan plan = detail::identity_plan(terms);
  const detail::LinearProblem problem{
      state_->device(context),
      {plan, r.block(0, 0, r.rows, terms), r.block(0, terms, r.rows, r.columns - terms), inputs},
      basis,
      {basis, options_.ridge},
      rows(),
      state_->total_weight,
      control};
  std::vector warnings = learnt_warnings;
  if (state_->strayed)
    warnings.emplace_back(
        "some rows lie well outside the first chunk, from which the basis took its range; start with a chunk that "
        "spans the data");
  Fit result = regress(problem, options_, schema, scales, warnings);
  LeastSquaresSummary& summary = result.summary;
  static_cast<Summary&>(summary) = {std::string(name_of(detail::Kind::least_squares)),
                                    problem.device.name(),
                                    summary.solver == "svd" ? "svd" : "qr",
                                    rows(),
                                    std::ssize(schema.features),
                                    summary.converged,
                                    std::move(warnings),
                                    clock.seconds(),
                                    {},
                                    summary.stop_reason};
  return result;
}

}  // namespace gramian
