#include "support/peers.hpp"

#include <nlohmann/json.hpp>

#include "support/devices.hpp"
#include "support/files.hpp"

namespace gramian::test {

std::vector<double> peer_answer(const std::string& name) {
  return nlohmann::json::parse(read_file(root() / "share/fixtures/peers/answers.json")).at(name);
}

}  // namespace gramian::test
