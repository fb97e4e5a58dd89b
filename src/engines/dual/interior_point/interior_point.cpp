#include "engines/dual/interior_point/interior_point.hpp"

#include <utility>

#include "engines/dual/interior_point/predictor_corrector.hpp"
#include "engines/dual/interior_point/screening.hpp"
#include "engines/gram/small_matrices.hpp"

namespace gramian::detail {

void solve_by_interior_point(const SolverControl& control, const FeatureSpace& space, DualState& state) {
  const DualProblem& problem = state.problem;
  InteriorState& interior = state.interior;
  const Index earlier_steps = state.outcome.iterations;
  control.clock.lap("set-up");
  if (!solve_by_screening(control, space, state)) {
    const Index wasted_steps = std::exchange(state.outcome.iterations, earlier_steps) - earlier_steps;
    const LinearRows phi(control, space, distinct_rows(problem), centring_for(problem));
    solve_by_predictor_corrector(control, phi, state, {problem});
    state.outcome.iterations += wasted_steps;
    interior.plane_offset = -dot(interior.plane, phi.centre());
  }
  control.clock.lap("interior point");
  if (problem.held_out.empty()) return;
  const LinearRows held_out(control, space, problem.held_out, LinearRows::Centring::none, LinearRows::Passes::few);
  state.held_out_k_beta = space.rows.split.join(held_out.evaluate(interior.plane));
  for (double& sum : state.held_out_k_beta) sum += interior.plane_offset;
}

}  // namespace gramian::detail
