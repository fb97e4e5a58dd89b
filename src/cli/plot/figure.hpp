// A picture as data. gramian decides what is in it, and gramian-plot, which alone links to PLplot, draws it.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace gramian::cli {

// 0xRRGGBB
using Colour = int;

inline constexpr Colour ink = 0x222222;
inline constexpr Colour grey = 0x888888;
inline constexpr Colour white = 0xFFFFFF;

// `share` of the way from one to the other.
Colour blend(Colour from, Colour to, double share);

enum class Shape {
  // Marks at the points.
  dots,
  squares,
  triangles,
  diamonds,
  rings,
  // Through the points, with a gap at each NaN; or, if there is a field, where it equals `level`.
  line,
  dashes,
  // Inside the polygon.
  area,
  // A cell for each number of the field, in the colour that it indexes in the palette. Negative ones are left clear.
  cells,
  // `text`, centred on the one point.
  text
};

struct Layer {
  Shape shape = Shape::dots;
  Colour colour = ink;
  // Its entry in the legend, if it has one.
  std::string text = {};
  std::vector<double> x = {};
  std::vector<double> y = {};
  // Of a mark or a line, where 1 is usual.
  double size = 1;
  double opacity = 1;
  // A number for each x and each y, which are evenly spaced. y varies fastest.
  std::vector<double> field = {};
  double level = 0;
  std::vector<Colour> palette = {};

  void add(double at_x, double at_y) {
    x.push_back(at_x);
    y.push_back(at_y);
  }
};

struct Axis {
  std::string label;
  double from = 0;
  double to = 1;
  // If there are any, they stand at 0, 1, 2, ... in place of the numbers.
  std::vector<std::string> names = {};
  // Whether the numbers are days since 1970, to be shown as dates.
  bool has_dates = false;
};

struct Figure {
  std::string title;
  Axis x;
  Axis y;
  // From the bottom up.
  std::vector<Layer> layers = {};
};

// The part inside the axes, in pixels.
inline constexpr double frame_width = 540;
inline constexpr double frame_height = 420;

std::string encode(const Figure& figure);
Figure decode(std::string_view bytes);

// "svg" or "png". Any other ending is an OptionError.
std::string check_picture_name(const std::string& path);

}  // namespace gramian::cli
