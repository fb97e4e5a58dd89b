// A file that lets a fit go on where another process left it. Every rank has the whole state of every problem, so the
// first rank saves it alone, and any number of ranks can resume it.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "engines/dual/dual_problem.hpp"
#include "ranks/row_split.hpp"

namespace gramian::detail {

// Everything that decides a fit's problems. A key is the phrase that names a difference in a message, such as
// "another cost", and its value is a text that changes whenever that thing does.
using Fingerprint = std::map<std::string, std::string>;

class SolverCheckpoint {
 public:
  // It reads the file, if there is one, and refuses one that is damaged or belongs to another fit.
  // `check_data` throws if the data are no longer those of the fingerprint. Nothing is then saved.
  SolverCheckpoint(Checkpoint options, Fingerprint fingerprint, const RowSplit& split,
                   std::function<void()> check_data);

  // The problems that are solved already, by their numbers.
  [[nodiscard]] const std::map<Index, DualSolution>& finished() const { return finished_; }
  // Gives these problems their saved states, if they have any. Until close(), save() reads the states where they lie.
  void open(std::span<const Index> numbers, std::span<DualState> states);
  // Keeps the state of a problem that a limit cut short, and the solution of any other.
  void close(Index number, const DualState& state, const DualSolution& solution);

  [[nodiscard]] bool is_due() const { return clock_.seconds() - saved_at_ >= options_.seconds; }
  // Every rank must make these calls. The second does not throw if the file cannot be written, since a full disk must
  // not cost the fit.
  void save();
  void try_to_save();
  // Why the latest try failed, if it did. Every rank must ask.
  [[nodiscard]] std::string failure() const;

 private:
  void load(const std::string& file);
  void write() const;

  Checkpoint options_;
  Fingerprint fingerprint_;
  const RowSplit& split_;
  std::function<void()> check_data_;
  std::string failure_;
  std::map<Index, DualSolution> finished_;
  // The states that no solver is working on. Their problems are left empty, since they are posed again.
  std::map<Index, DualState> suspended_;
  std::map<Index, const DualState*> open_;
  Stopwatch clock_;
  double saved_at_ = 0;
};

}  // namespace gramian::detail
