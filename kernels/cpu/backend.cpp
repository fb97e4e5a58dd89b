#include "backend.hpp"

#include "cpu/gram.hpp"
#include "cpu/points.hpp"

namespace gramian::backend {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Resources resources) : resources_(resources) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] Index memory() const override { return resources_.memory; }

  std::vector<double> gram(const Design& design, const Watch& watch) override {
    return cpu::gram(design, resources_, watch);
  }
  std::vector<double> residual_products(const Design& design, std::span<const double> w, const Watch& watch) override {
    return cpu::residual_products(design, w, resources_, watch);
  }
  void evaluate(const Design& design, std::span<const double> w, std::span<double> values,
                const Watch& watch) override {
    cpu::evaluate(design, w, values, resources_, watch);
  }
  std::unique_ptr<Factor> cholesky(std::vector<double> matrix, Index order, const Watch& watch) override {
    return cpu::cholesky(std::move(matrix), order, resources_, watch);
  }
  std::unique_ptr<Points> points(const KernelPlan& plan, MatrixView x, std::span<const Index> rows, Precision precision,
                                 const Watch& watch) override {
    return cpu::make_points(plan, x, rows, precision, resources_, watch);
  }

 private:
  Resources resources_;
};

}  // namespace

std::unique_ptr<Backend> open_cpu(Resources resources) { return std::make_unique<CpuBackend>(resources); }

}  // namespace gramian::backend
