#include "svm/kernel_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "basis/plan_file.hpp"
#include "basis/term_map.hpp"
#include "support/text.hpp"
#include "svm/rounding.hpp"

namespace gramian::detail {
namespace {

using backend::Precision;

// What predicts, beside the support vectors and their coefficients.
struct Machine {
  std::optional<backend::BasisPlan> basis;
  std::vector<std::string> basis_terms;
  ResolvedKernel kernel;
  double tol = 0;
  std::vector<double> offsets;
  // Under a linear kernel each output collapses to one point, and the offsets are those of the uncentred rows.
  std::vector<double> planes;

  [[nodiscard]] Index width() const { return std::ssize(kernel.centre); }
};

class KernelModel final : public ModelBody {
 public:
  KernelModel(ModelParts parts, Machine machine)
      : ModelBody(std::move(parts)), machine_(std::move(machine)), plan_(machine_.kernel.plan()) {
    if (machine_.kernel.is_linear()) {
      std::ranges::fill(plan_.shift, 0);
      points_ = MatrixView::by_rows(machine_.planes.data(), outputs(), machine_.width());
      expansion_ = backend::Expansion::identity(outputs());
    } else {
      points_ = support_view();
      expansion_ = dual;
      for (double& weight : expansion_.weights) weight *= machine_.kernel.gain;
      float32_reach_ = find_float32_reach();
    }
  }

  [[nodiscard]] MatrixView support_view() const override {
    return MatrixView::by_rows(support_vectors.data(), std::ssize(support_rows), machine_.width());
  }

  void score(Runtime& runtime, const FeatureStore& x, const Sink& sink, const backend::Watch& watch) const override {
    const double operations =
        static_cast<double>(x.values.rows()) * static_cast<double>(points_.rows() * (machine_.width() + 16));
    backend::Backend& device = runtime.backend_for(2 * operations, x.values.on_device);
    std::map<Precision, std::unique_ptr<backend::Points>> ready;
    const auto expand = [&](backend::Matrix rows, std::span<double> values, const backend::Watch& part) {
      std::optional<LiftedRows> lifted;
      if (machine_.basis) rows = lifted.emplace(device, *machine_.basis, rows, backend::Watch{watch.stop}).rows;
      const std::vector norms = point_norms(runtime.holder(rows.on_device), plan_, rows, {watch.stop});
      if (!std::ranges::all_of(norms, [](double norm) { return std::isfinite(norm); })) {
        require_finite(runtime, x);
        if (machine_.basis) require_finite_terms(device, *machine_.basis, machine_.basis_terms, x, {}, {watch.stop});
      }
      const Precision precision = precision_for(std::ranges::max(norms));
      std::unique_ptr<backend::Points>& points = ready[precision];
      if (!points) points = device.points(plan_, points_, first_numbers(points_.rows()), precision, {watch.stop});
      points->expand(rows, expansion_, values, part);
      for (Index row = 0; row < rows.rows(); ++row) add_offsets(values.subspan(row * outputs(), outputs()));
    };
    score_in_slabs(x.values, outputs() + (machine_.basis ? machine_.width() : 0), expand, sink, watch);
  }

  [[nodiscard]] std::unique_ptr<RowScorer> row_scorer() const override {
    std::call_once(row_kernels_made_, [&] {
      if (machine_.basis) row_basis_ = backend::row_basis(*machine_.basis, features());
      if (float32_reach_ >= 0) row_floats_ = backend::row_kernel(plan_, points_, Precision::float32);
      row_doubles_ = backend::row_kernel(plan_, points_, Precision::float64);
    });
    return std::make_unique<Scorer>(*this);
  }

  void save(Archive& archive) const override {
    archive.put_texts("basis.terms", machine_.basis_terms);
    if (machine_.basis) save_plan(archive, *machine_.basis);
    machine_.kernel.save(archive);
    archive.put("tol", std::vector{machine_.tol});
    archive.put("offsets", machine_.offsets);
    archive.put("planes", machine_.planes, machine_.width());
    archive.put("support_vectors", support_vectors, machine_.width());
    archive.put("support_rows", support_rows);
    archive.put("dual.starts", dual.starts);
    archive.put("dual.vectors", dual.points);
    archive.put("dual.coefficients", dual.weights);
  }

