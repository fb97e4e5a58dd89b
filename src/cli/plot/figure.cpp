#include "cli/plot/figure.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace gramian::cli {

// NOLINTBEGIN(misc-use-internal-linkage): the JSON library finds these by their arguments' namespace
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, shape, colour, text, x, y, size, opacity, field, level, palette)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Axis, label, from, to, names, has_dates)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figure, title, x, y, layers)
// NOLINTEND(misc-use-internal-linkage)

Colour blend(Colour from, Colour to, double share) {
  Colour mixed = 0;
  for (const int shift : {0, 8, 16}) {
    mixed |= static_cast<int>(std::lround(std::lerp((from >> shift) & 255, (to >> shift) & 255, share))) << shift;
  }
  return mixed;
}

// MessagePack has NaN, which JSON lacks.
std::string encode(const Figure& figure) {
  std::string bytes;
  nlohmann::json::to_msgpack(figure, bytes);
  return bytes;
}

Figure decode(std::string_view bytes) { return nlohmann::json::from_msgpack(bytes).get<Figure>(); }

std::string check_picture_name(const std::string& path) {
  for (const char* format : {"svg", "png"}) {
    if (lower_case(path).ends_with(std::string(".") + format)) return format;
  }
  fail<OptionError>("a picture's name must end in .svg or .png; got {}", quote(path));
}

}  // namespace gramian::cli
