#include "data/archive.hpp"

#include <zlib.h>
#include <utility>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <nlohmann/json.hpp>

#include "support/json_array.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr int format_version = 1;
constexpr std::size_t word = 8;
// The checksum is the CRC-32 of the whole file, with zeros in place of its own digits. No user's text can look like its
// key, since JSON would escape the quotes.
constexpr std::string_view checksum_key = R"("checksum":")";
constexpr std::string_view blank_checksum = "00000000";

std::string checksum_of(std::span<const std::string_view> parts) {
  uLong crc = 0;
  for (const std::string_view part : parts) {
    if (!part.empty()) crc = crc32_z(crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  return fmt::format("{:08x}", crc);
}

void verify_checksum(std::string_view file) {
  const std::size_t key = file.find(checksum_key);
  const std::size_t at = key + checksum_key.size();
  if (key == std::string_view::npos || at + blank_checksum.size() > file.size()) damaged("checksum");
  const std::array parts{file.substr(0, at), blank_checksum, file.substr(at + blank_checksum.size())};
  if (checksum_of(parts) != file.substr(at, blank_checksum.size())) damaged("checksum");
}

template <class T>
std::vector<T> copy_of(std::span<const std::byte> bytes) {
  std::vector<T> values(bytes.size() / word);
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
  return values;
}

}  // namespace

void damaged(std::string_view part) { fail("the model is damaged: its {} is missing or wrong", quote(part)); }

void Archive::put_text(const std::string& name, std::string text) { texts_[name] = std::move(text); }

void Archive::put_texts(const std::string& name, const std::vector<std::string>& texts) {
  put_text(name, json_array<std::string>(std::span(texts), json::error_handler_t::strict));
}

const std::string& Archive::text(const std::string& name) const {
  const auto found = texts_.find(name);
  if (found == texts_.end()) damaged(name);
  return found->second;
}

std::vector<std::string> Archive::texts(const std::string& name) const {
  try {
    return json::parse(text(name));
  } catch (const json::exception&) {
    damaged(name);
  }
}

template <class T>
std::vector<T> Archive::take(const std::string& name, Index size) {
  const auto found = arrays_.find(name);
  auto* values = found == arrays_.end() ? nullptr : std::get_if<std::vector<T>>(&found->second.values);
  if (values == nullptr || (size != any_size && std::ssize(*values) != size)) damaged(name);
  return std::move(*values);
}

std::vector<double> Archive::take_reals(const std::string& name, Index size) {
  std::vector<double> values = take<double>(name, size);
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) damaged(name);
  return values;
}

std::vector<Index> Archive::take_integers(const std::string& name, Index size, Index least, Index most) {
  std::vector<Index> values = take<Index>(name, size);
  if (std::ranges::any_of(values, [&](Index value) { return value < least || value > most; })) damaged(name);
  return values;
}

std::vector<Index> Archive::take_starts(const std::string& name, Index size, Index total) {
  std::vector<Index> starts = take<Index>(name, size);
  if (starts.empty() || starts.front() != 0 || starts.back() != total || !std::ranges::is_sorted(starts)) damaged(name);
  return starts;
}

std::vector<std::string_view> Archive::parts() {
  json header;
  for (auto& [name, text] : texts_) header["__metadata__"][name] = std::move(text);
  header["__metadata__"]["format"] = "gramian";
  header["__metadata__"]["version"] = std::to_string(format_version);
  header["__metadata__"]["checksum"] = blank_checksum;
  header["__metadata__"]["checksum.method"] = "crc-32";
  std::vector<std::string_view> contents(1);
  std::size_t offset = 0;
  for (const auto& [name, array] : arrays_) {
    const auto bytes = std::visit([](const auto& values) { return std::as_bytes(std::span(values)); }, array.values);
    const auto size = static_cast<Index>(bytes.size() / word);
    header[name] = {{"dtype", array.values.index() == 1 ? "I64" : "F64"},
                    {"shape", array.columns > 0 ? json{size / array.columns, array.columns} : json::array({size})},
                    {"data_offsets", {offset, offset + bytes.size()}}};
    contents.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    offset += bytes.size();
  }
  header_ = std::exchange(header, {}).dump();
  header_.resize((header_.size() + word - 1) / word * word, ' ');
  const std::uint64_t length = header_.size();
  contents[0] = header_.insert(0, reinterpret_cast<const char*>(&length), word);
  std::ranges::copy(checksum_of(contents), &header_[header_.find(checksum_key) + checksum_key.size()]);
  return contents;
}

std::vector<std::byte> Archive::to_bytes() {
  std::vector<std::byte> bytes;
  for (const std::string_view part : parts()) {
    const std::span more = std::as_bytes(std::span(part));
    bytes.insert(bytes.end(), more.begin(), more.end());
  }
  return bytes;
}

Archive Archive::from_bytes(std::span<const std::byte> bytes) {
  if (bytes.size() <= word || bytes[word] != std::byte{'{'}) fail("not a gramian model");
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), word);
  if (length > bytes.size() - word) fail("the model is cut short");
  const auto data = bytes.subspan(word + length);
  const auto* text = reinterpret_cast<const char*>(&bytes[word]);

  Archive archive;
  try {
    json header = json::parse(text, text + length);
    json& metadata = header["__metadata__"];
    if (metadata["format"] != "gramian") fail("not a gramian model");
    metadata.get_to(archive.texts_);
    const int version = parse<int>(archive.text("version")).value_or(0);
    if (version < 1) damaged("version");
    if (version > format_version) {
      fail("the model's format is version {}, and this gramian reads up to {}; use a newer one",
           quote(archive.text("version")), format_version);
    }
    header.erase("__metadata__");
    std::size_t total = 0;
    for (const auto& [name, entry] : header.items()) {
      const auto [begin, end] = entry.at("data_offsets").get<std::pair<std::size_t, std::size_t>>();
      if (end > data.size()) fail("the model is cut short");
      total += end - begin;
      if (begin > end || (end - begin) % word != 0 || total > data.size()) damaged(name);
      if (entry.at("dtype") == "F64") archive.put(name, copy_of<double>(data.subspan(begin, end - begin)));
      if (entry.at("dtype") == "I64") archive.put(name, copy_of<Index>(data.subspan(begin, end - begin)));
    }
    if (total != data.size()) damaged("length");
    // The first release wrote no checksum. Two keys announce one, so that damage to either key cannot hide it.
    if (archive.has_text("checksum") || archive.has_text("checksum.method"))
      verify_checksum({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  } catch (const json::exception&) {
    damaged("header");
  }
  return archive;
}

}  // namespace gramian::detail
