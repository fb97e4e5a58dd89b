// The command line, parsed and checked. Nothing here reads a file.
#pragma once

#include <gramian/gramian.hpp>
#include <optional>
#include <string>
#include <variant>

#include "cli/kinds.hpp"

namespace gramian::cli {

// What `fit` and `predict` share.
struct Job {
  std::string data;
  ReadOptions read;
  std::string output;
  std::string device = "auto";
  Resources resources;
  bool json = false;
};

struct FitCommand {
  Job job;
  ModelOptions options;
  // About options that were given and do not apply.
  std::vector<std::string> warnings;
};

struct PredictCommand {
  Job job;
  std::string model;
  bool decision = false;
  bool probability = false;
  std::optional<double> interval;
};

struct DevicesCommand {
  bool json = false;
};

// For --help and --version.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<FitCommand, PredictCommand, DevicesCommand, PrintCommand>;

// Throws an OptionError for a wrong call.
Command parse_arguments(int argc, const char* const* argv);

}  // namespace gramian::cli
