#include "engines/gram/problem.hpp"

#include <algorithm>
#include <cmath>

#include "basis/specification.hpp"
#include "support/text.hpp"

namespace gramian::detail {

Penalty::Penalty(const ResolvedBasis& basis, double ridge) : ridge_(ridge) {
  if (ridge == 0) return;
  const TermMap map = TermMap::to_scaled(basis);
  rows_.assign(map.rows().begin() + 1, map.rows().end());
}

DoubleDouble Penalty::at(std::span<const DoubleDouble> w, std::span<DoubleDouble> gradient) const {
  DoubleDouble sum;
  for (const auto& row : rows_) {
    DoubleDouble coefficient;
    for (const auto& [term, value] : row) coefficient = coefficient + (value * w[term]);
    const DoubleDouble pull = coefficient * ridge_;
    sum = sum + (coefficient * pull);
    for (const auto& [term, value] : gradient.empty() ? std::span<const TermMap::Entry>{} : row)
      gradient[term] = gradient[term] - (value * pull);
  }
  return sum;
}

double Penalty::at(const Dense& w) const {
  double sum = 0;
  for (Index j = 0; j < w.columns && !is_zero(); ++j) sum += at(widen(w.column(j))).high;
  return sum;
}

void Penalty::add_to(Dense& gram) const {
  for (const auto& row : rows_) {
    for (const auto& [j, right] : row) {
      for (const auto& [i, left] : row) gram(i, j) += ridge_ * left.high * right.high;
    }
  }
}

Dense Penalty::root(Index terms) const {
  Dense root{std::ssize(rows_), terms};
  for (Index i = 0; i < root.rows; ++i) {
    for (const auto& [term, value] : rows_[i]) root(i, term) = std::sqrt(ridge_) * value.high;
  }
  return root;
}

namespace {

double bytes_to_factor(const Basis& basis, const Training& training, Index unknowns) {
  constexpr double squares_held = 6;
  const double order = count_terms(basis, training.schema) * static_cast<double>(unknowns);
  return squares_held * sizeof(double) * order * order;
}

}  // namespace

bool has_room(const Basis& basis, const Training& training, Index unknowns) {
  return training.split.all(bytes_to_factor(basis, training, unknowns) <= static_cast<double>(available_memory()));
}

void require_room(const Basis& basis, const Training& training, Index unknowns) {
  require_memory(bytes_to_factor(basis, training, unknowns),
                 fmt::format("{}: {}, and solving for them", training.kind, describe_size(basis, training.schema)));
}

LinearProblem make_problem(const Training& training, const ResolvedBasis& basis, double ridge, const backend::Matrix& y,
                           std::span<const backend::Input> targets, double passes) {
  const auto terms = static_cast<double>(basis.plan.terms());
  backend::Backend& device =
      training.joint_device_for(2 * passes * (static_cast<double>(training.rows) + terms) * terms * terms);
  const auto require_finite = [&] {
    training.split.together([&] {
      require_finite_terms(device, basis.plan, basis.names, training.x, training.weights.column, training.quiet());
    });
  };
  return {device,
          {basis.plan, training.x.values, y, targets, training.weights.column},
          basis,
          {basis, ridge},
          training.rows,
          training.total_weight(),
          training.control,
          require_finite,
          training.split};
}

}  // namespace gramian::detail
