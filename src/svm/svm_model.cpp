#include "svm/svm_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>

#include "common/rows.hpp"
#include "data/statistics.hpp"

namespace gramian::detail {
namespace {

using backend::Precision;

class SvmModel final : public ModelBody {
 public:
  SvmModel(ModelParts parts, ResolvedKernel kernel, double tol)
      : ModelBody(std::move(parts)), kernel_(std::move(kernel)), tol_(tol), plan_(kernel_.plan()) {
    if (kernel_.is_linear()) {
      // Each output collapses to one point, its coefficients.
      std::ranges::fill(plan_.shift, 0);
      points_ = MatrixView::by_rows(coefficients.data(), outputs(), features());
      collapsed_ = {first_numbers(outputs() + 1), first_numbers(outputs()), std::vector(outputs(), 1.0)};
    } else {
      points_ = support_view();
      float32_reach_ = find_float32_reach();
    }
  }

  [[nodiscard]] std::string_view kind() const override { return "svc"; }

  void score(Runtime& runtime, const MatrixView& x, const Sink& sink, const backend::Watch& watch) const override {
    const std::vector<double> norms = point_norms(plan_, x, runtime.threads(), watch);
    if (!std::ranges::all_of(norms, [](double norm) { return std::isfinite(norm); })) require_finite(x, "x");
    const double operations = static_cast<double>(x.rows()) * static_cast<double>(points_.rows() * (features() + 16));
    const auto points = runtime.backend_for(2 * operations)
                            .points(plan_, points_, first_numbers(points_.rows()),
                                    precision_for(std::ranges::max(norms)), {watch.stop});

    // With many classes, the outputs of all the rows would be far larger than the data.
    const Index slab = ceil_div(Index{1} << 21, outputs());
    std::vector<double> values(std::min(slab, x.rows()) * outputs());
    for (Index first = 0; first < x.rows(); first += slab) {
      const Index count = std::min(slab, x.rows() - first);
      const auto on_fraction = [&](double part) {
        watch.reached(first + std::lround(part * static_cast<double>(count)), x.rows());
      };
      const std::span some = std::span(values).first(count * outputs());
      points->expand(x.slice(first, count), expansion(), some, {watch.stop, on_fraction});
      for (Index row = 0; row < count; ++row) add_intercepts(some.subspan(row * outputs(), outputs()));
      sink(some);
    }
  }

  [[nodiscard]] std::unique_ptr<RowScorer> row_scorer() const override {
    std::call_once(row_kernels_made_, [&] {
      if (float32_reach_ >= 0) row_floats_ = backend::row_kernel(plan_, points_, Precision::float32);
      row_doubles_ = backend::row_kernel(plan_, points_, Precision::float64);
    });
    return std::make_unique<Scorer>(*this);
  }

  void save(Archive& archive) const override {
    kernel_.save(archive);
    archive.put("tol", std::vector{tol_});
    archive.put("intercepts", intercepts);
    archive.put("support_vectors", support_vectors, features());
    archive.put("support_rows", support_rows);
    archive.put("dual.starts", dual.starts);
    archive.put("dual.vectors", dual.points);
    archive.put("dual.coefficients", dual.weights);
    if (kernel_.is_linear()) archive.put("coefficients", coefficients, features());
  }

 private:
  class Scorer final : public RowScorer {
   public:
    explicit Scorer(const SvmModel& model)
        : model_(model),
          scratch_(std::max(model.row_doubles_->scratch_bytes(),
                            model.row_floats_ ? model.row_floats_->scratch_bytes() : 0)) {}

    void score(VectorView row, std::span<double> outputs) override {
      const backend::KernelPlan& plan = model_.plan_;
      const double norm = squared_distance(as_row(row), 0, plan.shift.data()) * plan.scale * plan.scale;
      const auto& kernel = model_.precision_for(norm) == Precision::float32 ? model_.row_floats_ : model_.row_doubles_;
      kernel->expand(row, model_.expansion(), scratch_, outputs);
      model_.add_intercepts(outputs);
    }

