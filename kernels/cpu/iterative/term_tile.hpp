// A few rows of Φ, by rows and with no whitening. Even with ten thousand terms they stay in the cache between the two
// products, which a DesignChunk, laid out for SYRK, would not.
#pragma once

#include <deque>

#include "cpu/dual/point_table.hpp"
#include "cpu/gram/design_chunk.hpp"
#include "cpu/iterative/block_pass.hpp"

namespace gramian::backend::cpu {

// What the tiles of all the threads share. It borrows the plan and x.
struct TilePlan {
  TilePlan(const BasisPlan& whole, const Matrix& x);
  TilePlan(const TilePlan&) = delete;
  TilePlan& operator=(const TilePlan&) = delete;
  ~TilePlan() = default;

  const BasisPlan& plan;
  // The plan without its layers, and where each of its terms stands in the whole.
  BasisPlan products;
  std::vector<Index> places;
  Design design;
  const LayerCentres no_centres;
  // Each layer's centres, packed once.
  std::deque<Panels<double>> panels;
  std::vector<PanelSide<double>> centres;
  // The numbers from one row of a tile to the next, those before the first so that the first layer is aligned, and the
  // most rows.
  Index stride;
  Index lead;
  Index rows;
};

class TermTile final : public TermBlock {
 public:
  explicit TermTile(const TilePlan& shared);

  void load(Index first, Index count) override;
  void multiply(const double* v, Index outputs, double* values) override;
  void add_products(const double* values, Index outputs, bool squared, double* products) override;
  // Adds `factor` times one of the loaded rows to `sum`.
  void add_row(Index i, double factor, double* sum) const;

 private:
  void write_layer(const Layer& layer, const PanelSide<double>& centres);

  const TilePlan& shared_;
  DesignChunk chunk_;
  std::vector<Index> numbers_;
  Buffer<double> memory_;
  double* values_;
};

}  // namespace gramian::backend::cpu
