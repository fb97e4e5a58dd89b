#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace gramian::detail {

// The finaliser of SplitMix64, which is the same under any standard library.
inline std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

// A checksum, to notice accidents. It is no defence against someone who wants two inputs to match.
inline std::uint64_t digest_of(std::span<const std::byte> bytes) {
  std::uint64_t digest = bytes.size();
  for (; !bytes.empty(); bytes = bytes.subspan(std::min(bytes.size(), sizeof digest))) {
    std::uint64_t word = 0;
    std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof word), reinterpret_cast<std::byte*>(&word));
    digest = mix(digest + word + 1);
  }
  return digest;
}

}  // namespace gramian::detail
