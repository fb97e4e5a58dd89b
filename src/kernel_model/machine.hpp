// Kernel expansions over shared support vectors: an SVM, or kernel ridge.
#pragma once

#include <optional>

#include "data/model_body.hpp"
#include "engines/feature_space.hpp"

namespace gramian::detail {

// What predicts, beside the support vectors and their coefficients.
struct Machine {
  std::optional<backend::BasisPlan> basis;
  std::vector<std::string> basis_terms;
  ResolvedKernel kernel;
  // The SVM's tolerance, or 0. Prediction takes float32 where that should change no output by more than half of it.
  double tol = 0;
  std::vector<double> offsets;
  // Under a linear kernel each output collapses to one point, and the offsets are those of the uncentred rows.
  std::vector<double> planes;

  [[nodiscard]] Index width() const { return std::ssize(kernel.centre); }
};

// What a solver found. Output o is offsets[o] + the dual's, whose points are training rows, and whose kernel is
// centred.
struct Learnt {
  backend::Expansion dual;
  std::vector<double> offsets;
  // Where the solver has them.
  std::vector<double> planes;
  std::vector<double> sigmoids;

  void add(std::span<const Index> rows, std::span<const double> weights, double offset,
           std::span<const double> plane = {});
};

// ---- machine.cpp ----

// It takes the training's schema, which can hold millions of names.
Model make_kernel_model(Training& training, const FeatureSpace& space, Learnt learnt, double tol);
// Gives a linear kernel's planes to the machine and, in the data's units, to the parts.
void collapse(const ResolvedBasis* basis, ModelParts& parts, Machine& machine);

// ---- machine_file.cpp ----

void save_machine(Archive& archive, const ModelParts& parts, const Machine& machine);
std::shared_ptr<const ModelBody> load_kernel_model(Archive& archive, ModelParts parts, const BasisFunction& callable,
                                                   const KernelCallable& kernel);

// ---- kernel_model.cpp ----

std::shared_ptr<const ModelBody> kernel_model(ModelParts parts, Machine machine);

}  // namespace gramian::detail
