// How a model's answers compare with the targets.
#pragma once

#include <gramian/gramian.hpp>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "ranks/collective/group.hpp"

namespace gramian::cli {

// Each row's position in Model::classes(). A label that the model lacks has the position after the last.
std::vector<Index> true_classes(const Model& model, const Targets& y);
std::vector<Index> predicted_classes(const Model& model, std::span<const double> answers);

struct Confusion {
  double accuracy = 0;
  // A row for each true class and a column for each predicted one. If some labels are not the model's, one more row.
  std::vector<std::vector<Index>> counts;
};

struct ErrorFigures {
  double rmse = 0;
  double mae = 0;
  double r_squared = 0;
  double max_error = 0;
  Index worst_row = 0;
};

using Scores = std::variant<std::monostate, Confusion, ErrorFigures>;

// `answers` are those of predict(). With no targets there are no scores. They are those of all the group's rows.
Scores compare(const Model& model, std::span<const double> answers, const Targets& y, const detail::Group& group = {});

}  // namespace gramian::cli
