// What the commands say of their work, as JSON or for a person.
#pragma once

#include <gramian/gramian.hpp>
#include <optional>
#include <string>

namespace gramian::cli {

std::string report(const Fit<LeastSquaresSummary>& fit, double read_seconds, bool json);
std::string report(const Fit<KernelRidgeSummary>& fit, double read_seconds, bool json);
std::string report(const Fit<ClassifierSummary>& fit, double read_seconds, bool json);
std::string report(const Fit<SvmSummary>& fit, double read_seconds, bool json);

struct PredictSummary {
  Index rows = 0;
  std::string device;
  double read_seconds = 0;
  double predict_seconds = 0;
  bool classifier = false;
  std::optional<double> score;
  std::vector<std::string> warnings;
};

std::string report(const PredictSummary& summary, bool json);
std::string report(const std::vector<DeviceInfo>& devices, bool json);

}  // namespace gramian::cli
