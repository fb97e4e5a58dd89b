// Our own model files.
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>
#include <random>

#include "fuzz.hpp"

void fuzz(std::string_view input) { gramian::test::use_model(input); }

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace {

using nlohmann::json;
constexpr std::size_t word = 8;

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), word};
}

void change_array(std::string& array, bool whole, std::minstd_rand& random) {
  constexpr std::array<std::int64_t, 8> integers{-1, 0, 1, 2, 100, INT32_MAX, INT64_MAX, INT64_MIN};
  constexpr std::array<double, 8> reals{0, -1, 1, 0.5, 1e-320, 1e19, 1e308, -1e308};
  const std::string value = !whole              ? bytes_of(reals.at(random() % 8))
                            : random() % 2 == 0 ? bytes_of(integers.at(random() % 8))
                                                : bytes_of<std::uint64_t>(random() % 40);
  const std::size_t at = word * (random() % std::max<std::size_t>(array.size() / word, 1));
  switch (random() % 8) {
    case 0: array.erase(at); break;
    case 1: array.insert(at, value); break;
    default: array.replace(at, word, value);
  }
}

void change_text(json& text, const json& others, std::minstd_rand& random) {
  json list = json::parse(text.get<std::string>(), nullptr, false);
  if (!list.is_array()) {
    constexpr std::array words{"true",     "false",         "svc",    "svr",    "one-class", "lda",
                               "logistic", "least-squares", "sparse", "linear", "rbf"};
    text = random() % 4 == 0 ? *std::next(others.begin(), random() % others.size())
                             : json(words.at(random() % words.size()));
    return;
  }
  list.empty() || random() % 2 == 0 ? list.push_back("more") : list.erase(list.size() - 1);
  text = list.dump();
}

// Changes one part, and keeps the container sound.
std::string changed(std::string_view file, std::minstd_rand& random) {
  std::uint64_t length = 0;
  file.copy(reinterpret_cast<char*>(&length), word);
  json header = json::parse(file.substr(word, length));
  const std::string_view before = file.substr(word + length);
  std::string data;
  const std::size_t chosen = random() % header.size();
  for (std::size_t k = 0; const auto& [name, entry] : header.items()) {
    const bool is_chosen = k++ == chosen;
    if (name == "__metadata__") {
      if (!entry.empty() && random() % 4 == 0)
        change_text(*std::next(entry.begin(), random() % entry.size()), entry, random);
      continue;
    }
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<std::size_t, std::size_t>>();
    std::string array(before.substr(begin, end - begin));
    if (is_chosen) change_array(array, entry.at("dtype") == "I64", random);
    entry["data_offsets"] = {data.size(), data.size() + array.size()};
    data += array;
  }
  const std::string text = header.dump();
  return bytes_of<std::uint64_t>(text.size()) + text + data;
}

}  // namespace

// Nearly every change to the bytes breaks the container, and so never reaches the code behind it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 8 == 0) return LLVMFuzzerMutate(data, size, room);
  try {
    return changed({reinterpret_cast<const char*>(data), size}, random).copy(reinterpret_cast<char*>(data), room);
  } catch (const std::exception&) {
    return LLVMFuzzerMutate(data, size, room);
  }
}
