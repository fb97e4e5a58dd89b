// What a model remembers of its training data, so that it can read more of the same.
#pragma once

#include <gramian/data.hpp>
#include <span>
#include <string>
#include <vector>

#include "data/archive.hpp"
#include "data/stores.hpp"

namespace gramian::detail {

struct Schema {
  std::vector<std::string> features;
  bool named = false;
  Categories categories;
  std::string target;
  TableLayout layout;
  // Empty for a regression.
  std::vector<std::string> classes;
  // What predict() returns for each class.
  std::vector<double> class_values;
  bool text_classes = false;
  // For each feature's holes, or empty if the fit filled none.
  std::vector<double> fills = {};
  // Empty unless the terms are a formula's.
  std::string formula = {};
  // For each category, the weight of each level's rows. It is empty for a model that release 0.1 saved.
  std::map<Index, std::vector<double>> level_weights = {};

  // It sets everything but the classes, which the fit finds.
  static Schema of(const FeatureStore& x, const TargetStore& y);

  // Throws unless x has this schema's features, in its order.
  void require_match(const FeatureStore& x) const;

  void save(Archive& archive) const;
  static Schema load(Archive& archive);
};

// Refuses a model with categories, for a file whose format cannot hold text.
void require_no_categories(std::string_view file, const Schema& schema);

// What the names of columns are compared by. A # at the start is ignored, since it may also mark a header as a comment.
std::string name_key(std::string_view name);

// "x1" for position 0.
std::string default_name(Index position);

}  // namespace gramian::detail
