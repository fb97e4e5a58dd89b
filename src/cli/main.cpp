// The gramian program. It uses the library through its public API and the table of options alone.
#include <new>

#include "cli/arguments/model_arguments.hpp"
#include "cli/commands/commands.hpp"
#include "cli/mpi/launcher.hpp"
#include "cli/report/report.hpp"
#include "cli/terminal.hpp"

namespace gramian::cli {
namespace {

Status run(const DevicesCommand& command) {
  print(report(devices(), command.json));
  return done;
}

Status run(const PrintCommand& command) {
  print(command.text);
  return done;
}

// A command that the ranks cannot share is run by the first alone.
Status run_on(const Ranks& ranks, const auto& command) {
  if constexpr (requires { run(command, ranks); }) {
    return run(command, ranks);
  } else {
    return ranks.group().is_first() ? run(command) : done;
  }
}

// The version or a help page, if that is what was asked for. A wrong call is told later, once, by the first rank.
std::optional<PrintCommand> text_asked_for(std::span<const char* const> arguments) {
  try {
    const auto command = parse_arguments(static_cast<int>(arguments.size()), arguments.data());
    if (const auto* text = std::get_if<PrintCommand>(&command)) return *text;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Status run_program(std::span<const char* const> arguments) {
  Ranks ranks;
  try {
    end_on_interrupt();
    // The other ranks may never call this program, so these do not wait for them.
    if (const std::optional text = launched_ranks() > 1 ? text_asked_for(arguments) : std::nullopt) return run(*text);
    ranks.join();
    return ranks.group().together([&] {
      ranks.require_same(arguments);
      return std::visit([&](const auto& command) { return run_on(ranks, command); },
                        parse_arguments(static_cast<int>(arguments.size()), arguments.data()));
    });
  } catch (const OptionError& error) {
    tell(with_flags(error.what()));
    return wrong_call;
  } catch (const std::bad_alloc&) {
    tell("out of memory");
  } catch (const std::exception& error) {
    tell(with_flags(error.what()));
  }
  return failed;
}

}  // namespace
}  // namespace gramian::cli

int main(int argc, char** argv) {
  const int status = gramian::cli::run_program({argv, argv + argc});
  gramian::cli::end_if_interrupted();
  return status;
}
