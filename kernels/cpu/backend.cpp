#include "backend/backend.hpp"

#include "backend/host.hpp"
#include "backend/interior.hpp"
#include "backend/iterative.hpp"
#include "cpu/operations.hpp"

namespace gramian::backend {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Resources resources) : resources_(resources) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] Index memory() const override { return resources_.memory; }

  DataOperations& data() override { return *data_; }
  GramOperations& passes() override { return *passes_; }
  Algebra& algebra() override { return *algebra_; }
  IterativeOperations& iteration() override { return *iteration_; }
  InteriorOperations& interior() override { return *interior_; }
  std::unique_ptr<Points> points(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                                 Precision precision, const Watch& watch, Index memory) override {
    return cpu::make_points(plan, x, rows, precision, {resources_.threads, memory > 0 ? memory : resources_.memory},
                            watch);
  }

 private:
  Resources resources_;
  std::unique_ptr<DataOperations> data_ = cpu::make_data_operations(resources_.threads);
  std::unique_ptr<GramOperations> passes_ = cpu::make_gram_operations(resources_);
  std::unique_ptr<Algebra> algebra_ = cpu::make_algebra(resources_.threads);
  std::unique_ptr<IterativeOperations> iteration_ = cpu::make_iterative_operations(resources_);
  std::unique_ptr<InteriorOperations> interior_ = cpu::make_interior_operations(*passes_, resources_.threads);
};

}  // namespace

std::unique_ptr<Backend> open_cpu(Resources resources) { return std::make_unique<CpuBackend>(resources); }

}  // namespace gramian::backend
