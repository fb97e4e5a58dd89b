// --test and --holdout, for `fit` and `tune`. Every rank makes each call on a Testing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/arguments/arguments.hpp"

namespace gramian::cli {

// The test file is read for the fitted model. This refuses, before the fit, one that is absent or is to be written.
void check_test_file(const FitCommand& command);

class Testing {
 public:
  // It borrows the context and the command.
  Testing(Context& context, const FitCommand& command, Data all);

  [[nodiscard]] const Data& training_data() const { return training_; }
  // Nothing, unless the command asks for a test. It adds what the reader says of the test file to `warnings`.
  [[nodiscard]] std::optional<Evaluation> score(const Model& model, std::vector<std::string>& warnings) const;

 private:
  Context& context_;
  const FitCommand& command_;
  Data training_;
  std::optional<Data> held_out_;
};

}  // namespace gramian::cli
