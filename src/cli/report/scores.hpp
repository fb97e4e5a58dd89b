// A model's scores beside a constant's, for every command that has targets.
#pragma once

#include <gramian/evaluation.hpp>
#include <gramian/explanation.hpp>
#include <optional>
#include <string>

#include "cli/report/json.hpp"

namespace gramian::cli {

// It goes on from the middle of a line, and ends that line even if there are no scores. `rows` is the number that were
// predicted, where the report has told it.
std::string score_text(const Model& model, const std::optional<Evaluation>& found, Index rows);
// For a regression. It counts the rows that were predicted, so it does not suit a holdout.
std::string largest_error_line(const std::optional<Evaluation>& found);
Json score_keys(const Model& model, const std::optional<Evaluation>& found);

std::string importance_text(const Model& model, const Importance& found);
Json importance_keys(const Model& model, const Importance& found);

}  // namespace gramian::cli
