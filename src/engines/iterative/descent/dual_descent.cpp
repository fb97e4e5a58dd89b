#include "engines/iterative/descent/dual_descent.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "common/first_touch.hpp"
#include "engines/iterative/descent/entry.hpp"

namespace gramian::detail {
namespace {

using backend::LossKind;

// The intercept's stiffness, as a share of a row's. A larger one makes the intercept noisy, and few rows need more.
constexpr double intercept_share = 0.02;
// The rows are visited at random, so the one that is this many steps ahead is fetched early, and its entries at half
// that distance.
constexpr Index rows_ahead = 16;
// The gap is estimated from every so-many-th row, since the logistic loss's share of it takes several logarithms.
constexpr Index gap_sampling = 8;
// Even with nearly every row shrunk, a sweep costs this share of a whole one.
constexpr double least_sweep_cost = 0.02;
// Each step goes this much further than the best for its row alone, which took the fewest sweeps on text.
constexpr double relaxation = 1.25;
// A dual is shrunk if it would stay at its bound under this share of the last sweep's worst violation.
constexpr double shrink_share = 0.5;
// The means of the duals go back about one sweep in this many. A dual at a bound counts as resting there if its mean is
// within the second share of the bound.
constexpr double means_memory = 6;
constexpr double rest_share = 1e-4;

class DualDescent {
 public:
  // It keeps its own copy of Φ, whose first column is the constant if there is an intercept.
  DualDescent(const RowState& rows, const SparseMatrix& phi);

  // What a sweep saw of the rows, each just before its step.
  struct Sweep {
    // Estimates of the duality gap as a share of the objective, and of the KKT violation.
    double share;
    double violation;
    // The share of the rows that it visited. The others were shrunk, and are assumed to be optimal.
    double visited;
  };
  Sweep sweep();
  void unshrink();

  // The duals, changed a little so that they add up to 0 if there is an intercept.
  [[nodiscard]] std::vector<double> balanced_duals() const;
  [[nodiscard]] double intercept() const { return means_.empty() ? intercept_ : mean_intercept_; }

 private:
  // What a step reads, in one cache line.
  struct alignas(64) Row {
    backend::Example example;
    double dual = 0;
    // For the logistic loss, the log-odds of dual / cost.
    double odds = 0;
    // What a unit of the dual adds to the row's own score: in all, and through the terms that no other row has.
    double stiffness = 0;
    double own_stiffness = 0;
    Index first = 0;
    Index end = 0;
  };

  void pack(const SparseMatrix& phi);
  void update_means();
  [[nodiscard]] double next_dual(Row& row, double score) const;

