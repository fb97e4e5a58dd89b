#include "linear/linear_model.hpp"

#include <algorithm>

#include "basis/monomials.hpp"
#include "common/formulas.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

class LinearModel final : public ModelBody {
 public:
  LinearModel(ModelParts parts, backend::BasisPlan plan, std::vector<double> weights)
      : ModelBody(std::move(parts)), plan_(std::move(plan)), weights_(std::move(weights)) {}

  [[nodiscard]] std::string_view kind() const override { return "least-squares"; }

  void score(Runtime& runtime, const MatrixView& x, const Sink& sink, const backend::Watch& watch) const override {
    std::vector<double> values(x.rows());
    // Writing Φ and reading it back takes about as long as 40 operations a term.
    runtime.backend_for(40 * static_cast<double>(x.rows()) * static_cast<double>(plan_.terms()))
        .evaluate({plan_, x}, weights_, values, watch);
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) require_finite(x, "x");
    sink(values);
  }

  [[nodiscard]] std::unique_ptr<RowScorer> row_scorer() const override { return std::make_unique<Scorer>(*this); }

  void save(Archive& archive) const override {
    std::vector<double> maps;
    for (const backend::Affine& map : plan_.inputs) maps.insert(maps.end(), {map.shift, map.scale});
    archive.put_text("basis", fmt::format("poly:{}", plan_.starts.back() - plan_.starts[plan_.terms() - 1]));
    archive.put("basis.inputs", maps, 2);
    archive.put("weights", weights_);
  }

 private:
  class Scorer final : public RowScorer {
   public:
    explicit Scorer(const LinearModel& model) : model_(model), inputs_(model.features()) {}

    void score(VectorView row, std::span<double> outputs) override {
      const backend::BasisPlan& plan = model_.plan_;
      for (Index c = 0; c < row.size(); ++c) inputs_[c] = standardise(plan.inputs[c], row[c]);
      double sum = 0;
      for (Index t = 0; t < plan.terms(); ++t) {
        sum += backend::scalar::term_value(plan.table(), t, model_.weights_[t], [&](Index c) { return inputs_[c]; });
      }
      outputs[0] = sum;
    }

   private:
    const LinearModel& model_;
    std::vector<double> inputs_;
  };

  backend::BasisPlan plan_;
  std::vector<double> weights_;
};

}  // namespace

std::shared_ptr<const ModelBody> make_least_squares_model(Schema schema, backend::BasisPlan plan,
                                                          std::vector<double> weights) {
  const std::vector<double> raw = in_raw_units(plan, weights);
  if (!std::ranges::all_of(raw, [](double value) { return std::isfinite(value); })) {
    fail("least-squares: the coefficients are beyond the range of float64; rescale the data");
  }
  ModelParts parts;
  parts.terms = term_names(plan, schema.features);
  parts.schema = std::move(schema);
  parts.intercepts = {raw[0]};
  parts.coefficients.assign(raw.begin() + 1, raw.end());
  return std::make_shared<const LinearModel>(std::move(parts), std::move(plan), std::move(weights));
}

std::shared_ptr<const ModelBody> load_least_squares_model(Archive& archive, Schema schema) {
  const Index features = std::ssize(schema.features);
  const int degree = basis_degree(archive.text("basis"));
  std::vector<double> weights = archive.take_reals("weights");
  if (static_cast<double>(weights.size()) != count_monomials(features, degree)) damaged("weights");
  if (!schema.classes.empty()) damaged("classes");
  const std::vector<double> maps = archive.take_reals("basis.inputs", 2 * features);
  std::vector<backend::Affine> inputs(features);
  for (Index c = 0; c < features; ++c) inputs[c] = {maps[2 * c], maps[(2 * c) + 1]};
  return make_least_squares_model(std::move(schema), monomial_plan(std::move(inputs), degree), std::move(weights));
}

}  // namespace gramian::detail
