// What lets a fit go on where another process left it. Every rank has the whole state, so the first saves it alone.
#pragma once

#include <map>
#include <span>
#include <string>

#include "svm/formulation.hpp"
#include "training/training.hpp"

namespace gramian::detail {

class SolverCheckpoint {
 public:
  // It reads the file, if there is one, and refuses that of another fit.
  SolverCheckpoint(Checkpoint options, const Training& training, const SvmOptions& settings);

  // By their place in the list of problems.
  [[nodiscard]] const std::map<Index, Solution>& finished() const { return finished_; }
  // Gives these problems their saved states. Until close(), save() reads them where they lie.
  void open(std::span<const Index> numbers, std::span<DualProblem> problems);
  // One that was cut short keeps its state, and any other its solution.
  void close(Index number, const DualProblem& problem, const Solution& solution);

  // By this rank's clock.
  [[nodiscard]] bool is_due() const { return clock_.seconds() - saved_at_ >= options_.seconds; }
  void save();

 private:
  void load(std::span<const std::byte> file);

  Checkpoint options_;
  bool writes_;
  // Whatever decides the problems, by the name that a message gives it.
  std::map<std::string, std::string> identity_;
  std::map<Index, Solution> finished_;
  std::map<Index, Bytes> states_;
  std::map<Index, const DualProblem*> open_;
  Stopwatch clock_;
  double saved_at_ = 0;
};

}  // namespace gramian::detail
