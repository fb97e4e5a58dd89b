#pragma once

#include "backend/backend.hpp"
#include "backend/module.hpp"

namespace gramian::detail {

// Opens the CUDA module, which then stays for the life of the process. An Error says why it cannot.
// GRAMIAN_CUDA_MODULE, if set, names the file to open in place of the one beside the library.
const backend::Module& cuda_module();

}  // namespace gramian::detail
