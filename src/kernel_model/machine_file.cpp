// A kernel model in a file. docs/model-format.md describes it.
#include <algorithm>
#include <limits>

#include "basis/plan_file.hpp"
#include "kernel_model/machine.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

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

Numbers load_vectors(Archive& archive, Index count, Index width, bool needed) {
  std::vector values = archive.take_reals("support_vectors");
  if (archive.text("support_vectors.form") == "dense") {
    if (values.empty() && !needed) count = 0;
    if (std::ssize(values) != count * width) damaged("support_vectors");
    return {std::move(values), count, width};
  }
  const std::vector columns = archive.take_integers("support_vectors.columns", std::ssize(values), 0, width - 1);
  SparseMatrix sparse{width,
                      archive.take_starts("support_vectors.starts", count + 1, std::ssize(values)),
                      {columns.begin(), columns.end()},
                      std::move(values)};
  put_in_order(sparse);
  return Numbers(std::move(sparse));
}

// A file without "kernel.precomputed" shows a precomputed kernel only by its form: a linear kernel that has no planes
// and no tolerance, on sparse vectors that are each a single 1.
bool looks_precomputed(const Machine& machine, const SparseMatrix* vectors) {
  return machine.kernel.is_linear() && !machine.kernel.callable && machine.planes.empty() && machine.tol == 0 &&
         vectors != nullptr && vectors->starts == first_numbers(vectors->rows() + 1) &&
         std::ranges::count(vectors->values, 1.0) == vectors->rows();
}

}  // namespace

void save_machine(Archive& archive, const ModelParts& parts, const Machine& machine) {
  archive.put_texts("basis.terms", machine.basis_terms);
  if (machine.basis) save_plan(archive, *machine.basis);
  machine.kernel.save(archive);
  archive.put("tol", std::vector{machine.tol});
  archive.put("offsets", machine.offsets);
  archive.lend("planes", machine.planes, machine.width());
  const backend::Matrix& vectors = parts.support_vectors;
  archive.put_text("support_vectors.form", vectors.sparse != nullptr ? "sparse" : "dense");
  if (const SparseMatrix* sparse = vectors.sparse) {
    archive.lend("support_vectors", sparse->values);
    archive.put("support_vectors.columns", std::vector<Index>(sparse->indices.begin(), sparse->indices.end()));
    archive.put("support_vectors.starts", sparse->starts);
  } else {
    archive.lend("support_vectors",
                 {row_span(vectors, 0).data(), static_cast<std::size_t>(vectors.rows() * machine.width())},
                 machine.width());
  }
  archive.put("support_rows", parts.support_rows);
  archive.put("dual.starts", parts.dual.starts);
  archive.put("dual.vectors", parts.dual.points);
  archive.lend("dual.coefficients", parts.dual.weights);
  archive.put("sigmoids", parts.sigmoids, 2);
}

std::shared_ptr<const ModelBody> load_kernel_model(Archive& archive, ModelParts parts, const BasisFunction& callable,
                                                   const KernelCallable& kernel) {
  const Index classes = std::ssize(parts.schema.classes);
  const Index outputs = std::ssize(parts.intercepts);
  if (outputs != (classes == 0 ? 1 : classes * (classes - 1) / 2)) damaged("classes");
  Machine machine;
  Index width = std::ssize(parts.schema.features);
  machine.basis_terms = archive.texts("basis.terms");
  if (!machine.basis_terms.empty()) {
    width = machine.basis.emplace(load_plan(archive, width, callable)).terms();
    if (width != std::ssize(machine.basis_terms)) damaged("basis.terms");
  }
  const bool tells_precomputed = archive.has_array("kernel.precomputed");
  machine.kernel = ResolvedKernel::load(archive, width, kernel);
  machine.tol = archive.take_reals("tol", 1)[0];
  machine.offsets = archive.take_reals("offsets", outputs);
  machine.planes = archive.take_reals("planes", parts.terms.empty() ? 0 : outputs * width);
  if (!machine.planes.empty() && !machine.kernel.is_linear()) damaged("planes");
  parts.support_rows = archive.take_integers("support_rows", Archive::any_size, 0, std::numeric_limits<Index>::max());
  const Index vectors = std::ssize(parts.support_rows);
  parts.support_vectors = load_vectors(archive, vectors, width, machine.planes.empty());
  if (!tells_precomputed) machine.kernel.precomputed = looks_precomputed(machine, parts.support_vectors.sparse);
  parts.dual = load_dual(archive, outputs, vectors);
  parts.sigmoids = archive.take_reals("sigmoids");
  if (!parts.sigmoids.empty() && (classes == 0 || std::ssize(parts.sigmoids) != 2 * outputs)) damaged("sigmoids");
  return kernel_model(std::move(parts), std::move(machine));
}

}  // namespace gramian::detail
