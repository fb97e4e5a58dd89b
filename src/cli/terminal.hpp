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

// Replaces a file. An interrupt waits for it, so that no draft is left behind.
void write_output(const std::filesystem::path& path, const std::function<void()>& replace);

// Standard output. A failure to write is an Error.
void print(std::string_view text);

// A line on standard error, after "gramian: ".
void tell(std::string_view message);

}  // namespace gramian::cli
