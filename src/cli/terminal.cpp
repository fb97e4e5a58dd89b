#include "cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <utility>

#include "support/text.hpp"

namespace gramian::cli {
namespace {

constexpr std::string_view wipe_line = "\r\033[K";

// A signal handler can reach nothing else.
std::atomic<bool> bar_showing = false;
std::atomic<bool> writing = false;
std::atomic<int> postponed_signal = 0;
std::atomic<std::stop_source*> gentle_stop = nullptr;
std::atomic<bool> quiet = false;

// Safe in a signal handler. If standard error is gone, there is nobody left to tell.
void to_standard_error(std::string_view text) {
  if (quiet) return;
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

// Dying by the signal, and not by exit(), tells a calling shell to stop too.
void die_by(int signal) {
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

// A stop that has no callbacks is only an atomic word.
extern "C" void on_interrupt(int signal) {
  std::stop_source* source = gentle_stop;
  if (writing || (source != nullptr && (source->request_stop() || signal != SIGINT))) {
    postponed_signal = signal;
    return;
  }
  if (bar_showing) to_standard_error(wipe_line);
  to_standard_error("gramian: interrupted\n");
  die_by(signal);
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (bar_showing.exchange(false)) to_standard_error(wipe_line);
}

Control ProgressBar::control(std::string advice) {
  advice_ = std::move(advice);
  on_terminal_ = isatty(STDERR_FILENO) != 0;
  return {.on_progress = [this](const Progress& progress) { draw(progress); }};
}

void ProgressBar::draw(const Progress& progress) {
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (!advice_.empty() && seconds > 15 && seconds > 60 * progress.fraction) {
    if (bar_showing) to_standard_error(wipe_line);
    tell(std::exchange(advice_, {}));
  }
  if (!on_terminal_ || seconds < next_draw_) return;
  next_draw_ = seconds + 0.1;
  constexpr int width = 30;
  const double fraction = std::clamp(progress.fraction, 0.0, 1.0);
  bar_showing = true;
  to_standard_error(fmt::format("{}{} [{:.<{}}] {:3.0f}%  {:.1f} s", wipe_line, progress.stage,
                                std::string(static_cast<int>(fraction * width), '#'), width, 100 * fraction, seconds));
}

void end_on_interrupt() {
  for (const int signal : {SIGINT, SIGTERM}) {
    // A job started in the background ignores Ctrl-C, and goes on doing so.
    if (std::signal(signal, on_interrupt) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
  }
}

GentleInterrupt::GentleInterrupt() { gentle_stop = &source_; }
GentleInterrupt::~GentleInterrupt() { gentle_stop = nullptr; }

void end_if_interrupted() {
  if (postponed_signal != 0) die_by(postponed_signal);
}

void keep_quiet() { quiet = true; }

void write_output(const std::filesystem::path& path, const std::function<void()>& replace) {
  std::error_code absent;
  writing = !std::filesystem::is_other(path, absent);  // a pipe can block for ever, and has no draft
  replace();
  writing = false;
  if (postponed_signal != 0) on_interrupt(postponed_signal);
}

void print(std::string_view text) {
  if (quiet) return;
  // A label must reach a file or a pipe as it is, but a terminal could obey its control characters.
  std::string escaped;
  if (isatty(STDOUT_FILENO) != 0) text = escaped = escape_controls(text);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("standard output: cannot write: {}", std::generic_category().message(errno));
  }
}

void tell(std::string_view message) { to_standard_error(fmt::format("gramian: {}\n", escape_controls(message))); }

}  // namespace gramian::cli
