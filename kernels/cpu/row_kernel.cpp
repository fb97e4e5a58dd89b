// One row against every point. Here the points take the lanes, and the row is read as its nonzeros.
#include <array>
#include <cstdint>
#include <memory>

#include "backend.hpp"
#include "common/rows.hpp"
#include "cpu/point_table.hpp"

namespace gramian::backend {
namespace cpu {
namespace {

template <class T>
class PackedRowKernel final : public RowKernel {
 public:
  PackedRowKernel(const KernelPlan& plan, const Matrix& x) : plan_(plan), dimensions_(x.columns()) {
    const std::vector<Index> all = first_numbers(x.rows());
    side_ = panels_.pack(PointTable<T>(plan, x, all, choose_layout(plan, x, all), 1, {}), all, tiles_.width, 1);
  }

  [[nodiscard]] Index scratch_bytes() const override {
    return ((padded() + dimensions_) * bytes_of<T>)+(dimensions_ * bytes_of<std::int32_t>);
  }

  void expand(VectorView row, const Expansion& expansion, std::span<std::byte> scratch,
              std::span<double> outputs) const override {
    T* values = reinterpret_cast<T*>(scratch.data());
    T* coordinates = values + padded();
    auto* positions = reinterpret_cast<std::int32_t*>(coordinates + dimensions_);
    const bool every = by_distance(plan_.function.kind) && side_.scattered == nullptr;
    const std::array<Index, 2> starts{0, write_nonzeros(plan_, as_row(row), 0, every, coordinates, positions)};
    const T norm = half_norm(coordinates, starts[1]);
    tiles_.values(plan_.function, {dimensions_, coordinates, &norm, starts.data(), positions},
                  std::span(starts).first(1), side_, values, padded());

    expansion.combine(values, outputs);
  }

 private:
  [[nodiscard]] Index padded() const { return round_up(side_.count, tiles_.width); }

  const KernelPlan& plan_;
  const Tiles<T>& tiles_ = tiles<T>();
  Index dimensions_;
  Panels<T> panels_;
  PanelSide<T> side_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<RowKernel> row_kernel(const KernelPlan& plan, const Matrix& x, Precision precision) {
  if (precision == Precision::float32) return std::make_unique<cpu::PackedRowKernel<float>>(plan, x);
  return std::make_unique<cpu::PackedRowKernel<double>>(plan, x);
}

}  // namespace gramian::backend
