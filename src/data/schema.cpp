#include "data/schema.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "common/rows.hpp"
#include "data/statistics.hpp"
#include "support/text.hpp"

namespace gramian::detail {

std::string default_name(Index position) { return fmt::format("x{}", position + 1); }

Schema Schema::of(const Features& x, const Targets& y) {
  const FeatureStore& store = DataAccess::store(x);
  Schema schema;
  schema.features = store.names;
  for (Index c = std::ssize(store.names); c < x.columns(); ++c) schema.features.push_back(default_name(c));
  schema.named = store.named;
  schema.target = DataAccess::store(y).name;
  schema.layout = store.layout;
  if (store.layout.width == 0) schema.layout = {x.columns() + 1, first_numbers(x.columns()), x.columns()};
  return schema;
}

std::vector<Index> Schema::find_classes(const Targets& y, std::string_view kind) {
  const TargetStore& store = DataAccess::store(y);
  require_finite(store.view.as_column(), "y");
  std::set<double> distinct;
  for (Index row = 0; row < y.size(); ++row) {
    distinct.insert(store.view[row]);
    if (std::ssize(distinct) > max_classes) {
      fail("{}: the target has more than {} classes; if it is a quantity, use least-squares", kind, max_classes);
    }
  }
  class_values.assign(distinct.begin(), distinct.end());
  for (const double value : class_values) classes.push_back(spelling(store, value));
  text_classes = store.text;
  if (classes.size() < 2) fail("{}: every row is of class {}; it takes two classes or more", kind, quote(classes[0]));

  std::vector<Index> class_of(y.size());
  for (Index row = 0; row < y.size(); ++row) {
    class_of[row] = std::ranges::lower_bound(class_values, store.view[row]) - class_values.begin();
  }
  return class_of;
}

void Schema::require_match(const Features& x) const {
  constexpr std::string_view advice = "read_data(path, model) reads a file's columns as the model needs them";
  const FeatureStore& store = DataAccess::store(x);
  if (x.columns() != std::ssize(features)) {
    fail("the model has {}, and x has {}; {}", counted(std::ssize(features), "feature"), x.columns(), advice);
  }
  if (!named || !store.named) return;
  for (Index c = 0; c < x.columns(); ++c) {
    if (lower_case(store.names[c]) != lower_case(features[c])) {
      fail("the model has {} where x has {}; {}", quote(features[c]), quote(store.names[c]), advice);
    }
  }
}

void Schema::save(Archive& archive) const {
  archive.put_texts("features", features);
  archive.put_text("features_named", named ? "true" : "false");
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
  TableLayout& layout = schema.layout;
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
