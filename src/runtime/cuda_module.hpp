#pragma once

#include "backend.hpp"

namespace gramian::detail {

// Opens the CUDA module, which then stays for the life of the process. An Error says why it cannot.
// GRAMIAN_CUDA_MODULE, if set, names the file to open in place of the one beside the library.
const backend::Module& cuda_module();

}  // namespace gramian::detail
