// Honest scores: on rows that the fit did not see, and beside those of a constant. docs/scores.md has the details.
#pragma once

#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/model.hpp>
#include <gramian/scores.hpp>
#include <span>

namespace gramian {

/// What evaluate() returns.
struct Evaluation {
  /// The model's scores.
  Scores scores;
  /// For each score, the best that one answer for every row would get. `confusion` and the largest error are not set.
  Scores constant;
};

/// Predicts `x`, and scores that against `y`. With many ranks, each makes the call with its own rows, and gets the
/// scores of them all.
GRAMIAN_API Evaluation evaluate(Context& context, const Model& model, const Features& x, const Targets& y,
                                const Control& control = {});

/// The same for predictions that are already made. The arguments are those of scores().
GRAMIAN_API Evaluation evaluate(Context& context, const Model& model, std::span<const double> predictions,
                                const Targets& y, std::span<const double> decision_values = {});

/// What hold_out() returns.
struct Holdout {
  /// All the rows, in their order, where those held out have a weight of 0. It may borrow what `x` and `y` do.
  Data train;
  /// A copy of the rows that are held out.
  Data test;
};

/// Keeps a share of the rows out of a fit, drawn by the context's seed. Where the target has few values, each gives
/// that share of its rows. Holes that were filled are filled again from `train` alone, and a level that only `test` has
/// becomes unknown_level. With many ranks, each makes the call with its own rows, and the draw is that of one process.
GRAMIAN_API Holdout hold_out(Context& context, const Features& x, const Targets& y, double share);

}  // namespace gramian