  backend::RowLoss loss_;
  double ridge_;
  bool has_intercept_;
  std::vector<Row> rows_;
  std::vector<PackedEntry> entries_;
  std::vector<double> w_;
  // The intercept is the multiplier of Σβ = 0 in an augmented Lagrangian, whose weight is its stiffness.
  double intercept_ = 0;
  double intercept_stiffness_ = 0;
  double dual_sum_ = 0;
  // The means of the duals over the recent sweeps, if those are to be checked.
  std::vector<double> means_;
  double mean_intercept_ = 0;
  Index sweeps_ = 0;
  std::vector<std::int32_t> active_;
  double shrinking_margin_ = HUGE_VAL;
  std::mt19937_64 generator_;
};

DualDescent::DualDescent(const RowState& rows, const SparseMatrix& phi)
    : loss_(rows.problem.loss),
      ridge_(rows.problem.penalty.ridge),
      has_intercept_(rows.intercepts > 0),
      rows_(touched_vector<Row>(rows.loops.threads(), phi.rows())),
      entries_(touched_vector<PackedEntry>(rows.loops.threads(), phi.indices.size())),
      generator_(rows.terms.training.runtime.seed()) {
  pack(phi);
  const auto count = static_cast<double>(rows_.size());
  double mean_stiffness = 0;
  for (Index i = 0; Row & row : rows_) {
    row.example = {rows.problem.y[i] - rows.target_mean(), rows.problem.costs[i]};
    mean_stiffness += (row.stiffness + loss_.bend(row.example)) / count;
    ++i;
  }
  if (has_intercept_) intercept_stiffness_ = mean_stiffness * std::clamp(10 / count, intercept_share, 1.0);
  for (Row& row : rows_) row.stiffness += intercept_stiffness_;
  if (loss_.kind == LossKind::hinge && !rows.rule.tol) means_.resize(rows_.size());
  unshrink();
}

// Most words occur in one row alone. They add a multiple of that row's dual to its own score, and so need no entries.
// The other terms are numbered as they first appear.
void DualDescent::pack(const SparseMatrix& phi) {
  constexpr std::int32_t unseen = -3;
  constexpr std::int32_t alone = -2;
  constexpr std::int32_t shared = -1;
  std::vector numbers(phi.columns, unseen);
  for (const std::int32_t term : phi.indices) numbers[term] += numbers[term] < shared ? 1 : 0;
  std::int32_t terms = 0;
  Index next = 0;
  for (Index i = 0; Row & row : rows_) {
    row.first = next;
    for (Index e = phi.starts[i] + (has_intercept_ ? 1 : 0); e < phi.starts[i + 1]; ++e) {
      std::int32_t& number = numbers[phi.indices[e]];
      const double square = phi.values[e] * phi.values[e];
      row.stiffness += square;
      row.own_stiffness += number == alone ? square : 0;
      if (number == shared) number = terms++;
      entries_[next] = {number, static_cast<float>(phi.values[e])};
      next += number == alone ? 0 : 1;
    }
    row.end = next;
    row.stiffness /= ridge_;
    row.own_stiffness /= ridge_;
    ++i;
  }
  w_.resize(terms);
}

void DualDescent::unshrink() {
  active_.resize(rows_.size());
  std::iota(active_.begin(), active_.end(), 0);
}

// For the logistic loss the best dual has no formula, so Newton's method finds its log-odds, from those of the last
// visit.
double DualDescent::next_dual(Row& row, double score) const {
  if (loss_.kind != LossKind::logistic) {
    // An empty row under the plain hinge would otherwise divide by 0.
    return loss_.best_dual(row.example, score, row.dual, std::max(row.stiffness / relaxation, 1e-300)).dual;
  }
  const auto [y, cost] = row.example;
  const double before = y * row.dual;
  double size = before > 0 ? before : cost / (1 + std::exp(-row.odds));
  for (int steps = 0; steps < 20; ++steps) {
    const double miss = row.odds + (y * score) + (row.stiffness / relaxation * (size - before));
    const double step = std::clamp(miss / (1 + (row.stiffness / relaxation * size * (1 - (size / cost)))), -2.0, 2.0);
    row.odds -= step;
    size = cost / (1 + std::exp(-row.odds));
    if (std::abs(step) < 0.5) break;
  }
  return y * size;
}

DualDescent::Sweep DualDescent::sweep() {
  const Index count = std::ssize(active_);
  for (Index k = 1; k < count; ++k) std::swap(active_[k], active_[((generator_() >> 32U) * (k + 1)) >> 32U]);
  const bool can_shrink = loss_.kind != LossKind::logistic && !loss_.is_quadratic();
  const double inverse_ridge = 1 / ridge_;
  double gap = 0;
  double worst = 0;
  Index kept = 0;
  for (Index k = 0; k < count; ++k) {
    __builtin_prefetch(&rows_[active_[std::min(k + rows_ahead, count - 1)]]);
    const Row& ahead = rows_[active_[std::min(k + (rows_ahead / 2), count - 1)]];
    for (Index e = ahead.first; e < std::min(ahead.end + 7, ahead.first + 64); e += 8)
      __builtin_prefetch(entries_.data() + e);
    Row& row = rows_[active_[k]];
    const std::span entries(entries_.data() + row.first, row.end - row.first);
    double score = 0;
    for (const PackedEntry entry : entries) score += w_[entry.place] * entry.value;
    score += intercept_ + (row.own_stiffness * row.dual);
    if (k % gap_sampling == 0) gap += gap_sampling * loss_.gap(row.example, score, row.dual);
    if (can_shrink) {
      // A dual is shrunk if it is at a bound, and would stay there if the score moved either way by the margin.
      if (loss_.violation(row.example, score - shrinking_margin_, row.dual) == 0 &&
          loss_.violation(row.example, score + shrinking_margin_, row.dual) == 0)
        continue;
      worst = std::max(worst, loss_.violation(row.example, score, row.dual));
    }
    active_[kept++] = active_[k];
    const double change = next_dual(row, score) - row.dual;
    if (change == 0) continue;
    row.dual = std::clamp(row.dual + change, loss_.lower(row.example), loss_.upper(row.example));
    dual_sum_ += change;
    intercept_ += intercept_stiffness_ * change;
    const double factor = change * inverse_ridge;
    for (const PackedEntry entry : entries) w_[entry.place] += factor * entry.value;
  }
  active_.resize(kept);
  shrinking_margin_ = shrink_share * worst;
  intercept_ += intercept_stiffness_ * dual_sum_;
  update_means();

  // The dual objective stands in for the primal, which is no smaller.
  double objective = -ridge_ / 2 * std::inner_product(w_.begin(), w_.end(), w_.begin(), 0.0);
  const Index stride = count > 4096 && loss_.kind == LossKind::logistic ? gap_sampling : 1;
  for (Index i = 0; i < std::ssize(rows_); i += stride) {
    const Row& row = rows_[i];
    objective += static_cast<double>(stride) * (loss_.at(row.example, 0) - loss_.gap(row.example, 0, row.dual) -
                                                (row.own_stiffness * row.dual * row.dual / 2));
  }
  return {objective > 0 ? gap / objective : HUGE_VAL, 2 * worst,
          static_cast<double>(count) / static_cast<double>(rows_.size())};
}

// Under the plain hinge, w jitters about the optimum long after the dual objective has settled, and the primal
// objective feels that in full. The mean of the recent sweeps jitters far less.
void DualDescent::update_means() {
  const double share = std::min(means_memory / static_cast<double>(++sweeps_), 1.0);
  for (Index i = 0; i < std::ssize(means_); ++i) means_[i] += share * (rows_[i].dual - means_[i]);
  mean_intercept_ += share * (intercept_ - mean_intercept_);
}

// Each dual gives way in proportion to its distance from the nearer of 0 and its bound, so those at either stay there.
// If they have too little room, the side that is too heavy is scaled down.
std::vector<double> DualDescent::balanced_duals() const {
  std::vector<double> duals(rows_.size());
  std::vector<double> rooms(rows_.size());
  for (Index i = 0; const Row& row : rows_) {
    // The mean of a dual that has come to rest at a bound would only approach it.
    const double bound = loss_.bound(row.example);
    const bool rests = means_.empty() || (std::abs(means_[i] - row.dual) < rest_share * bound &&
                                          (row.dual == 0 || std::abs(row.dual) == bound));
    duals[i] = rests ? row.dual : means_[i];
    rooms[i] = std::min(std::abs(duals[i]), bound - std::abs(duals[i]));
    ++i;
  }
  const double excess = std::reduce(duals.begin(), duals.end());
  if (!has_intercept_ || excess == 0) return duals;
  if (const double all_room = std::reduce(rooms.begin(), rooms.end()); std::abs(excess) < all_room) {
    for (Index i = 0; i < std::ssize(duals); ++i) duals[i] -= excess * rooms[i] / all_room;
    return duals;
  }
  double heavy_side = 0;
  for (const double dual : duals) heavy_side += dual * excess > 0 ? dual : 0;
  for (double& dual : duals) dual *= dual * excess > 0 ? 1 - (excess / heavy_side) : 1;
  return duals;
}

}  // namespace

std::optional<StopReason> descend_by_rows(ConvergenceCheck& check) {
  RowState& rows = check.rows;
  SparseMatrix room;
  DualDescent descent(rows, rows.terms.as_sparse(room));
  room = {};
  const auto passes_check = [&] { return check.at_duals(descent.balanced_duals(), descent.intercept()); };
  // The true gap has been this many times a sweep's estimate, which lags behind it.
  double lag = 0.25;
  double halved_at = HUGE_VAL;
  std::optional<StopReason> stop;
  for (double idle = 0; idle < patient_sweeps && !stop; stop = rows.limit()) {
    rows.terms.training.quiet().check();
    const DualDescent::Sweep sweep = descent.sweep();
    rows.count_pass();
    const bool seems_done = check.meets_aim({.share = lag * sweep.share, .violation = sweep.violation});
    const double distance = rows.rule.tol ? sweep.violation : sweep.share;
    // A check costs about two sweeps.
    idle = distance < halved_at / 2 ? 0 : idle + std::max(sweep.visited, least_sweep_cost) + (seems_done ? 2 : 0);
    if (idle == 0) halved_at = distance;
    if (!seems_done) continue;
    if (passes_check()) return StopReason::tolerance;
    if (sweep.share > 0) lag = std::min(check.latest().share / sweep.share, sweep.visited < 1 ? 1 : HUGE_VAL);
    descent.unshrink();
  }
  if (passes_check()) return StopReason::tolerance;
  if (stop && check.has_point()) return stop;
  // Descent that has got nowhere leaves a w that is worse than none.
  if (check.latest().share < 1) {
    rows.run(RowStep::keep_duals);
  } else {
    std::ranges::fill(check.newton.w, 0);
  }
  return std::nullopt;
}

}  // namespace gramian::detail
