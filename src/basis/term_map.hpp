// The same function, written in other terms.
#pragma once

#include <span>
#include <vector>

#include "basis/resolved_basis.hpp"

namespace gramian::detail {

std::vector<DoubleDouble> widen(std::span<const double> values);

// A sparse matrix from the coefficients of a basis's terms to those of the same terms with other maps on their inputs.
// Its row 0 is the constant's, whether or not the basis has that term, and the other terms follow.
// Its sums cancel heavily where a shift is large, hence double-double.
class TermMap {
 public:
  struct Entry {
    Index term;
    DoubleDouble value;
  };

  // Needs: a map for each input.
  TermMap(const ResolvedBasis& basis, std::span<const backend::Affine> maps);
  // To the units of the data.
  static TermMap to_raw(const ResolvedBasis& basis) {
    return {basis, std::vector<backend::Affine>(basis.scaled.size())};
  }
  // To the terms on which a ridge acts.
  static TermMap to_scaled(const ResolvedBasis& basis) { return {basis, basis.scaled}; }

  [[nodiscard]] std::span<const std::vector<Entry>> rows() const { return rows_; }
  [[nodiscard]] std::vector<DoubleDouble> apply(std::span<const DoubleDouble> weights) const;
  [[nodiscard]] backend::Dense apply(const backend::Dense& weights) const;

 private:
  std::vector<std::vector<Entry>> rows_;
};

// For each term, how far the rounding of the raw data could move its column of √WΦ, given those columns' lengths.
std::vector<double> column_noise(const ResolvedBasis& basis, std::span<const double> lengths, double total_weight);

}  // namespace gramian::detail
