#include "ranks/agreement.hpp"

#include <cmath>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

// What the shares must have in common, in words.
std::vector<std::string> outline(const FeatureStore& x, const TargetStore& y) {
  const std::size_t hash = std::hash<std::string_view>{}(as_text(packed(x.names, x.categories)));
  return {counted(x.values.columns(), "feature"),
          x.values.sparse != nullptr ? "sparse rows" : "dense rows",
          fmt::format("names and levels with the digest {:x}", hash),
          counted(y.values.rows() > 0 ? y.values.columns() : 0, "target"),
          y.text ? "labels in words" : "targets in numbers",
          y.weights.columns() > 0 ? "weights" : "no weights"};
}

// A rank that has no rows takes the columns of rank `lead`.
void fill_empty_shares(const Group& group, int lead, FeatureStore& x, TargetStore& y) {
  auto shapes = std::tuple(x.values.columns(), x.values.sparse != nullptr, y.values.columns(), y.weights.columns());
  auto names = std::tuple(x.names, x.named, x.categories, y.name, y.text);
  group.broadcast(lead, shapes, names);
  if (x.values.rows() > 0 || y.values.rows() > 0) return;
  const auto [columns, sparse, targets, weights] = shapes;
  x.values = sparse ? Numbers(SparseMatrix{columns}) : Numbers({}, 0, columns);
  y.values = Numbers({}, 0, targets);
  y.weights = Numbers({}, 0, weights);
  std::tie(x.names, x.named, x.categories, y.name, y.text) = std::move(names);
}

}  // namespace

void agree_on_labels(const Group& group, TargetStore& y) {
  if (group.is_alone()) return;
  std::vector all = group.gather(y.spellings);
  const int first_in_words = group.first_with(y.text);
  if (first_in_words < group.size() && !y.text && !y.spellings.empty())
    fail("the ranks' targets differ: rank {} has words, and rank {} has numbers", first_in_words, group.rank());
  if (first_in_words == group.size()) {
    y.spellings.clear();
    for (auto& spellings : all) y.spellings.merge(spellings);
    return;
  }
  TargetBuilder builder;
  for (const auto& spellings : all) {
    for (const auto& [code, label] : spellings) builder.know_label(label);
  }
  for (Index row = 0; row < y.values.rows(); ++row) {
    const double code = y.values(row, 0);
    std::isnan(code) ? builder.add_number(code, {}) : static_cast<void>(builder.add_label(spelling(y, code)));
  }
  TargetStore recoded = std::move(builder).finish(y.name);
  recoded.weights = y.weights;
  y = std::move(recoded);
}

Data agreed_share(const RowSplit& split, const Features& features, const Targets& targets) {
  const Group& group = split.group;
  const int lead = group.first_with(features.rows() > 0);
  if (group.is_alone() || lead == group.size()) return {features, targets};
  FeatureStore x = DataAccess::store(features);
  TargetStore y = DataAccess::store(targets);
  const std::vector own = outline(x, y);
  std::vector leads = own;
  group.broadcast(lead, leads);
  if (const auto [mine, theirs] = std::ranges::mismatch(own, leads); mine != own.end() && features.rows() > 0)
    fail("the ranks' data differ: rank {} has {}, and rank {} has {}", lead, *theirs, group.rank(), *mine);
  if (group.any(features.rows() == 0)) fill_empty_shares(group, lead, x, y);
  agree_on_labels(group, y);
  if (x.file.empty()) x.first_row = split.own().first;
  return {DataAccess::adopt(std::move(x)), DataAccess::adopt(std::move(y))};
}

}  // namespace gramian::detail
