#include "ranks/joint_backend.hpp"

#include <algorithm>

#include "common/rows.hpp"

namespace gramian::detail {
namespace {

using backend::Dense;
using backend::Design;
using backend::Watch;

class JointPasses final : public backend::GramOperations {
 public:
  JointPasses(GramOperations& own, Group group) : own_(own), group_(group) {}

  void write(const Design& design, backend::Output out, const Watch& watch) override {
    if (has_rows(design)) own_.write(design, out, watch);
  }

  // Needs: a result in host memory.
  void gram(const Design& design, backend::Output out, const Watch& watch) override {
    const std::span square(out.data, design.width() * design.width());
    has_rows(design) ? own_.gram(design, out, watch) : static_cast<void>(std::ranges::fill(square, 0));
    group_.add_up(square);
  }

  Dense project(const Design& design, const Watch& watch) override {
    Dense sums =
        has_rows(design) ? own_.project(design, watch) : Dense{design.plan.terms(), std::ssize(design.targets)};
    group_.add_up(sums.values);
    return sums;
  }

  // The R factor of two ranks' rows is the R factor of their two R factors, stacked (TSQR).
  Dense triangle(const Design& design, const Watch& watch) override {
    const Index width = design.width();
    Dense r = has_rows(design) ? own_.triangle(design, watch) : Dense{width, width};
    if (design.is_replicated) {
      group_.broadcast(0, r.values);
      return r;
    }
    group_.reduce(r.values, [&](std::vector<double>& upper, const std::vector<double>& lower) {
      if (lower.size() != upper.size()) out_of_step();
      Dense both{2 * width, width};
      both.paste(0, 0, MatrixView::by_columns(upper.data(), width, width));
      both.paste(width, 0, MatrixView::by_columns(lower.data(), width, width));
      upper = own_.triangle({backend::identity_plan(width), both.view()}, {watch.stop}).values;
    });
    return r;
  }

  std::vector<DoubleDouble> residual_products(const Design& design, std::span<const DoubleDouble> w,
                                              const Watch& watch) override {
    std::vector products = has_rows(design) ? own_.residual_products(design, w, watch)
                                            : std::vector<DoubleDouble>(w.size() + design.targets.size());
    group_.add_up(products);
    return products;
  }

  backend::SoftmaxSums softmax(const Design& design, const Dense& w, const Watch& watch) override {
    const Index unknowns = std::ssize(w.values);
    backend::SoftmaxSums sums = has_rows(design) ? own_.softmax(design, w, watch)
                                                 : backend::SoftmaxSums{0, {w.rows, w.columns}, {unknowns, unknowns}};
    sums.loss = group_.sum(sums.loss);
    group_.add_up(sums.gradient.values);
    group_.add_up(sums.hessian.values);
    return sums;
  }

  void evaluate(const Design& design, const Dense& w, backend::Reduction reduction, std::span<double> values,
                const Watch& watch) override {
    if (has_rows(design)) own_.evaluate(design, w, reduction, values, watch);
    if (!design.is_replicated) return;
    std::vector first(values.begin(), values.end());
    group_.broadcast(0, first);
    if (first.size() != values.size()) out_of_step();
    std::ranges::copy(first, values.begin());
  }

 private:
  [[nodiscard]] bool has_rows(const Design& design) const {
    return design.is_replicated ? group_.is_first() : design.x.rows() > 0;
  }

  GramOperations& own_;
  Group group_;
};

class JointAlgebra final : public backend::Algebra {
 public:
  JointAlgebra(Algebra& own, Group group) : own_(own), group_(group) {}

  std::optional<Dense> cholesky(Dense a, const Watch& watch) override {
    Dense r = group_.is_first() ? own_.cholesky(std::move(a), watch).value_or(Dense{}) : Dense{};
    share(r);
    return r.rows > 0 ? std::optional(std::move(r)) : std::nullopt;
  }

  Dense invert(const Dense& upper, const Watch& watch) override {
    Dense inverse = group_.is_first() ? own_.invert(upper, watch) : Dense{};
    share(inverse);
    return inverse;
  }

  backend::SingularVectors svd(Dense a) override {
    backend::SingularVectors found = group_.is_first() ? own_.svd(std::move(a)) : backend::SingularVectors{};
    group_.broadcast(0, found.values);
    share(found.left);
    return found;
  }

  // The matrix of this call lies on one device, so there is nothing to share.
  bool solve(backend::Storage& a, std::span<const double> diagonal, std::span<double> b, const Watch& watch) override {
    return own_.solve(a, diagonal, b, watch);
  }

 private:
  void share(Dense& a) const { group_.broadcast(0, a.rows, a.columns, a.values); }

  Algebra& own_;
  Group group_;
};

class JointBackend final : public backend::Backend {
 public:
  JointBackend(Backend& own, Group group) : own_(own), passes_(own.passes(), group), algebra_(own.algebra(), group) {}

  [[nodiscard]] std::string name() const override { return own_.name(); }
  [[nodiscard]] Index memory() const override { return own_.memory(); }
  backend::DataOperations& data() override { return own_.data(); }
  backend::GramOperations& passes() override { return passes_; }
  backend::Algebra& algebra() override { return algebra_; }
  backend::IterativeOperations& iteration() override { return own_.iteration(); }
  backend::InteriorOperations& interior() override { return own_.interior(); }
  std::unique_ptr<backend::Points> points(const backend::KernelPlan& plan, const backend::Matrix& x,
                                          std::span<const Index> rows, backend::Precision precision, const Watch& watch,
                                          Index memory) override {
    return own_.points(plan, x, rows, precision, watch, memory);
  }

 private:
  Backend& own_;
  JointPasses passes_;
  JointAlgebra algebra_;
};

}  // namespace

std::unique_ptr<backend::Backend> join_backends(backend::Backend& own, const RowSplit& split) {
  return std::make_unique<JointBackend>(own, split.group);
}

}  // namespace gramian::detail
