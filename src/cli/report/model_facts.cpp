#include "cli/report/model_facts.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

namespace gramian::cli {

ModelFacts facts_of(const Model& model) {
  const std::vector<std::byte> bytes = model.to_bytes();
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  const char* start = reinterpret_cast<const char*>(bytes.data()) + sizeof length;
  const auto header = nlohmann::json::parse(start, start + length);
  const auto read = [&](const char* name, auto& number) {
    if (!header.contains(name)) return;
    std::memcpy(&number, start + length + header.at(name).at("data_offsets").at(0).get<std::size_t>(), sizeof number);
  };
  const auto& texts = header.at("__metadata__");
  ModelFacts facts{texts.value("target", ""), texts.value("kernel", "")};
  if (facts.target.empty()) facts.target.push_back('y');
  read("kernel.gamma", facts.gamma);
  read("kernel.degree", facts.degree);
  read("kernel.coef0", facts.coef0);
  read("kernel.scale", facts.kernel_scale);
  read("tol", facts.tol);
  return facts;
}

}  // namespace gramian::cli
