// The gramian program. It uses the library through its public API alone.
#include <new>

#include "cli/commands.hpp"
#include "cli/report.hpp"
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

}  // namespace
}  // namespace gramian::cli

int main(int argc, char** argv) {
  using namespace gramian::cli;
  try {
    end_on_interrupt();
    return std::visit([](const auto& command) { return run(command); }, parse_arguments(argc, argv));
  } catch (const gramian::OptionError& error) {
    tell(error.what());
    return wrong_call;
  } catch (const std::bad_alloc&) {
    tell("out of memory");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return failed;
}
