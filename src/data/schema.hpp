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
  std::string target;
  TableLayout layout;
  // Empty for a regression.
  std::vector<std::string> classes;
  // What predict() returns for each class.
  std::vector<double> class_values;
  bool text_classes = false;

  static Schema of(const Features& x, const Targets& y);
  // Sets the classes, and returns the class of each row.
  std::vector<Index> find_classes(const Targets& y, std::string_view kind);

  // Throws unless x has this schema's features, in its order.
  void require_match(const Features& x) const;

  void save(Archive& archive) const;
  static Schema load(Archive& archive);
};

// "x1" for position 0.
std::string default_name(Index position);

}  // namespace gramian::detail
