// What the Gram engine asks of a device: passes over the design matrix, and factorisations.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/data.hpp"
#include "common/plans.hpp"

namespace gramian::backend {

struct SoftmaxSums {
  double loss = 0;
  // A column for each class but the first.
  Dense gradient;
  // Over the gradient's entries, in their order. Only the blocks on and below the diagonal are defined, and of those
  // on it, the lower triangles.
  Dense hessian;
};

enum class Reduction { none, sum_of_squares };

// Passes over a design. W is the diagonal of its weights.
class GramOperations {
 public:
  virtual ~GramOperations() = default;

  // √W[Φ Y], row after row.
  virtual void write(const Design& design, Output out, const Watch& watch) = 0;
  // [Φ Y]ᵀW[Φ Y]
  virtual void gram(const Design& design, Output out, const Watch& watch) = 0;
  // ΦᵀY, by columns. The design has no weights.
  virtual Dense project(const Design& design, const Watch& watch) = 0;
  // The square R of √W[Φ Y] = QR, by Householder's reflections.
  virtual Dense triangle(const Design& design, const Watch& watch) = 0;
  // For each target y in turn, with its run of `w`: [Φ r]ᵀWr, where r = y − Φw. Φ's arithmetic is in double-double too.
  virtual std::vector<DoubleDouble> residual_products(const Design& design, std::span<const DoubleDouble> w,
                                                      const Watch& watch) = 0;
  // The targets indicate each class but the first, and Φw holds their scores.
  virtual SoftmaxSums softmax(const Design& design, const Dense& w, const Watch& watch) = 0;
  // Φw row after row, or one number for each row. The design has no targets or weights.
  virtual void evaluate(const Design& design, const Dense& w, Reduction reduction, std::span<double> values,
                        const Watch& watch) = 0;
};

struct SingularVectors {
  // Descending.
  std::vector<double> values;
  // Square.
  Dense left;
};

class Algebra {
 public:
  virtual ~Algebra() = default;

  // The upper R with RᵀR = A, from A's lower triangle, or nothing if A is not positive definite.
  virtual std::optional<Dense> cholesky(Dense a, const Watch& watch) = 0;
  // A zero on the diagonal gives numbers that are not finite.
  virtual Dense invert(const Dense& upper, const Watch& watch) = 0;
  // Needs: no more columns than rows, and at least one.
  virtual SingularVectors svd(Dense a) = 0;
  // b ← (A + diagonal)⁻¹b, if that is positive definite. A is symmetric, and is used up.
  virtual bool solve(Storage& a, std::span<const double> diagonal, std::span<double> b, const Watch& watch) = 0;
};

}  // namespace gramian::backend
