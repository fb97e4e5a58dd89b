// Products with a Φ that is computed as it is needed, and its sketch. Whitening is applied to the vectors and to the
// sketch's buckets, which are far fewer than the rows.
#include <algorithm>

#include "common/parallel.hpp"
#include "cpu/blas.hpp"
#include "cpu/iterative/term_tile.hpp"

namespace gramian::backend::cpu {
namespace {

// A thread is given at least this many entries of Φ, which take some 50 µs.
constexpr Index least_entries_of_a_thread = 50'000;
// The buckets that are summed before BLAS takes them: enough for it to run at full speed, and this many entries if the
// terms are few.
constexpr Index least_buckets_at_once = 1024;
constexpr Index entries_at_once = Index{1} << 20;

class HostTerms final : public StreamedTerms {
 public:
  HostTerms(const BasisPlan& plan, const Matrix& x, Resources resources)
      : shared_(plan, x), rows_(x.rows()), terms_(plan.terms()), resources_(resources) {
    const Index threads = std::clamp<Index>(rows_ * terms_ / least_entries_of_a_thread, 1, resources.threads);
    for (Index thread = 0; thread < threads; ++thread) pointers_.push_back(&tiles_.emplace_back(shared_));
  }

  RowSums pass(const RowPass& pass, const Watch& watch) override {
    RowPass plain = pass;
    std::vector v(pass.v.begin(), pass.v.end());
    if (!v.empty()) whiten(CblasRight, CblasTrans, v.data(), pass.task.outputs, 1);
    plain.v = v;
    RowSums sums;
    {
      const BlasThreads scope(threads(), 1);
      sums = runner_.run(plain, pointers_, rows_, shared_.rows, watch);
    }
    if (!pass.products.empty() && !pass.squared)
      whiten(CblasRight, CblasNoTrans, pass.products.data(), pass.task.outputs, 1);
    return sums;
  }

  // Rows with no curvature add nothing, and under a hinge they are most of them.
  Dense sketch(const double* curvatures, Index bucket_size, const Watch& watch) override {
    std::vector<Index> rows;
    for (Index i = 0; i < rows_; ++i) {
      if (curvatures[i] > 0) rows.push_back(i);
    }
    const Index buckets = ceil_div(std::ssize(rows), bucket_size);
    const Index room = std::max(resources_.memory / (4 * terms_ * bytes_of<double>), shared_.rows);
    const Index at_once = std::min({std::max(least_buckets_at_once, entries_at_once / terms_), room, buckets});
    const Buffer<double> sums(at_once * terms_);
    const int order = blas_size(terms_);
    Dense gram{terms_, terms_};
    for (Index first = 0; first < buckets; first += at_once) {
      const Index count = std::min(at_once, buckets - first);
      const Index groups = ceil_div(count, shared_.rows);
      parallel_for(threads(), threads(), [&](Index part) {
        for (Index group = part; group < groups; group += threads()) {
          watch.check();
          const Index from = group * shared_.rows;
          const Index height = std::min(shared_.rows, count - from);
          std::fill_n(&sums[from * terms_], height * terms_, 0.0);
          for (Index k = first + from; k < std::ssize(rows); k += buckets) {
            add_rows(tiles_[part], std::span(rows).subspan(k, std::min(height, std::ssize(rows) - k)), curvatures,
                     &sums[from * terms_]);
          }
        }
      });
      const int team = team_for(static_cast<double>(count * terms_ * terms_), resources_.threads);
      whiten(CblasLeft, CblasTrans, sums.data(), count, team);
      const BlasThreads scope(1, team);
      blas()->dsyrk(CblasColMajor, CblasLower, CblasNoTrans, order, blas_size(count), 1, sums.data(), order, 1,
                    gram.values.data(), order);
      watch.reached(first + count, buckets);
    }
    return gram;
  }

 private:
  [[nodiscard]] int threads() const { return static_cast<int>(tiles_.size()); }

  // Adds each row to a bucket of its own. Consecutive rows are computed together.
  void add_rows(TermTile& tile, std::span<const Index> rows, const double* curvatures, double* buckets) const {
    for (Index k = 0, run = 0; k < std::ssize(rows); k += run) {
      for (run = 1; k + run < std::ssize(rows) && rows[k + run] == rows[k] + run;) ++run;
      tile.load(rows[k], run);
      for (Index i = 0; i < run; ++i)
        tile.add_row(i, sketch_factor(rows[k] + i, curvatures[rows[k] + i]), buckets + ((k + i) * terms_));
    }
  }

  // Multiplies a matrix by each layer's whitening. It has `count` rows and a column for each term if the whitening
  // comes from the right, and is the transpose of that if from the left.
  void whiten(CBLAS_SIDE side, CBLAS_TRANSPOSE transpose, double* matrix, Index count, int team) const {
    const BlasThreads scope(1, team);
    const int other = blas_size(count);
    for (const Layer& layer : shared_.plan.layers) {
      if (!layer.whitening) continue;
      const int order = blas_size(layer.terms());
      const bool left = side == CblasLeft;
      blas()->dtrmm(CblasColMajor, side, CblasUpper, transpose, CblasNonUnit, left ? order : other,
                    left ? other : order, 1, layer.whitening->values.data(), order,
                    matrix + (layer.first_term * (left ? 1 : count)), left ? blas_size(terms_) : other);
    }
  }

  const TilePlan shared_;
  Index rows_;
  Index terms_;
  Resources resources_;
  std::deque<TermTile> tiles_;
  std::vector<TermBlock*> pointers_;
  BlockPass runner_;
};

}  // namespace

std::unique_ptr<StreamedTerms> make_streamed_terms(const BasisPlan& plan, const Matrix& x, Resources resources) {
  return std::make_unique<HostTerms>(plan, x, resources);
}

}  // namespace gramian::backend::cpu