   private:
    const SvmModel& model_;
    std::vector<std::byte> scratch_;
  };

  [[nodiscard]] const backend::Expansion& expansion() const { return kernel_.is_linear() ? collapsed_ : dual; }

  [[nodiscard]] Precision precision_for(double norm) const {
    return norm <= float32_reach_ ? Precision::float32 : Precision::float64;
  }

  void add_intercepts(std::span<double> values) const {
    std::ranges::transform(values, intercepts, values.begin(), std::plus{});
  }

  // The largest squared norm of a new point for which float32 will do, or -1.
  [[nodiscard]] double find_float32_reach() const {
    const Rounding rounding(plan_);
    const std::vector<double> norms = point_norms(plan_, points_, 1, {});
    if (norms.empty() || !rounding.suits_float32(std::ranges::max(norms))) return -1;
    for (const double growth : {1e6, 16.0, 4.0, 1.0}) {
      const double reach = growth * std::ranges::max(norms);
      bool fine = Rounding::in_float32_range(rounding.largest_value(reach, reach));
      for (Index o = 0; fine && o < outputs(); ++o) {
        const auto [points, weights] = dual_function(o);
        fine = Rounding::roundoff(Precision::float32) * rounding.sum_error(points, weights, norms, reach) <= tol_ / 2;
      }
      if (fine) return reach;
    }
    return -1;
  }

  ResolvedKernel kernel_;
  double tol_;
  backend::KernelPlan plan_;
  MatrixView points_;
  backend::Expansion collapsed_;
  double float32_reach_ = -1;

  // Made for the first RowPredictor, and shared by the rest.
  mutable std::once_flag row_kernels_made_;
  mutable std::unique_ptr<backend::RowKernel> row_floats_;
  mutable std::unique_ptr<backend::RowKernel> row_doubles_;
};

backend::Expansion load_dual(Archive& archive, Index outputs, Index vectors) {
  backend::Expansion dual;
  dual.weights = archive.take_reals("dual.coefficients");
  const Index count = std::ssize(dual.weights);
  dual.points = archive.take_integers("dual.vectors", count, 0, vectors - 1);
  dual.starts = archive.take_integers("dual.starts", outputs + 1, 0, count);
  if (dual.starts.front() != 0 || dual.starts.back() != count || !std::ranges::is_sorted(dual.starts)) {
    damaged("dual.starts");
  }
  for (Index o = 0; o < outputs; ++o) {
    if (!std::is_sorted(dual.points.begin() + dual.starts[o], dual.points.begin() + dual.starts[o + 1])) {
      damaged("dual.vectors");
    }
  }
  return dual;
}

}  // namespace

std::shared_ptr<const ModelBody> make_svc_model(ModelParts parts, ResolvedKernel kernel, double tol) {
  if (kernel.is_linear()) parts.terms = parts.schema.features;
  return std::make_shared<const SvmModel>(std::move(parts), std::move(kernel), tol);
}

std::shared_ptr<const ModelBody> load_svc_model(Archive& archive, Schema schema) {
  const Index features = std::ssize(schema.features);
  const Index classes = std::ssize(schema.classes);
  if (classes < 2) damaged("classes");
  const Index outputs = classes * (classes - 1) / 2;
  ResolvedKernel kernel = ResolvedKernel::load(archive, features);

  ModelParts parts;
  parts.schema = std::move(schema);
  parts.intercepts = archive.take_reals("intercepts", outputs);
  parts.support_rows = archive.take_integers("support_rows", Archive::any_size, 0, std::numeric_limits<Index>::max());
  const Index vectors = std::ssize(parts.support_rows);
  parts.support_vectors = archive.take_reals("support_vectors", vectors * features);
  parts.dual = load_dual(archive, outputs, vectors);
  if (kernel.is_linear()) parts.coefficients = archive.take_reals("coefficients", outputs * features);
  return make_svc_model(std::move(parts), std::move(kernel), archive.take_reals("tol", 1)[0]);
}

}  // namespace gramian::detail
