// From decision values to probabilities.
#pragma once

#include <gramian/views.hpp>
#include <span>

namespace gramian::detail {

// P(the pair's second class) = 1 / (1 + exp(−slope · f − offset))
struct Calibration {
  double slope = 0;
  double offset = 0;
};

// Fits the sigmoid to decision values f by maximum likelihood (Platt 1999). `y` is −1 or 1. As in Platt's paper, the
// target probabilities are a little above 0 and below 1, which keeps the slope finite for separated classes.
Calibration calibrate(std::span<const double> f, std::span<const double> y, std::span<const double> weights);

// Gives `shares` the probabilities of the classes that agree best with those of each pair (Wu, Lin and Weng 2004, their
// second method).
// `sigmoids` has a slope and an offset for each pair. Needs: classes² numbers of scratch.
void couple(std::span<const double> f, std::span<const double> sigmoids, std::span<double> scratch,
            std::span<double> shares);

}  // namespace gramian::detail
