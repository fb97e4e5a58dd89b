// What LIBSVM's three programs share. They use the library through its C API alone.
#pragma once

#include <gramian/libsvm.h>

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace gramian::libsvm {

// Flags come before the files.
class Arguments {
 public:
  explicit Arguments(std::span<char* const> words) : words_(words) {}

  // What follows the next flag's dash, or nothing after the last.
  std::optional<std::string> next_flag();
  // The next word, as that flag's value.
  std::string text();
  template <class T>
  T number() {
    const std::string word = text();
    const std::optional<T> value = parse<T>(word);
    if (!value) fail("{} needs a {}number; got {}", flag_, std::is_integral_v<T> ? "whole " : "", quote(word));
    return *value;
  }
  [[noreturn]] void refuse_flag() const { fail<OptionError>("Unknown option: {}", flag_); }
  [[nodiscard]] std::vector<std::string> files(std::size_t least, std::size_t most) const;

 private:
  std::span<char* const> words_;
  std::string flag_;
};

// A file, read as strictly as LIBSVM does.
struct Problem {
  explicit Problem(const std::string& path);

  std::vector<double> y;
  std::vector<svm_node> nodes;
  std::vector<svm_node*> rows;
  int highest_index = 0;

  [[nodiscard]] int size() const { return static_cast<int>(y.size()); }
};

struct Agreement {
  Agreement(std::span<const double> predictions, std::span<const double> y);

  Index correct = 0;
  double percent = 0;
  double squared_error = 0;
  double squared_correlation = 0;
};

// Refuses, before any work is done, an output that cannot be written or that is one of the inputs.
void check_output(const std::string& output, std::initializer_list<std::string> inputs);

void print(std::string_view text);

// Runs the program, and returns its exit status. An OptionError is followed by the usage, on standard output.
int run(int argc, char** argv, std::string_view usage, const std::function<void(Arguments&)>& program);

}  // namespace gramian::libsvm
