// The parts of the CPU's back end. backend.hpp says what each does.
#pragma once

#include <memory>
#include <span>

#include "backend/backend.hpp"

namespace gramian::backend::cpu {

std::unique_ptr<DataOperations> make_data_operations(int threads);
std::unique_ptr<GramOperations> make_gram_operations(Resources resources);
std::unique_ptr<Algebra> make_algebra(int threads);
std::unique_ptr<IterativeOperations> make_iterative_operations(Resources resources);
std::unique_ptr<InteriorOperations> make_interior_operations(GramOperations& passes, int threads);
std::unique_ptr<Points> make_points(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                                    Precision precision, Resources resources, const Watch& watch);

}  // namespace gramian::backend::cpu
