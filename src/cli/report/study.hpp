// For those who study solvers: what a fit was really asked, what it took, and how it went.
#pragma once

#include <gramian/gramian.hpp>
#include <string>

#include "cli/mpi/ranks.hpp"
#include "cli/report/json.hpp"

namespace gramian::cli {

// Every option of the kind under its name on the command line, with the defaults filled in. γ is left to the caller.
Json resolved_options(const ModelOptions& options, const Summary& summary, std::uint64_t seed);

// The most host memory that this process has held, in bytes.
Index peak_memory();

// The same control, which also adds a CSV line to `text` for each round of an SVM's solver. With several ranks
// it has their traffic so far too.
Control traced(Control control, const Ranks& ranks, std::string& text);

}  // namespace gramian::cli
