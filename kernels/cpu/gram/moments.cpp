#include "cpu/gram/moments.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "cpu/blas.hpp"

namespace gramian::backend::cpu {
namespace {

using Factors = std::vector<Index>;

Factors factors_of(const BasisPlan& plan, Index term) {
  return {plan.factors_of(term).begin(), plan.factors_of(term).end()};
}
Index first_of(const Factors& factors) { return factors.empty() ? std::numeric_limits<Index>::max() : factors.front(); }

}  // namespace

std::optional<Moments> Moments::of(const Design& design) {
  const BasisPlan& plan = design.plan;
  if (!plan.layers.empty() || plan.terms() < 100 || design.x.rows() < 30'000) return std::nullopt;
  Moments moments;
  std::vector<Factors> terms;
  for (Index t = 0; t < plan.terms(); ++t) {
    if (!std::ranges::is_sorted(terms.emplace_back(factors_of(plan, t)))) return std::nullopt;
    moments.degree_ = std::max(moments.degree_, std::ssize(terms.back()));
  }
  const std::set variables(plan.factors.begin(), plan.factors.end());
  double every = 1;
  for (Index k = 1; k <= moments.degree_; ++k)
    every = every * static_cast<double>(std::ssize(variables) + k) / static_cast<double>(k);
  if (moments.degree_ < 2 || every != static_cast<double>(plan.terms()) ||
      std::set(terms.begin(), terms.end()).size() != terms.size()) {
    return std::nullopt;
  }

  BasisPlan& own = moments.plan_ = plan;
  own.starts = {0};
  own.factors.clear();
  const auto append = [&](const Factors& factors) {
    own.factors.insert(own.factors.end(), factors.begin(), factors.end());
    own.starts.push_back(std::ssize(own.factors));
    return own.terms() - 1;
  };
  std::ranges::stable_sort(terms, std::greater{}, first_of);
  for (const Factors& term : terms) moments.tails_[term] = append(term);
  moments.terms_ = own.terms();
  for (const Index variable : variables) {
    const Index first = own.terms();
    for (const Factors& term : terms) {
      if (std::ssize(term) == moments.degree_ && term.back() == variable)
        moments.heads_[term] = append(term) - moments.terms_;
    }
    const Index tails = std::ranges::count_if(terms, [&](const Factors& term) { return first_of(term) >= variable; });
    moments.blocks_.push_back({first - moments.terms_, own.terms() - first, tails});
  }
  return moments;
}

void Moments::add(const DesignChunk& chunk, Dense& sums) const {
  const int stride = blas_size(chunk.stride());
  const auto multiply = [&](const double* left, Index rows, const double* right, Index columns, double* out) {
    blas()->dgemm(CblasColMajor, CblasTrans, CblasNoTrans, blas_size(rows), blas_size(columns), chunk.rows(), 1, left,
                  stride, right, stride, 1, out, blas_size(sums.rows));
  };
  const auto project = [&](const double* left, Index rows, const double* right, double* out) {
    blas()->dgemv(CblasColMajor, CblasTrans, chunk.rows(), blas_size(rows), 1, left, stride, right, 1, 1, out, 1);
  };
  for (const auto [first_head, heads, tails] : blocks_) {
    multiply(chunk.terms(), tails, chunk.terms() + ((terms_ + first_head) * stride), heads, &sums(0, first_head));
  }
  const Index constant = std::ssize(heads_);
  const Index targets = sums.rows - terms_;
  project(chunk.terms(), terms_, chunk.terms(), &sums(0, constant));
  for (Index k = 0; k < targets; ++k) {
    project(chunk.terms(), terms_, chunk.targets() + (k * stride), &sums(0, constant + 1 + k));
    project(chunk.targets(), targets, chunk.targets() + (k * stride), &sums(terms_, constant + 1 + k));
  }
}

void Moments::write_gram(const Design& design, const Dense& sums, double* out) const {
  const Index order = design.width();
  const Index constant = std::ssize(heads_);
  Factors head;
  Factors tail;
  const auto entry = [&](Index i, Index j) {
    if (i >= terms_) return sums(j >= terms_ ? j : tails_.at(factors_of(design.plan, j)), constant + 1 + i - terms_);
    head.clear();
    std::ranges::merge(design.plan.factors_of(i), design.plan.factors_of(j), std::back_inserter(head));
    if (std::ssize(head) < degree_) return sums(tails_.at(head), constant);
    tail.assign(head.begin() + degree_, head.end());
    head.resize(degree_);
    return sums(tails_.at(tail), heads_.at(head));
  };
  for (Index j = 0; j < order; ++j) {
    for (Index i = j; i < order; ++i) out[(j * order) + i] = out[(i * order) + j] = entry(i, j);
  }
}

}  // namespace gramian::backend::cpu
