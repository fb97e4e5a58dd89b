#include "data/schema.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/rows.hpp"
#include "options/formula/outline.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace gramian::detail {
namespace {

std::string checked_formula(std::string formula, std::span<const std::string> features) {
  try {
    formula_columns(formula, features);
  } catch (const Error&) {
    damaged("formula");
  }
  return formula;
}

}  // namespace

std::string default_name(Index position) { return fmt::format("x{}", position + 1); }

std::string name_key(std::string_view name) {
  name = trim(name);
  return folded(name.size() > 1 && name.starts_with('#') ? trim(name.substr(1)) : name);
}

void require_no_categories(std::string_view file, const Schema& schema) {
  if (schema.categories.empty()) return;
  fail("{}: the model's {} is a category, and only a table can give its levels", file,
       quote(schema.features[schema.categories.begin()->first]));
}

Schema Schema::of(const FeatureStore& x, const TargetStore& y) {
  const Index columns = x.values.columns();
  Schema schema;
  schema.features = x.names;
  for (Index c = std::ssize(x.names); c < columns; ++c) schema.features.push_back(default_name(c));
  schema.named = x.named;
  schema.categories = x.categories;
  schema.fills = x.fills;
  schema.target = y.name;
  schema.layout = x.layout;
  if (x.layout.width == 0) schema.layout = {columns, first_numbers(columns)};
  // A target that came from elsewhere is looked for after the last column.
  if (schema.layout.target == no_column) schema.layout.target = schema.layout.width++;
  return schema;
}

void Schema::require_match(const FeatureStore& x) const {
  constexpr std::string_view advice = "read_data(path, model) reads a file's columns as the model needs them";
  if (x.values.columns() != std::ssize(features)) {
    fail("the model has {}, and x has {}; {}", counted(std::ssize(features), "feature"), x.values.columns(), advice);
  }
  for (Index c = 0; named && x.named && c < std::ssize(features); ++c) {
    if (x.names[c] != features[c] && name_key(x.names[c]) != name_key(features[c])) {
      fail("the model has {} where x has {}; {}", quote(features[c]), quote(x.names[c]), advice);
    }
  }
  // Plain numbers are taken to be the model's codes.
  for (const auto& [column, levels] : x.categories) {
    if (!std::ranges::equal(levels, levels_of(categories, column, std::ssize(features)))) {
      fail("the levels of {} in x are not the model's; {}", quote(features[column]), advice);
    }
  }
}

void Schema::save(Archive& archive) const {
  archive.put_texts("features", features);
  archive.put_text("features_named", named ? "true" : "false");
  std::vector<Index> columns;
  for (const auto& [column, levels] : categories) {
    columns.push_back(column);
    archive.put_texts(fmt::format("levels.{}", column), levels);
  }
  archive.put("categories", columns);
  for (const auto& [column, weights] : level_weights) archive.put(fmt::format("level_weights.{}", column), weights);
  if (!fills.empty()) archive.put("fills", fills);
  archive.put_text("table.indexed", layout.indexed ? "true" : "false");
  archive.put("table.dropped", layout.dropped);
  archive.put_text("table.scores_target", layout.scores_target ? "true" : "false");
  if (layout.holes) archive.put_texts("table.holes", *layout.holes);
  if (layout.thousands != 0) archive.put_text("table.thousands", {layout.thousands});
  if (!layout.dates.empty()) archive.put("table.dates", layout.dates);
  if (!layout.numbered.empty()) archive.put("table.numbered", layout.numbered);
  if (!formula.empty()) archive.put_text("formula", formula);
  archive.put_text("target", target);
  archive.put("table.width", std::vector{layout.width});
  archive.put("table.features", layout.features);
  archive.put("table.target", std::vector{layout.target});
  archive.put_texts("classes", classes);
  archive.put_text("classes_are_text", text_classes ? "true" : "false");
  archive.put("class_values", class_values);
}

Schema Schema::load(Archive& archive) {
  Schema schema;
  schema.features = archive.texts("features");
  if (schema.features.empty()) damaged("features");
  schema.named = archive.text("features_named") == "true";
  schema.target = archive.text("target");
  const Index count = std::ssize(schema.features);
  for (const Index column : archive.take_integers("categories", Archive::any_size, 0, count - 1)) {
    schema.categories[column] = archive.texts(fmt::format("levels.{}", column));
    if (schema.categories[column].empty()) damaged("levels");
    const std::string key = fmt::format("level_weights.{}", column);
    if (!archive.has_array(key)) continue;
    schema.level_weights[column] = archive.take_reals(key, std::ssize(schema.categories[column]));
    if (std::ranges::min(schema.level_weights[column]) < 0) damaged(key);
  }
  if (archive.has_array("fills")) schema.fills = archive.take_reals("fills", count);
  for (const auto& [column, levels] : schema.categories) {
    const double code = schema.fills.empty() ? 0 : schema.fills[column];
    if (code < 0 || code >= static_cast<double>(levels.size()) || code != std::floor(code)) damaged("fills");
  }
  TableLayout& layout = schema.layout;
  layout.indexed = archive.text("table.indexed") == "true";
  layout.dropped = archive.take_integers("table.dropped", Archive::any_size, 0, std::numeric_limits<Index>::max());
  layout.scores_target = archive.text("table.scores_target") == "true";
  if (archive.has_text("table.holes")) layout.holes = archive.texts("table.holes");
  if (archive.has_text("table.thousands")) layout.thousands = archive.text("table.thousands") == "," ? ',' : '.';
  for (const auto& [key, places] : {std::pair{"table.dates", &layout.dates}, {"table.numbered", &layout.numbered}}) {
    if (archive.has_array(key)) *places = archive.take_integers(key, Archive::any_size, 0, count - 1);
  }
  if (archive.has_text("formula")) schema.formula = checked_formula(archive.text("formula"), schema.features);
  layout.width = archive.take_integers("table.width", 1, count + 1, std::numeric_limits<Index>::max())[0];
  layout.features = archive.take_integers("table.features", count, 0, layout.width - 1);
  layout.target = archive.take_integers("table.target", 1, 0, layout.width - 1)[0];
  if (std::ranges::count(layout.features, layout.target) > 0) damaged("table.target");
  schema.classes = archive.texts("classes");
  schema.text_classes = archive.text("classes_are_text") == "true";
  schema.class_values = archive.take_reals("class_values", std::ssize(schema.classes));
  if (!std::ranges::is_sorted(schema.class_values)) damaged("class_values");
  return schema;
}

}  // namespace gramian::detail
