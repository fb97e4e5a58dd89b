#include "cli/commands/commands.hpp"

#include "cli/arguments/model_arguments.hpp"
#include "cli/terminal.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian::cli {

bool is_input(const std::string& output, const std::filesystem::path& input) {
  std::error_code absent;
  for (int rank = 0;; ++rank) {
    const std::filesystem::path file = file_of_rank(input, rank);
    if (std::filesystem::equivalent(output, file, absent)) return true;
    if (file == input || !std::filesystem::exists(file, absent)) return false;
  }
}

bool is_standard_output(const std::string& path) {
  std::error_code absent;
  return path == "-" || path == "/dev/stdout" || std::filesystem::equivalent(path, "/dev/stdout", absent);
}

void check_output(std::string_view option, const std::string& output, const Job& job, const std::string& model) {
  if (output.empty() || is_standard_output(output)) fail<OptionError>("{} needs the name of a file", option);
  using Input = std::pair<std::filesystem::path, std::string_view>;
  for (const auto& [input, role] : {Input{job.data, "data"}, Input{job.read.target_file, "target file"},
                                    Input{job.read.weights_file, "weights file"}, Input{model, "model"}}) {
    if (is_input(output, input == "-" ? "/dev/stdin" : input))
      fail<OptionError>("{} names {}, which is the {}", option, output, role);
  }
  check_replaceable(output);
}

void warn_if_it_fails(const std::function<void()>& output) {
  try {
    output();
  } catch (const Error& error) {
    tell(fmt::format("warning: {}", error.what()));
  }
}

void warn(std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) tell("warning: " + with_flags(warning));
}

}  // namespace gramian::cli
