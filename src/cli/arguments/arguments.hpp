// The command line, parsed and checked. Nothing here reads a file.
#pragma once

#include <gramian/gramian.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace gramian::cli {

// What the commands that read data share.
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
  // Where to write the solver's rounds.
  std::optional<std::string> trace;
  std::optional<Checkpoint> checkpoint;
  // The model is scored on this file, or on this share of the rows.
  std::optional<std::string> test;
  std::optional<double> holdout;
};

struct TuneCommand : FitCommand {
  Search search;
  // The column that gives Search::groups.
  std::string group_column;
  // Where to draw the scores.
  std::string plot;
};

struct PredictCommand {
  Job job;
  std::string model;
  bool decision = false;
  bool probability = false;
  std::optional<double> interval;
  std::optional<double> threshold;
};

// Its data are optional.
struct InspectCommand {
  Job job;
  std::string model;
  bool importance = false;
  Metric metric = Metric::automatic;
};

struct PlotCommand {
  Job job;
  std::string model;
  double interval = 0.95;
  std::optional<std::string> title;
  bool roc = false;
  // A column, or "all".
  std::optional<std::string> effect;
};

struct DevicesCommand {
  bool json = false;
};

struct BenchCommand {
  std::string device = "auto";
  int threads = 0;
  bool quick = false;
  bool json = false;
};

// For --help and --version.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<FitCommand, TuneCommand, PredictCommand, InspectCommand, PlotCommand, DevicesCommand,
                             BenchCommand, PrintCommand>;

// Throws an OptionError for a wrong call.
Command parse_arguments(int argc, const char* const* argv);

}  // namespace gramian::cli
