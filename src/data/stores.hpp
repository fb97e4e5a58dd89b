// What stands behind Features and Targets.
#pragma once

#include <gramian/data.hpp>
#include <map>
#include <string>
#include <vector>

namespace gramian::detail {

// Where a table kept its columns, so that another without a header can be read the same way. Positions are 0-based.
struct TableLayout {
  Index width = 0;
  std::vector<Index> features;
  Index target = 0;
};

struct FeatureStore {
  MatrixView view;
  std::vector<std::string> names = {};
  // Whether the user chose the names, so that they must match at prediction.
  bool named = false;
  TableLayout layout = {};
  std::vector<std::string> warnings = {};
  std::vector<double> owned = {};
};

struct TargetStore {
  VectorView view;
  std::string name = {};
  // If so, a value is the position of its label in sorted order.
  bool text = false;
  // How values were first spelled. It is complete for text, and for up to max_classes numbers.
  std::map<double, std::string> spellings = {};
  std::vector<double> owned = {};
};

// All pairs of 1,000 classes are half a million problems. More is nearly always a continuous target.
inline constexpr Index max_classes = 1000;

struct DataAccess {
  static const FeatureStore& store(const Features& x) { return *x.store_; }
  static const TargetStore& store(const Targets& y) { return *y.store_; }
  // These point the store's view at its own numbers, which lie by rows.
  static Features adopt(FeatureStore store, Index rows, Index columns);
  static Targets adopt(TargetStore store);
};

// Gathers targets as a reader meets them.
class TargetBuilder {
 public:
  void add_number(double value, std::string_view spelling);
  // Returns whether the label is new.
  bool add_label(std::string_view label);
  [[nodiscard]] Index size() const { return std::ssize(store_.owned); }
  Targets finish(std::string name = {}) &&;

 private:
  TargetStore store_;
  std::map<std::string, Index, std::less<>> first_seen_;
};

// How the value was spelled, or its shortest exact digits.
std::string spelling(const TargetStore& y, double value);

}  // namespace gramian::detail
