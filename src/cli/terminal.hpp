// The program's side of the terminal: progress, Ctrl-C and the two output streams.
#pragma once

#include <chrono>
#include <filesystem>
#include <gramian/context.hpp>
#include <string_view>

namespace gramian::cli {

// Draws on standard error if that is a terminal, and wipes itself when it goes. Quick work never shows it.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // The advice is given once, on a terminal or not, if the work looks like taking over a minute.
  Control control(std::string advice = {});

 private:
  void draw(const Progress& progress);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string advice_;
  bool on_terminal_ = false;
  double next_draw_ = 0.3;
};

// Ctrl-C, and a request to terminate, end the process at once, wherever it is.
void end_on_interrupt();

// While it lasts, they only request a stop. A second Ctrl-C does not wait for that.
class GentleInterrupt {
 public:
  GentleInterrupt();
  GentleInterrupt(const GentleInterrupt&) = delete;
  GentleInterrupt& operator=(const GentleInterrupt&) = delete;
  ~GentleInterrupt();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
};

// Dies by the signal that was put off, if there was one.
void end_if_interrupted();

// From now on, nothing is printed or told.
void keep_quiet();

// Replaces a file. An interrupt waits for it, so that no draft is left behind.
void write_output(const std::filesystem::path& path, const std::function<void()>& replace);

// Standard output. A failure to write is an Error.
void print(std::string_view text);

// A line on standard error, after "gramian: ".
void tell(std::string_view message);

}  // namespace gramian::cli
