#pragma once

#include <memory>
#include <span>

#include "backend/backend.hpp"
#include "cuda/dual/kernel_matrix.hpp"

namespace gramian::backend::cuda {

template <class T>
std::unique_ptr<DeviceBatch> start_batch(KernelMatrix<T>& matrix, std::span<const Variables> problems,
                                         Index working_set, const Watch& watch);

}  // namespace gramian::backend::cuda
