// What the commands say of their work, as JSON or for a person.
#pragma once

#include <gramian/gramian.hpp>
#include <string>

#include "cli/mpi/ranks.hpp"
#include "cli/report/outcome.hpp"

namespace gramian::cli {

// What a fit's report says beside the model and its summary.
struct Background {
  double read_seconds = 0;
  Index dropped_rows = 0;
  RankFacts ranks = {};
  // Null for a search, which reports the options that it tried.
  const ModelOptions* options = nullptr;
  std::uint64_t seed = 0;
  // The scores of --test or --holdout.
  std::optional<Evaluation> test = {};
};

std::string report(const Fit<LeastSquaresSummary>& fit, const Background& background, bool json);
std::string report(const Fit<KernelRidgeSummary>& fit, const Background& background, bool json);
std::string report(const Fit<ClassifierSummary>& fit, const Background& background, bool json);
std::string report(const Fit<SvmSummary>& fit, const Background& background, bool json);
std::string report(const Tuning& tuning, const Background& background, bool json);

struct PredictSummary {
  Index rows = 0;
  std::string device;
  double read_seconds = 0;
  double predict_seconds = 0;
  std::optional<Evaluation> scores;
  std::vector<std::string> warnings;
};

// What `inspect` has measured on its data.
struct Findings {
  std::optional<Evaluation> scores;
  std::optional<Importance> importance;
};

std::string report(const Model& model, const PredictSummary& summary, bool json);
// For `inspect`, without data and with.
std::string report(const Model& model, bool json);
std::string report(const Outcome& outcome, const Findings& findings, bool json);

std::string report(const std::vector<DeviceInfo>& devices, bool json);

}  // namespace gramian::cli
