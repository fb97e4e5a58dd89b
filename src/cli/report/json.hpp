// The pieces that --json reports are made of.
#pragma once

#include <gramian/model.hpp>
#include <nlohmann/json.hpp>

namespace gramian::cli {

using Json = nlohmann::ordered_json;

template <class T>
Json list(std::span<const T> items) {
  return Json::array_t(items.begin(), items.end());
}

// Numbers that are not finite become null, and file names that are not UTF-8 lose those bytes.
inline std::string dump(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

// The levels of each feature that has any.
inline Json categories(const Model& model) {
  Json found = Json::object();
  for (Index c = 0; c < std::ssize(model.features()); ++c) {
    if (!model.levels(c).empty()) found[model.features()[c]] = list(model.levels(c));
  }
  return found;
}

}  // namespace gramian::cli
