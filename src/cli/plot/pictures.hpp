// What goes into each picture.
#pragma once

#include <gramian/gramian.hpp>

#include "cli/plot/figure.hpp"
#include "cli/report/outcome.hpp"

namespace gramian::cli {

// The one that suits the kind and the number of features. `level` is that of a least-squares curve's interval.
Figure model_picture(Context& context, const Outcome& outcome, double level);

// The ROC curve, for two classes.
Figure roc_picture(const Outcome& outcome);

// `level` is that of the effect's intervals.
Figure effect_picture(const Model& model, Index feature, const Effect& effect, double level);

// A heat map, or a curve if only one option varies.
Figure search_picture(const Tuning& tuning);

// The values above 0 that a search tried of one option, from the strongest penalty to the weakest.
struct PenaltyPath {
  std::string option;
  std::vector<double> values;
};
// That of the lasso, or of a squared hinge's cost, if there are two values or more.
std::optional<PenaltyPath> searched_path(const Tuning& tuning);
// The coefficients along it, under the best of the other options. It fits them, so every rank must call it.
Figure path_picture(Context& context, const Tuning& tuning, const PenaltyPath& path, const Data& data,
                    const Control& control);

// Needs: a classifier of two numeric features.
Figure boundary_picture(const Outcome& outcome);

// The rest is shared among the pictures.

// With a little room on each side of the values that are finite.
Axis axis_around(std::string label, std::span<const double> values);
std::vector<double> evenly_spaced(double from, double to, Index count);
std::vector<double> feature_column(const Outcome& outcome, Index column);

// As in Outcome::classes.
std::string class_name(const Model& model, Index c);
Colour class_colour(Index c);

// Adds a mark for each row, by class if there are classes. Of very many rows it draws a sample, and says so.
// With `ring`, support vectors are ringed, if these are the rows that the model was fitted to.
void add_rows(Figure& figure, const Outcome& outcome, std::span<const double> x, std::span<const double> y, bool ring);

}  // namespace gramian::cli
