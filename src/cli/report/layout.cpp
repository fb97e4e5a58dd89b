#include "cli/report/layout.hpp"

#include <algorithm>

namespace gramian::cli {
namespace {

std::size_t characters(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

std::string shown(const std::string& text) {
  return text.find_first_of("\t\n") != std::string::npos || escape_controls(text) != text ? quote(text) : text;
}

std::string and_more(std::size_t count, std::size_t most) {
  return count > most ? fmt::format("  ... and {} more; --json lists them all\n", count - most) : "";
}

std::string list_line(std::string_view name, std::span<const std::string> items) {
  if (items.empty()) return {};
  std::string text;
  for (const std::string& item : items.first(std::min(items.size(), most_listed))) {
    text += (text.empty() ? "" : ", ") + shown(item);
  }
  if (items.size() > most_listed) text += fmt::format(", ... ({} in all)", items.size());
  return line(name, "{}", text);
}

std::string category_line(const Model& model) {
  std::vector<std::string> categories;
  for (Index c = 0; c < std::ssize(model.features()); ++c) {
    const Index levels = std::ssize(model.levels(c));
    if (levels > 0) categories.push_back(fmt::format("{} ({})", shown(model.features()[c]), counted(levels, "level")));
  }
  return list_line("categories", categories);
}

std::string table(const std::vector<std::vector<std::string>>& rows, std::size_t texts) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], characters(row[c]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - characters(row[c]), ' ');
      text += "  " + (c < texts ? row[c] + padding : padding + row[c]);
    }
    text += '\n';
  }
  return text;
}

}  // namespace gramian::cli
