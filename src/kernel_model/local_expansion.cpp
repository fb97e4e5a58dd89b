#include "kernel_model/local_expansion.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/parallel.hpp"

namespace gramian::detail {
namespace {

// With fewer support vectors, or fewer rows, building a tree takes about as long as computing every kernel value.
constexpr Index least_support_vectors = 2048;
constexpr Index least_batch = 512;
// A kernel value costs about twice as much in a small leaf as in a large tile, and boxes take in about twice the pairs
// that are really near. So at most this share may be near, and the boxes must leave at most twice this share.
constexpr double most_near_share = 0.2;
// The rows that share a tree with the support vectors, unless those are more. It bounds the memory.
constexpr Index rows_in_a_tree = Index{1} << 18;
// For one row: a leaf of this many support vectors repays converting the row for it.
constexpr Index row_leaf = 256;

// Each output is a sum of its own, so a support vector's kernel values are computed once for each that it is in.
double outputs_for_a_point(KernelExpansion model) {
  return static_cast<double>(model.expansion.points.size()) / static_cast<double>(model.points.rows());
}

// The place of each row in the tree's order.
std::vector<Index> points_of_rows(const KdTree& tree) {
  std::vector<Index> points(tree.order().size());
  for (Index p = 0; const Index row : tree.order()) points[row] = p++;
  return points;
}

// One output's terms, by ascending point.
WeightedPoints terms_of(const backend::Expansion& expansion, Index output, std::span<const Index> point_of) {
  std::vector<std::pair<Index, double>> terms;
  for (Index k = expansion.starts[output]; k < expansion.starts[output + 1]; ++k)
    terms.emplace_back(point_of[expansion.points[k]], expansion.weights[k]);
  std::ranges::sort(terms);
  WeightedPoints sorted;
  for (const auto& [point, weight] : terms) {
    sorted.points.push_back(point);
    sorted.weights.push_back(weight);
  }
  return sorted;
}

// The rows and the support vectors go into one tree, and the rows' points are the targets of its sums.
bool expand_in_one_tree(KernelExpansion model, const Skipping& skipping, const backend::Matrix& rows,
                        const LocalKernel::Means& means, backend::Precision precision, bool surveys,
                        std::span<double> outputs, const backend::Watch& watch) {
  const Index count = rows.rows() + model.points.rows();
  const Index columns = rows.columns();
  const auto both = std::make_unique_for_overwrite<double[]>(count * columns);
  parallel_runs(means.threads, count, rows_per_task(columns), [&](Index first, Index some) {
    for (Index r = first; r < first + some; ++r)
      copy_row(r < rows.rows() ? rows : model.points, r < rows.rows() ? r : r - rows.rows(), &both[r * columns]);
  });
  LocalKernel kernel(skipping.distances, MatrixView::by_rows(both.get(), count, columns), first_numbers(count), means,
                     {watch.stop});
  if (surveys && kernel.share_in_boxes(skipping.reach) * outputs_for_a_point(model) > 2 * most_near_share) return false;

  const std::vector<Index>& order = kernel.tree().order();
  std::vector<Index> targets = first_numbers(count);
  std::erase_if(targets, [&](Index p) { return order[p] >= rows.rows(); });
  const BoxTree boxes = kernel.boxes(targets);
  const std::vector point_of = points_of_rows(kernel.tree());
  const Index width = model.expansion.outputs();
  std::vector<double> sums(targets.size());
  for (Index o = 0; o < width; ++o) {
    const WeightedPoints terms = terms_of(model.expansion, o, std::span(point_of).subspan(rows.rows()));
    kernel.find_sums(boxes, terms, skipping.negligible, precision, sums, {watch.stop});
    for (Index k = 0; k < std::ssize(targets); ++k) outputs[(order[targets[k]] * width) + o] = sums[k];
  }
  return true;
}

// Each leaf of the support vectors is a small model of its own, and a row adds up those that it reaches.
class LocalRowKernel final : public backend::RowKernel {
 public:
  LocalRowKernel(KernelExpansion model, const Skipping& skipping, backend::Precision precision)
      : skipping_(skipping),
        outputs_(model.expansion.outputs()),
        points_(first_numbers(model.points.rows())),
        tree_(skipping.distances, model.points, points_, 1, {}),
        boxes_(tree_, points_, row_leaf, 1),
        leaves_(boxes_.nodes().size()) {
    const std::vector point_of = points_of_rows(tree_);
    std::vector<WeightedPoints> terms(outputs_);
    for (Index o = 0; o < outputs_; ++o) terms[o] = terms_of(model.expansion, o, point_of);
    std::vector<std::size_t> used(outputs_);
    const Index columns = model.points.columns();
    for (const Index leaf : boxes_.leaves()) {
      const TreeNode run = boxes_.nodes()[leaf];
      backend::Expansion part;
      for (Index o = 0; o < outputs_; ++o) {
        for (std::size_t& k = used[o]; k < terms[o].points.size() && terms[o].points[k] < run.end; ++k) {
          part.points.push_back(terms[o].points[k] - run.begin);
          part.weights.push_back(terms[o].weights[k]);
        }
        part.starts.push_back(std::ssize(part.points));
      }
      std::vector<double> rows(run.size() * columns);
      for (Index k = 0; k < run.size(); ++k) copy_row(model.points, tree_.order()[run.begin + k], &rows[k * columns]);
      leaves_[leaf] = row_kernel(model.plan, MatrixView::by_rows(rows.data(), run.size(), columns), part, precision);
      leaf_bytes_ = std::max(leaf_bytes_, round_up(leaves_[leaf]->scratch_bytes(), bytes_of<double>));
    }
  }

