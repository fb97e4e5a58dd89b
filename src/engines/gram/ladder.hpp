// The accuracy ladder: Cholesky, QR, SVD. It climbs only as far as the data demand.
#pragma once

#include <string>
#include <vector>

#include "engines/gram/problem.hpp"

namespace gramian::detail {

// Every rung ends in the same form, so that nothing after it asks which it was.
struct Factorisation {
  // Z, with ZᵀHZ ≈ I and a column for each unit of rank. So ZZᵀ is H's inverse or, where terms are dependent, the
  // inverse that gives the least norm.
  Dense root;
  // [Φ Y]ᵀWY
  Dense products;
  std::string_view solver;
  double condition = 0;
  // An estimate of ‖ZᵀHZ − I‖: the share of its error that a step of refinement leaves.
  double contraction = 0;
  // The terms that are combinations of others, ascending. The data do not determine their coefficients.
  std::vector<Index> dependent_terms;

  [[nodiscard]] Index rank() const { return root.columns; }
};

Factorisation factorise(const LinearProblem& problem, Solver first_rung, std::vector<std::string>& warnings);

// The R of √W[Φ Y] = QR, which is finite.
Dense finite_triangle(const LinearProblem& problem);

}  // namespace gramian::detail
