#include "libsvm/program.hpp"

#include <cstdio>
#include <numeric>
#include <utility>

#include "support/files.hpp"
#include "support/libsvm_text.hpp"

namespace gramian::libsvm {

std::optional<std::string> Arguments::next_flag() {
  if (words_.empty() || words_[0][0] != '-' || words_[0][1] == '\0') return std::nullopt;
  flag_ = text();
  return flag_.substr(1);
}

std::string Arguments::text() {
  if (words_.empty()) fail<OptionError>("{} needs a value", flag_);
  return std::exchange(words_, words_.subspan(1))[0];
}

std::vector<std::string> Arguments::files(std::size_t least, std::size_t most) const {
  if (words_.size() < least || words_.size() > most) fail<OptionError>("give the options, and then the files");
  return {words_.begin(), words_.end()};
}

Problem::Problem(const std::string& path) {
  const MappedFile file = map_file(path);
  std::string_view rest = file.contents;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  nodes.reserve(std::ranges::count_if(rest, [](char c) { return c == ':' || c == '\n'; }) + 1);
  std::vector<std::size_t> starts;
  while (!trim(rest).empty()) {
    std::string_view line = take_line(rest);
    const auto refuse = [&](std::string_view word) {
      fail("Wrong input format at line {} of {}: {}", starts.size(), file_name(path),
           word.empty() ? "it has no label" : quote(word));
    };
    starts.push_back(nodes.size());
    const std::string_view label = take_word(line);
    if (!std::isfinite(y.emplace_back(parse<double>(label).value_or(NAN)))) refuse(label);
    int last = -1;
    for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
      const SparseEntry entry = parse_entry(word).value_or(SparseEntry{-1, 0});
      if (entry.index <= last || entry.index > INT32_MAX) refuse(word);
      nodes.push_back({last = static_cast<int>(entry.index), entry.value});
    }
    nodes.push_back({-1, 0});
    highest_index = std::max(highest_index, last);
  }
  require_unchanged(file.contents.data());
  for (const std::size_t start : starts) rows.push_back(&nodes[start]);
}

Agreement::Agreement(std::span<const double> predictions, std::span<const double> y) {
  const auto count = static_cast<double>(y.size());
  const double predicted_mean = std::accumulate(predictions.begin(), predictions.end(), 0.0) / count;
  const double mean = std::accumulate(y.begin(), y.end(), 0.0) / count;
  double both = 0;
  double predicted_squares = 0;
  double squares = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    correct += predictions[i] == y[i] ? 1 : 0;
    squared_error += std::pow(predictions[i] - y[i], 2) / count;
    both += (predictions[i] - predicted_mean) * (y[i] - mean);
    predicted_squares += std::pow(predictions[i] - predicted_mean, 2);
    squares += std::pow(y[i] - mean, 2);
  }
  percent = 100 * static_cast<double>(correct) / count;
  squared_correlation = both * both / (predicted_squares * squares);
}

void check_output(const std::string& output, std::initializer_list<std::string> inputs) {
  std::error_code absent;
  for (const std::string& input : inputs) {
    if (std::filesystem::is_regular_file(output, absent) &&
        std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, absent)) {
      fail("the output {} would overwrite the input {}; give it another name", output, file_name(input));
    }
  }
  check_overwritable(output);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    fail("cannot write to standard output");
}

int run(int argc, char** argv, std::string_view usage, const std::function<void(Arguments&)>& program) {
  try {
    Arguments arguments({argv + 1, argv + argc});
    program(arguments);
    return 0;
  } catch (const std::exception& error) {
    if (argc > 1) static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    if (dynamic_cast<const OptionError*>(&error) != nullptr)
      static_cast<void>(std::fwrite(usage.data(), 1, usage.size(), stdout));
    return 1;
  }
}

}  // namespace gramian::libsvm
