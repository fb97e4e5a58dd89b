#pragma once

#include "backend.hpp"
#include "cpu/buffer.hpp"

namespace gramian::backend::cpu {

// Some rows of [Φ y], by columns. It is filled again and again, so that it stays in cache.
class DesignChunk {
 public:
  DesignChunk(const Design& design, Index capacity);

  void fill(Index first, Index count);

  [[nodiscard]] double* terms() const { return values_.data(); }
  [[nodiscard]] double* targets() const { return &values_[design_.plan.terms() * stride_]; }
  [[nodiscard]] Index stride() const { return stride_; }

 private:
  const Design& design_;
  Index stride_;
  Buffer<double> inputs_;
  Buffer<double> values_;
};

}  // namespace gramian::backend::cpu
