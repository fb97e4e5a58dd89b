// What a model's file says and Model does not show. docs/model-format.md names the entries.
#pragma once

#include <gramian/model.hpp>
#include <string>

namespace gramian::cli {

struct ModelFacts {
  // The target column's name, or "y".
  std::string target;
  // Its name on the command line. It is empty, and the rest means nothing, for a kind that has none.
  std::string kernel;
  double gamma = 0;
  Index degree = 0;
  double coef0 = 0;
  double kernel_scale = 1;
  double tol = 0;
};

ModelFacts facts_of(const Model& model);

}  // namespace gramian::cli
