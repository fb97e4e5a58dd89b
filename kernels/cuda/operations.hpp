// The parts of a GPU's back end. backend.hpp says what each does. Needs: the GPU current.
#pragma once

#include <gramian/ceilings.hpp>
#include <memory>
#include <span>

#include "backend/backend.hpp"
#include "cuda/device.hpp"

namespace gramian::backend::cuda {

std::unique_ptr<DataOperations> make_data_operations(Device& device);
std::unique_ptr<GramOperations> make_gram_operations(Device& device);
std::unique_ptr<Algebra> make_algebra(Device& device);
std::unique_ptr<IterativeOperations> make_iterative_operations(Device& device);
std::unique_ptr<InteriorOperations> make_interior_operations(Device& device);
std::unique_ptr<Points> make_points(Device& device, const KernelPlan& plan, const Matrix& x,
                                    std::span<const Index> rows, Precision precision, const Watch& watch);

// As measure_ceilings.
Ceilings find_ceilings(Device& device, Index order);

// Leaves the R of a = QR in a's top square, with zeros below its diagonal. Needs: no more columns than rows.
void reduce_to_triangle(Device& device, Columns a);

}  // namespace gramian::backend::cuda