  [[nodiscard]] Index scratch_bytes() const override {
    return leaf_bytes_ + (outputs_ * bytes_of<double>)+(tree_.dimensions() * bytes_of<float>);
  }

  void expand(VectorView row, std::span<std::byte> scratch, std::span<double> outputs) const override {
    const std::span of_leaf(reinterpret_cast<double*>(scratch.data() + leaf_bytes_), outputs_);
    auto* point = reinterpret_cast<float*>(scratch.data() + leaf_bytes_ + of_leaf.size_bytes());
    std::fill_n(point, tree_.dimensions(), 0.0F);
    KdTree::write_point(skipping_.distances, as_row(row), 0, point);
    std::ranges::fill(outputs, 0);
    const auto add = [&](Index leaf) {
      leaves_[leaf]->expand(row, scratch, of_leaf);
      for (Index o = 0; o < outputs_; ++o) outputs[o] += of_leaf[o];
    };
    boxes_.for_each_near({point, point}, [&](Index /*node*/) { return skipping_.reach; }, add);
  }

 private:
  const Skipping& skipping_;
  Index outputs_;
  std::vector<Index> points_;
  KdTree tree_;
  BoxTree boxes_;
  // By node.
  std::vector<std::unique_ptr<backend::RowKernel>> leaves_;
  Index leaf_bytes_ = 0;
};

}  // namespace

std::optional<Skipping> Skipping::of(KernelExpansion model, double budget) {
  std::optional distances = distance_plan(model.plan);
  const Index count = model.points.rows();
  if (!distances || count < least_support_vectors || model.expansion.weights.empty()) return std::nullopt;
  const auto [least, most] = std::ranges::minmax(model.expansion.weights);
  const double heaviest = std::max(-least, most);
  // With no budget, what is skipped stays below the rounding of the largest term in float64.
  const double negligible = std::max(budget, 0x1p-53 * heaviest) / static_cast<double>(count);
  const float reach = KdTree::reach(heaviest, negligible);
  const double near = share_within(*distances, model.points, sample_places(count), reach);
  if (!(near * outputs_for_a_point(model) <= most_near_share)) return std::nullopt;
  return Skipping{std::move(*distances), negligible, reach};
}

bool expand_locally(KernelExpansion model, const Skipping& skipping, const backend::Matrix& rows,
                    const LocalKernel::Means& means, backend::Precision precision, std::span<double> outputs,
                    const backend::Watch& watch) {
  const Index point_bytes = LocalKernel::bytes_for_a_point(rows.columns()) + (rows.columns() * bytes_of<double>);
  const Index room = (means.memory / point_bytes) - model.points.rows();
  const Index most = std::min(room, std::max(rows_in_a_tree, model.points.rows()));
  if (std::min(rows.rows(), most) < least_batch) return false;
  const Index batch = ceil_div(rows.rows(), ceil_div(rows.rows(), most));
  const Index width = model.expansion.outputs();
  for (Index first = 0; first < rows.rows(); first += batch) {
    const Index count = std::min(batch, rows.rows() - first);
    const std::span part = outputs.subspan(first * width, count * width);
    if (!expand_in_one_tree(model, skipping, rows.slice(first, count), means, precision, first == 0, part, watch))
      return false;
    watch.reached(first + count, rows.rows());
  }
  return true;
}

std::unique_ptr<backend::RowKernel> local_row_kernel(KernelExpansion model, const Skipping& skipping,
                                                     backend::Precision precision) {
  return std::make_unique<LocalRowKernel>(model, skipping, precision);
}

}  // namespace gramian::detail
