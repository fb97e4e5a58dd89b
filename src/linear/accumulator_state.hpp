// What stands behind an Accumulator. Neither part changes once it is made, so copies share them.
#pragma once

#include <gramian/least_squares.hpp>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "basis/resolved_basis.hpp"

namespace gramian {
namespace detail {

// The range within which a column's terms hold.
struct ColumnRange {
  Index column;
  double least;
  double greatest;
};

// What the first chunk settles.
struct LearntTerms {
  Schema schema;
  ResolvedBasis basis;
  Index targets = 0;
  std::vector<std::string> warnings = {};
  // For the columns whose terms are of use only there.
  std::vector<ColumnRange> ranges = {};

  [[nodiscard]] Index width() const { return basis.plan.terms() + targets; }
};

}  // namespace detail

struct Accumulator::State {
  std::shared_ptr<const detail::LearntTerms> learnt;
  // The triangle R of √W[Φ Y]. It is square.
  backend::Dense triangle{learnt->width(), learnt->width()};
  Index rows = 0;
  double total_weight = 0;
  // As Schema::level_weights.
  std::map<Index, std::vector<double>> level_weights = {};
  // Whether some rows lay well outside the ranges.
  bool strayed = false;
};

}  // namespace gramian
