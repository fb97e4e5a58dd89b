// What stands behind a Model. Each kind derives from it.
#pragma once

#include <functional>
#include <gramian/model.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/archive.hpp"
#include "data/schema.hpp"
#include "runtime/runtime.hpp"

namespace gramian::detail {

// One thread's means of scoring single rows, with all of its memory in hand.
class RowScorer {
 public:
  virtual ~RowScorer() = default;
  // Needs: a finite row of the right size.
  virtual void score(VectorView row, std::span<double> outputs) = 0;
};

// The parts that a Model shows. What a kind lacks stays empty.
struct ModelParts {
  Schema schema;
  std::vector<double> intercepts;
  std::vector<std::string> terms;
  // A row of terms.size() for each output.
  std::vector<double> coefficients;
  // By rows.
  std::vector<double> support_vectors;
  std::vector<Index> support_rows;
  backend::Expansion dual;
};

class ModelBody : public ModelParts {
 public:
  explicit ModelBody(ModelParts parts) : ModelParts(std::move(parts)) {}
  ModelBody(const ModelBody&) = delete;
  ModelBody& operator=(const ModelBody&) = delete;
  virtual ~ModelBody() = default;

  static Model wrap(std::shared_ptr<const ModelBody> body) { return Model(std::move(body)); }
  static const ModelBody& of(const Model& model) { return *model.body_; }

  // Receives the outputs of some rows, row after row. Calls come in order.
  using Sink = std::function<void(std::span<const double> outputs)>;

  [[nodiscard]] virtual std::string_view kind() const = 0;
  virtual void score(Runtime& runtime, const MatrixView& x, const Sink& sink, const backend::Watch& watch) const = 0;
  [[nodiscard]] virtual std::unique_ptr<RowScorer> row_scorer() const = 0;
  // All but the kind and the schema.
  virtual void save(Archive& archive) const = 0;

  [[nodiscard]] Index outputs() const { return std::ssize(intercepts); }
  [[nodiscard]] Index features() const { return std::ssize(schema.features); }
  [[nodiscard]] MatrixView support_view() const {
    return MatrixView::by_rows(support_vectors.data(), std::ssize(support_rows), features());
  }
  [[nodiscard]] DualFunction dual_function(Index output) const {
    if (dual.outputs() == 0) return {};
    const Index first = dual.starts[output];
    const Index count = dual.starts[output + 1] - first;
    return {std::span(dual.points).subspan(first, count), std::span(dual.weights).subspan(first, count)};
  }
};

}  // namespace gramian::detail
