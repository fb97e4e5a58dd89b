// What the targets share. An Error is a right answer to any input; another exception, or a crash, is a finding.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <gramian/gramian.hpp>
#include <string>
#include <string_view>

// A target defines this.
void fuzz(std::string_view input);

// NOLINTNEXTLINE(misc-definitions-in-headers, readability-identifier-naming): each target is a program of its own
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

namespace gramian::test {

inline void require(bool holds) {
  if (!holds) std::abort();
}

template <class Work>
void attempt(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    require(*error.what() != '\0');
  }
}

inline Context& cpu() {
  static Context context("cpu", {.threads = 1});
  return context;
}

// The readers take a path. This file is in memory, and lasts until the next call.
inline std::string as_file(std::string_view contents) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, contents.data(), contents.size(), 0) == std::ssize(contents));
  return "/proc/self/fd/" + std::to_string(file);
}

// A seed is an ordinary file, so its length chooses among the options.
inline Missing missing_for(std::string_view input) { return static_cast<Missing>(input.size() % 3); }

// Touches every number that was read, and returns whether all are finite.
inline bool all_finite(const Data& data) {
  require(data.x.rows() > 0 && (data.y.size() == 0 || data.y.size() == data.x.rows()));
  bool finite = true;
  for (Index row = 0; row < data.x.rows(); ++row) {
    if (data.y.size() > 0) finite &= std::isfinite(data.y.values()[row]);
    for (Index c = 0; data.x.sparse() == nullptr && c < data.x.columns(); ++c)
      finite &= std::isfinite(data.x.values()(row, c));
  }
  return finite;
}

// A small model of such a file. Needs: a valid one.
inline Model model_of(std::string_view contents, const ReadOptions& options) {
  const Data data = read_data(as_file(contents), options);
  return fit(cpu(), Svc{}, data.x, data.y).model;
}

// Predicts a row of ones in every way. A loaded model must also survive being saved.
inline void use_model(std::string_view bytes) {
  attempt([&] {
    const Model model = Model::from_bytes(std::as_bytes(std::span(bytes)));
    const std::vector<double> row(model.features().size(), 1);
    const Features x(MatrixView::by_rows(row.data(), 1, std::ssize(row)));
    attempt([&] {
      for (const double answer : predict(cpu(), model, x)) {
        if (!model.classes().empty()) label(model, answer);
      }
    });
    attempt([&] { probabilities(cpu(), model, x); });
    attempt([&] { prediction_intervals(cpu(), model, x, 0.9); });
    attempt([&] { RowPredictor(model).predict(row); });
    attempt([&] { read_data(as_file("1,1,1,1\n"), model, {.format = Format::csv, .threads = 1}); });
    attempt([&] { read_data(as_file("1 1:1 9:1\n"), model, {.format = Format::libsvm, .threads = 1}); });
    require(!model.to_bytes().empty());
  });
}

}  // namespace gramian::test
