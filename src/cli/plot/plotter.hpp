#pragma once

#include <filesystem>
#include <string>

#include "cli/plot/figure.hpp"

namespace gramian::cli {

// Runs gramian-plot. It is a program apart so that gramian starts without loading PLplot, Cairo and their fonts, and
// because PLplot ends the process when it fails.
class Plotter {
 public:
  // Throws an Error if the program is not beside this one.
  Plotter();

  // Replaces the file, whose ending gives the format.
  void draw(const Figure& figure, const std::string& path) const;

 private:
  std::filesystem::path program_;
};

}  // namespace gramian::cli
