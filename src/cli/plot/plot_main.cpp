// gramian-plot svg|png: draws the Figure on standard input, to standard output. gramian runs it.
//
// Everything is placed in pixels, and only the axes know the data's units, so PLplot never meets extreme numbers.
#include <plplot.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>

#include "cli/plot/figure.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian::cli {
namespace {

// In pixels.
constexpr double left = 100;
constexpr double bottom = 64;
constexpr double page_width = 840;
constexpr double page_height = 530;

// Users' text, cut to `most` characters, with nothing in it that PLplot would obey. Its driver escapes the markup.
std::string literal(const std::string& text, int most) {
  if (!is_utf8(text)) return "?";
  std::string safe;
  for (const char c : text) {
    if ((c & 0xC0) != 0x80 && most-- == 0) return safe + "…";
    safe += c == '#' ? "##" : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return safe;
}

void use_colour(Colour colour, double opacity = 1) {
  plscol0a(1, colour >> 16, (colour >> 8) & 255, colour & 255, opacity);
  plcol0(1);
}

// The window is in pixels from the frame's corner. What is drawn is clipped to the frame, or else to the page.
void clip(bool to_frame) {
  const double x0 = to_frame ? 0 : -left;
  const double y0 = to_frame ? 0 : -bottom;
  const double x1 = to_frame ? frame_width : page_width - left;
  const double y1 = to_frame ? frame_height : page_height - bottom;
  plvpor((x0 + left) / page_width, (x1 + left) / page_width, (y0 + bottom) / page_height, (y1 + bottom) / page_height);
  plwind(x0, x1, y0, y1);
}

// `align` is 0 for the text's start at the point, and 1 for its end.
void put_text(double x, double y, double align, const std::string& text, double size = 1, bool upright = false) {
  plschr(0, 0.78 * size);
  if (!text.empty()) plptex(x, y, upright ? 0 : 1, upright ? 1 : 0, align, text.c_str());
}

void stroke(std::span<const double> x, std::span<const double> y) {
  for (std::size_t from = 0, to = 0; from < y.size(); from = to + 1) {
    to = std::ranges::find_if(y.subspan(from), [](double value) { return std::isnan(value); }) -
         y.subspan(from).begin() + from;
    if (to > from + 1) plline(static_cast<PLINT>(to - from), &x[from], &y[from]);
  }
}

void put_mark(const Layer& layer, double x, double y) {
  // Corners, radius, and the first corner's angle in turns, for each shape up to the ring.
  constexpr std::array<std::tuple<int, double, double>, 5> polygons{
      {{12, 3.8, 0}, {4, 4.6, 0.125}, {3, 5.2, 0.25}, {4, 4.8, 0}, {24, 8, 0}}};
  const auto [corners, radius, turn] = polygons.at(static_cast<std::size_t>(layer.shape));
  Layer outline;
  for (int k = 0; k <= corners; ++k) {
    const double angle = 2 * std::numbers::pi * (turn + (1.0 * k / corners));
    outline.add(x + (layer.size * radius * std::cos(angle)), y + (layer.size * radius * std::sin(angle)));
  }
  (layer.shape == Shape::rings ? plline : plfill)(corners + 1, outline.x.data(), outline.y.data());
}

void put_field(const Layer& layer) {
  const auto width = static_cast<PLINT>(layer.x.size());
  const auto height = static_cast<PLINT>(layer.y.size());
  std::vector<const double*> columns(width);
  for (std::size_t k = 0; k < columns.size(); ++k) columns[k] = &layer.field.at(k * height);
  if (layer.shape != Shape::cells) {
    PLcGrid grid{const_cast<double*>(layer.x.data()), const_cast<double*>(layer.y.data()), nullptr, width, height, 0};
    plcont(columns.data(), width, height, 1, width, 1, height, &layer.level, 1, pltr1, &grid);
    return;
  }
  // One colour more than is used, so that each index falls in the middle of its own.
  const auto count = static_cast<PLINT>(layer.palette.size()) + 1;
  std::array<std::vector<PLINT>, 3> channels;
  for (int k = 0; k < count; ++k) {
    for (int c = 0; c < 3; ++c) channels[c].push_back((layer.palette[k % (count - 1)] >> (16 - (8 * c))) & 255);
  }
  plscmap1(channels[0].data(), channels[1].data(), channels[2].data(), count);
  plimagefr(columns.data(), width, height, layer.x.front(), layer.x.back(), layer.y.front(), layer.y.back(), -0.5,
            count - 0.5, -0.5, count - 0.5, nullptr, nullptr);
}

// Needs: a layer in pixels.
void put_layer(const Layer& layer) {
  use_colour(layer.colour, layer.opacity);
  plwidth(layer.shape < Shape::rings || layer.shape == Shape::area ? 0.5 : 1.2 * layer.size);
  const PLINT mark = 2200;  // micrometres
  const PLINT space = 1400;
  plstyl(layer.shape == Shape::dashes ? 1 : 0, &mark, &space);
  if (!layer.field.empty()) {
    put_field(layer);
  } else if (layer.shape <= Shape::rings) {
    for (std::size_t k = 0; k < layer.x.size(); ++k) put_mark(layer, layer.x[k], layer.y[k]);
  } else if (layer.shape == Shape::area) {
    if (layer.x.size() > 2) plfill(static_cast<PLINT>(layer.x.size()), layer.x.data(), layer.y.data());
  } else if (layer.shape == Shape::text) {
    put_text(layer.x.at(0), layer.y.at(0), 0.5, literal(layer.text, 20), 0.9 * layer.size);
  } else {
    stroke(layer.x, layer.y);
  }
}

// PLplot's own coordinates are integers, so what lies far outside the frame is brought nearer.
double pixel(const Axis& axis, double length, double value) {
  return length * std::clamp((value - axis.from) / (axis.to - axis.from), -0.1, 1.1);
}

std::string date_text(double days) {
  const auto whole = static_cast<int>(std::floor(days));
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(whole))};
  const auto minutes = static_cast<int>(std::lround((days - whole) * 24 * 60));
  if (minutes != 0) return fmt::format("{:02}:{:02}", minutes / 60, minutes % 60);
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

// Ticks at the starts of months, or of years, for an axis of dates that spans several.
std::vector<std::pair<double, std::string>> month_ticks(const Axis& axis) {
  namespace chrono = std::chrono;
  const double least = (axis.to - axis.from) / 30.4 / 7;
  int step = 1;
  for (const int longer : {2, 3, 6, 12, 24, 60, 120, 600, 1200, 12'000, 24'000}) step = step < least ? longer : step;
  const chrono::year_month_day start{chrono::sys_days(chrono::days(static_cast<int>(axis.from)))};
  std::vector<std::pair<double, std::string>> found;
  for (int count = std::max(static_cast<int>(start.year()), 0) * 12 / step * step;; count += step) {
    const chrono::sys_days first = chrono::year(count / 12) / ((count % 12) + 1) / 1;
    const auto days = static_cast<double>(first.time_since_epoch().count());
    if (days > axis.to) return found;
    if (days < axis.from) continue;
    found.emplace_back(days,
                       step < 12 ? fmt::format("{}-{:02}", count / 12, (count % 12) + 1) : fmt::to_string(count / 12));
  }
}

// Each tick's value and text: the names that there is room for, or the multiples of 1, 2 or 5 times a power of ten.
std::vector<std::pair<double, std::string>> ticks(const Axis& axis, bool across) {
  std::vector<std::pair<double, std::string>> found;
  if (!axis.names.empty()) {
    const std::size_t stride = ((axis.names.size() - 1) / (across ? 10 : 26)) + 1;
    const int room = across ? static_cast<int>(70 * stride / axis.names.size()) : axis.label.empty() ? 11 : 9;
    for (std::size_t k = 0; k < axis.names.size(); k += stride) found.emplace_back(k, literal(axis.names[k], room));
    return found;
  }
  const double size = std::max(std::abs(axis.from), std::abs(axis.to));
  // A date's year has four digits, so no date is further from 1970 than this many days.
  const bool has_dates = axis.has_dates && size < 4e6;
  if (has_dates && axis.to - axis.from > 90) return month_ticks(axis);
  // Numbers that differ only in their late digits are long, and fewer fit.
  const double least = (axis.to - axis.from) / (across && (has_dates || size > 1e3 * (axis.to - axis.from)) ? 4 : 8);
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double step = power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
  const double first = std::ceil(axis.from / step);
  for (int k = 0; k < 10 && (first + k) * step <= axis.to; ++k) {
    const double value = (first + k) * step;
    const int digits = std::max(10, static_cast<int>(std::log10(size / step)) + 2);
    found.emplace_back(value, has_dates ? date_text(value) : fmt::format("{:.{}g}", value, digits));
  }
  return found;
}

void put_frame(const Figure& figure) {
  put_layer({Shape::line, ink, "", {0, frame_width, frame_width, 0, 0}, {0, 0, frame_height, frame_height, 0}, 0.8});
  for (const auto& [value, text] : ticks(figure.x, true)) {
    const double x = pixel(figure.x, frame_width, value);
    pljoin(x, 0, x, -5);
    put_text(x, -17, 0.5, text, 0.9);
  }
  double widest = 0;
  for (const auto& [value, text] : ticks(figure.y, false)) {
    widest = std::max(widest, 7.5 * static_cast<double>(text.size()));
    const double y = pixel(figure.y, frame_height, value);
    pljoin(0, y, -5, y);
    put_text(-9, y, 1, text, text.size() > 8 ? 0.75 : 0.9);
  }
  put_text(frame_width / 2, -44, 0.5, literal(figure.x.label, 60));
  put_text(std::max(12 - left, -28 - widest), frame_height / 2, 0.5, literal(figure.y.label, 45), 1, true);
  put_text(0, frame_height + 22, 0, literal(figure.title, 75), 1.1);
}

void put_legend(const Figure& figure) {
  constexpr double x = frame_width + 26;
  double y = frame_height - 10;
  for (const Layer& layer : figure.layers) {
    if (layer.text.empty() || layer.x.empty() || layer.shape == Shape::text) continue;
    if (y < -30) return put_text(x + 20, y, 0, "…");
    Layer sample{layer.shape, layer.colour, "", {x}, {y}};
    if (layer.shape == Shape::area) {
      sample = {layer.shape, layer.colour, "", {x - 10, x + 10, x + 10, x - 10}, {y - 6, y - 6, y + 6, y + 6},
                1,           layer.opacity};
    } else if (layer.shape > Shape::rings) {
      sample = {layer.shape, layer.colour, "", {x - 12, x + 12}, {y, y}, layer.size};
    }
    put_layer(sample);
    use_colour(ink);
    put_text(x + 20, y, 0, literal(layer.text, 24), 0.85);
    y -= 22;
  }
}

// Asked for a driver that it lacks, PLplot would prompt for another.
void require_driver(const std::string& driver) {
  int count = 128;
  std::vector<const char*> descriptions(count);
  std::vector<const char*> names(count);
  const char** description_list = descriptions.data();
  const char** name_list = names.data();
  plgDevs(&description_list, &name_list, &count);
  if (std::count(names.begin(), names.begin() + count, driver) == 0) {
    fail("PLplot has no {} driver; on Debian, install plplot-driver-cairo", driver);
  }
}

void draw(const Figure& figure, const std::string& format) {
  require_driver(format + "cairo");
  plsdev((format + "cairo").c_str());
  plsfile(stdout);
  plspage(0, 0, static_cast<PLINT>(page_width), static_cast<PLINT>(page_height), 0, 0);
  plscolbg(255, 255, 255);
  plinit();
  pladv(0);
  clip(true);
  for (Layer layer : figure.layers) {
    for (double& x : layer.x) x = pixel(figure.x, frame_width, x);
    for (double& y : layer.y) y = pixel(figure.y, frame_height, y);
    put_layer(layer);
  }
  clip(false);
  put_frame(figure);
  put_legend(figure);
  plend1();
}

}  // namespace
}  // namespace gramian::cli

int main(int argc, char** argv) {
  const std::string format = argc == 2 ? argv[1] : "";
  if (format != "svg" && format != "png") {
    fmt::print(stderr, "gramian-plot draws for gramian; see gramian plot --help\n");
    return 2;
  }
  try {
    gramian::cli::draw(gramian::cli::decode(gramian::read_file("-")), format);
  } catch (const std::exception& error) {
    fmt::print(stderr, "gramian: {}\n", error.what());
    return 1;
  }
  // The font libraries keep threads and caches, which are not safe to unload.
  std::_Exit(std::fflush(nullptr) == 0 ? 0 : 1);
}
