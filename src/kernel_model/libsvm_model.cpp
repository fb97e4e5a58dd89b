// From LIBSVM's model to ours.
#include "kernel_model/libsvm_model.hpp"

#include <algorithm>
#include <numeric>

#include "kernel_model/machine.hpp"

namespace gramian::detail {
namespace {

// A precomputed vector names a column, which makes it that column's unit vector under the linear kernel.
void turn_serials_into_units(IndexedRows& vectors) {
  IndexedRows units{first_numbers(vectors.rows() + 1)};
  for (Index i = 0; i < vectors.rows(); ++i) {
    const std::span row = vectors.row(i);
    if (row.empty() || !(row[0].value >= 1 && row[0].value <= INT32_MAX)) damaged("SV");
    units.entries.push_back({static_cast<Index>(row[0].value), 1});
  }
  vectors = std::move(units);
}

// LIBSVM's f favours the class that it lists first, and ours the larger label.
void add_pairs(const LibsvmModel& model, ModelParts& parts, Learnt& learnt) {
  const Index classes = model.classes;
  std::vector<Index> order = first_numbers(classes);
  std::ranges::sort(order, {}, [&](Index c) { return model.labels[c]; });
  std::vector<Index> firsts{0};
  for (const int count : model.counts) firsts.push_back(firsts.back() + count);
  for (Index a = 0; a < classes; ++a) {
    parts.schema.classes.push_back(std::to_string(model.labels[order[a]]));
    parts.schema.class_values.push_back(model.labels[order[a]]);
    for (Index b = a + 1; b < classes; ++b) {
      const auto [i, j] = std::minmax(order[a], order[b]);
      const Index pair = (i * classes) - (i * (i + 1) / 2) + j - i - 1;
      const double sign = i == order[b] ? 1 : -1;
      std::vector<Index> vectors;
      std::vector<double> weights;
      for (const auto& [own, column] : {std::pair{i, j - 1}, {j, i}}) {
        for (Index v = firsts[own]; v < firsts[own + 1]; ++v) {
          const double weight = model.coefficients[(v * (classes - 1)) + column];
          if (weight == 0) continue;
          vectors.push_back(v);
          weights.push_back(sign * weight);
        }
      }
      learnt.add(vectors, weights, -sign * model.rho[pair]);
      if (!model.prob_a.empty())
        parts.sigmoids.insert(parts.sigmoids.end(), {-model.prob_a[pair], -sign * model.prob_b[pair]});
    }
  }
}

}  // namespace

// A degree or a γ of 0 leaves a constant, which a tiny γ gives as well.
Kernel LibsvmModel::our_kernel() const {
  const double positive = std::max(gamma, 1e-300);
  switch (kernel) {
    case 1: return degree > 0 ? Poly{degree, positive, coef0} : Poly{1, 1e-300, 1};
    case 2: return Rbf{positive};
    case 3: return Sigmoid{positive, coef0};
    case 4: return Precomputed{};
    default: return Linear{};
  }
}

Model LibsvmModel::convert() && {
  if (classes < 2) fail("the LIBSVM model has only one class");
  ModelParts parts{std::array{Kind::svc, Kind::nu_svc, Kind::one_class, Kind::svr, Kind::nu_svr}.at(type), {}};
  parts.support_rows = first_numbers(vectors.rows());
  Learnt learnt;
  if (classifies()) {
    add_pairs(*this, parts, learnt);
  } else {
    learnt.add(parts.support_rows, coefficients, -rho[0]);
    if (type == 2)
      std::tie(parts.schema.classes, parts.schema.class_values) =
          std::pair{std::vector<std::string>{"-1", "1"}, std::vector{-1.0, 1.0}};
  }
  parts.dual = std::move(learnt.dual);

  if (is_precomputed()) turn_serials_into_units(vectors);
  const std::span pieces(&vectors, 1);
  const FeatureStore x = IndexMap::covering(pieces, 1).store(pieces, 1, "the support vectors");
  Schema& schema = parts.schema;
  const Schema columns = Schema::of(x, {});
  std::tie(schema.features, schema.layout) = std::tie(columns.features, columns.layout);
  parts.support_vectors = x.values;

  Runtime runtime("cpu", {.threads = 1});
  const ColumnStatistics found = column_statistics(runtime, x.values, {}, Variance::skip, {});
  Machine machine{.basis = {},
                  .basis_terms = {},
                  .kernel = ResolvedKernel::of(our_kernel(), found),
                  .offsets = std::move(learnt.offsets),
                  .planes = {}};
  if (x.values.rows() == 0) std::ranges::fill(machine.kernel.centre, 0);
  if (kernel == 0 && !x.values.is_very_sparse()) {
    collapse(nullptr, parts, machine);
  } else {
    parts.intercepts = machine.offsets;
  }
  return ModelBody::wrap(kernel_model(std::move(parts), std::move(machine)));
}

}  // namespace gramian::detail