 private:
  class Scorer final : public RowScorer {
   public:
    explicit Scorer(const KernelModel& model)
        : model_(model),
          terms_(model.row_basis_ ? model.row_basis_->scratch_size() : 0),
          scratch_(std::max(model.row_doubles_->scratch_bytes(),
                            model.row_floats_ ? model.row_floats_->scratch_bytes() : 0)) {}

    void score(VectorView row, std::span<double> outputs) override {
      if (model_.row_basis_) row = model_.row_basis_->terms(row, terms_);
      const backend::KernelPlan& plan = model_.plan_;
      const double norm = squared_distance(as_row(row), 0, plan.shift.data()) * plan.scale * plan.scale;
      const auto& kernel = model_.precision_for(norm) == Precision::float32 ? model_.row_floats_ : model_.row_doubles_;
      kernel->expand(row, model_.expansion_, scratch_, outputs);
      model_.add_offsets(outputs);
      if (!std::isfinite(norm)) outputs[0] = norm;  // the kernel's clamp would hide it
    }

   private:
    const KernelModel& model_;
    std::vector<double> terms_;
    std::vector<std::byte> scratch_;
  };

  [[nodiscard]] Precision precision_for(double norm) const {
    return norm <= float32_reach_ ? Precision::float32 : Precision::float64;
  }

  void add_offsets(std::span<double> values) const {
    std::ranges::transform(values, machine_.offsets, values.begin(), std::plus{});
  }

  // The largest squared norm of a new point for which float32 will do, or -1.
  [[nodiscard]] double find_float32_reach() const {
    const Rounding rounding(plan_);
    std::vector<double> norms(points_.rows());
    for (Index k = 0; k < points_.rows(); ++k)
      norms[k] = squared_distance(points_, k, plan_.shift.data()) * plan_.scale * plan_.scale;
    if (norms.empty() || !rounding.suits_float32(std::ranges::max(norms))) return -1;
    for (const double growth : {1e6, 16.0, 4.0, 1.0}) {
      const double reach = growth * std::ranges::max(norms);
      bool fine = Rounding::in_float32_range(rounding.largest_value(reach, reach)) &&
                  Rounding::in_float32_range(machine_.kernel.gain);
      for (Index o = 0; fine && o < outputs(); ++o) {
        const auto [points, weights] = dual_function(o);
        fine = Rounding::roundoff(Precision::float32) * machine_.kernel.gain *
                   rounding.sum_error(points, weights, norms, reach) <
               machine_.tol / 2;
      }
      if (fine) return reach;
    }
    return -1;
  }

  Machine machine_;
  backend::KernelPlan plan_;
  MatrixView points_;
  backend::Expansion expansion_;
  double float32_reach_ = -1;

