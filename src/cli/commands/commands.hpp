// The commands, and what they share.
#pragma once

#include <chrono>

#include "cli/arguments/arguments.hpp"
#include "cli/mpi/ranks.hpp"

namespace gramian::cli {

enum Status { done = 0, failed = 1, wrong_call = 2, not_converged = 3 };

Status run(const FitCommand& command, const Ranks& ranks);
Status run(const TuneCommand& command, const Ranks& ranks);
Status run(const PredictCommand& command, const Ranks& ranks);
Status run(const InspectCommand& command);
Status run(const PlotCommand& command);
Status run(const BenchCommand& command);

template <class Work>
auto timed(double& seconds, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  auto result = work();
  seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

// Replacing the file behind standard output would lose what else is written there.
bool is_standard_output(const std::string& path);

// Whether `output` names that file, or one of that set of files.
bool is_input(const std::string& output, const std::filesystem::path& input);

// Refuses an output that is one of the inputs, or that cannot be written.
void check_output(std::string_view option, const std::string& output, const Job& job, const std::string& model = {});

// For the outputs that follow the one at -o. That is in place by then, so their failure is only a warning.
void warn_if_it_fails(const std::function<void()>& output);

void warn(std::span<const std::string> warnings);

}  // namespace gramian::cli
