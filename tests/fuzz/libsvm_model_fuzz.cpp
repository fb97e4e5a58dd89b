// LIBSVM's model files.
#include "fuzz.hpp"

void fuzz(std::string_view input) {
  if (input.starts_with("svm_type")) gramian::test::use_model(input);
}