  // Made for the first RowPredictor, and shared by the rest.
  mutable std::once_flag row_kernels_made_;
  mutable std::unique_ptr<backend::RowBasis> row_basis_;
  mutable std::unique_ptr<backend::RowKernel> row_floats_;
  mutable std::unique_ptr<backend::RowKernel> row_doubles_;
};

// The dual's points turn from training rows into rows of the support vectors.
void keep_support_vectors(Runtime& runtime, const backend::Matrix& x, ModelParts& parts) {
  std::vector<Index> place(x.rows(), -1);
  for (const Index row : parts.dual.points) place[row] = 0;
  for (Index row = 0; row < x.rows(); ++row) {
    if (place[row] < 0) continue;
    place[row] = std::ssize(parts.support_rows);
    parts.support_rows.push_back(row);
  }
  for (Index& point : parts.dual.points) point = place[point];
  parts.support_vectors = runtime.holder(x.on_device).data().gather(x, parts.support_rows);
}

// w = Σβ(x − centre), and the offset moves from the centre to the origin. The parts get both in the data's units.
void collapse(const std::optional<ResolvedBasis>& basis, ModelParts& parts, Machine& machine) {
  const Index width = machine.width();
  const backend::Expansion& dual = parts.dual;
  const std::vector<double>& centre = machine.kernel.centre;
  const std::optional to_raw = basis ? std::optional(TermMap::to_raw(*basis)) : std::nullopt;
  parts.terms = basis ? basis->names : parts.schema.features;
  machine.planes.resize(dual.outputs() * width);
  for (Index o = 0; o < dual.outputs(); ++o) {
    const std::span w = std::span(machine.planes).subspan(o * width, width);
    for (Index k = dual.starts[o]; k < dual.starts[o + 1]; ++k) {
      const double* vector = &parts.support_vectors[dual.points[k] * width];
      for (Index c = 0; c < width; ++c) w[c] += machine.kernel.gain * dual.weights[k] * (vector[c] - centre[c]);
    }
    for (Index c = 0; c < width; ++c) machine.offsets[o] -= w[c] * centre[c];
    std::vector raw = to_raw ? to_raw->apply(widen(w)) : widen(w);
    if (!to_raw) raw.emplace(raw.begin());
    raw[0] = raw[0] + DoubleDouble{machine.offsets[o]};
    parts.add_output(raw);
  }
}

backend::Expansion load_dual(Archive& archive, Index outputs, Index vectors) {
  backend::Expansion dual;
  dual.weights = archive.take_reals("dual.coefficients");
  const Index count = std::ssize(dual.weights);
  dual.points = archive.take_integers("dual.vectors", count, 0, vectors - 1);
  dual.starts = archive.take_starts("dual.starts", outputs + 1, count);
  for (Index o = 0; o < outputs; ++o) {
    if (!std::is_sorted(dual.points.begin() + dual.starts[o], dual.points.begin() + dual.starts[o + 1]))
      damaged("dual.vectors");
  }
  return dual;
}

}  // namespace

Model make_kernel_model(const Training& training, const KernelRows& rows, backend::Expansion dual,
                        std::vector<double> offsets, double tol) {
  ModelParts parts{.kind = std::string(training.kind), .schema = training.schema, .dual = std::move(dual)};
  keep_support_vectors(training.runtime, rows.x, parts);
  Machine machine{{}, {}, rows.kernel, tol, std::move(offsets), {}};
  if (rows.basis) std::tie(machine.basis, machine.basis_terms) = std::tie(rows.basis->plan, rows.basis->names);
  if (rows.kernel.is_linear()) {
    collapse(rows.basis, parts, machine);
  } else {
    parts.intercepts = machine.offsets;
  }
  return ModelBody::wrap(std::make_shared<const KernelModel>(std::move(parts), std::move(machine)));
}

std::shared_ptr<const ModelBody> load_kernel_model(Archive& archive, ModelParts parts, const BasisFunction& callable) {
  const Index classes = std::ssize(parts.schema.classes);
  const Index outputs = std::ssize(parts.intercepts);
  if (parts.kind == "svc" ? outputs != classes * (classes - 1) / 2 : classes != 0) damaged("classes");
  Machine machine;
  Index width = std::ssize(parts.schema.features);
  machine.basis_terms = archive.texts("basis.terms");
  if (!machine.basis_terms.empty()) {
    width = machine.basis.emplace(load_plan(archive, width, callable)).terms();
    if (width != std::ssize(machine.basis_terms)) damaged("basis.terms");
  }
  machine.kernel = ResolvedKernel::load(archive, width);
  machine.tol = archive.take_reals("tol", 1)[0];
  machine.offsets = archive.take_reals("offsets", outputs);
  machine.planes = archive.take_reals("planes", machine.kernel.is_linear() ? outputs * width : 0);
  parts.support_rows = archive.take_integers("support_rows", Archive::any_size, 0, std::numeric_limits<Index>::max());
  const Index vectors = std::ssize(parts.support_rows);
  parts.support_vectors = archive.take_reals("support_vectors", vectors * width);
  parts.dual = load_dual(archive, outputs, vectors);
  return std::make_shared<const KernelModel>(std::move(parts), std::move(machine));
}

}  // namespace gramian::detail
