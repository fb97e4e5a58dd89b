// One row against every point. Here the points take the lanes, and the row is read as its nonzeros.
#include <array>
#include <cstdint>
#include <memory>

#include "backend/backend.hpp"
#include "backend/host.hpp"
#include "common/rows.hpp"
#include "cpu/dual/point_table.hpp"

namespace gramian::backend {
namespace cpu {
namespace {

template <class T>
class PackedRowKernel final : public RowKernel {
 public:
  PackedRowKernel(const KernelPlan& plan, const Matrix& x, const Expansion& expansion)
      : plan_(plan), dimensions_(x.columns()) {
    if (x.rows() > UINT32_MAX) throw Error("one row at a time takes under 2^32 support vectors");
    for (Index o = 0; o < expansion.outputs(); ++o) {
      for (Index k = expansion.starts[o]; k < expansion.starts[o + 1]; ++k)
        terms_.push_back({static_cast<std::uint32_t>(expansion.points[k]), static_cast<T>(expansion.weights[k])});
      ends_.push_back(std::ssize(terms_));
    }
    const std::vector<Index> all = first_numbers(x.rows());
    side_ = panels_.pack(PointTable<T>(plan, x, all, choose_layout(plan, x, all), 1, {}), all, tiles_.width, 1);
  }

  [[nodiscard]] Index scratch_bytes() const override {
    return ((padded() + dimensions_) * bytes_of<T>)+(dimensions_ * bytes_of<std::int32_t>);
  }

  void expand(VectorView row, std::span<std::byte> scratch, std::span<double> outputs) const override {
    T* values = reinterpret_cast<T*>(scratch.data());
    T* coordinates = values + padded();
    auto* positions = reinterpret_cast<std::int32_t*>(coordinates + dimensions_);
    const bool every = by_distance(plan_.function.kind) && side_.scattered == nullptr;
    const std::array<Index, 2> starts{0, write_nonzeros(plan_, as_row(row), 0, every, coordinates, positions)};
    const T norm = half_norm(coordinates, starts[1]);
    tiles_.values(plan_.function, {dimensions_, coordinates, &norm, starts.data(), positions},
                  std::span(starts).first(1), side_, values, padded());

    Index k = 0;
    const auto term = [&](Index next) { return terms_[k + next].weight * values[terms_[k + next].point]; };
    for (Index o = 0; o < std::ssize(ends_); ++o) {
      // As in the tiles, only two terms meet in T. One sum would make each addition wait for the last.
      double even = 0;
      double odd = 0;
      for (; k + 4 <= ends_[o]; k += 4) {
        even += term(0) + term(1);
        odd += term(2) + term(3);
      }
      for (; k < ends_[o]; ++k) even += term(0);
      outputs[o] = even + odd;
    }
  }

 private:
  // With many classes these outweigh the points, so they are kept small.
  struct Term {
    std::uint32_t point;
    T weight;
  };

  [[nodiscard]] Index padded() const { return round_up(side_.count, tiles_.width); }

  const KernelPlan& plan_;
  const Tiles<T>& tiles_ = tiles<T>();
  Index dimensions_;
  std::vector<Term> terms_;
  std::vector<Index> ends_;
  Panels<T> panels_;
  PanelSide<T> side_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<RowKernel> row_kernel(const KernelPlan& plan, const Matrix& x, const Expansion& expansion,
                                      Precision precision) {
  if (precision == Precision::float32) return std::make_unique<cpu::PackedRowKernel<float>>(plan, x, expansion);
  return std::make_unique<cpu::PackedRowKernel<double>>(plan, x, expansion);
}

}  // namespace gramian::backend
