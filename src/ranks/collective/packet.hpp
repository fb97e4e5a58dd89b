// Values as bytes, for another process of the same build. A struct that is not plain data lists its members in a
// static `fields(self)`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <gramian/error.hpp>
#include <ranges>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace gramian::detail {

using Bytes = std::vector<std::byte>;

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::ranges::view<T> && !std::is_pointer_v<T>;
template <class T>
concept PlainList = std::ranges::contiguous_range<T> && Plain<std::ranges::range_value_t<T>>;
template <class T>
concept Tuple = requires { sizeof(std::tuple_size<T>); };

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

[[noreturn]] inline void out_of_step() {
  throw Error("the ranks are out of step; each must make the same calls, with the same options and version");
}

template <class T>
void pack(Bytes& out, const T& value) {
  const auto append = [&](std::span<const std::byte> bytes) {
    out.resize(out.size() + bytes.size());
    std::ranges::copy_backward(bytes, out.end());
  };
  if constexpr (Tuple<T>) {
    std::apply([&](const auto&... parts) { (pack(out, parts), ...); }, value);
  } else if constexpr (Plain<T>) {
    append(std::as_bytes(std::span(&value, 1)));
  } else if constexpr (std::ranges::range<T>) {
    pack(out, value.size());
    if constexpr (PlainList<T>) {
      append(std::as_bytes(std::span(value)));
    } else {
      for (const auto& item : value) pack(out, item);
    }
  } else {
    pack(out, T::fields(value));
  }
}

// Takes the value from the front of `in`.
template <class T>
void unpack(std::span<const std::byte>& in, T& value) {
  const auto take = [&](std::span<std::byte> bytes) {
    if (bytes.size() > in.size()) out_of_step();
    std::ranges::copy(in.first(bytes.size()), bytes.begin());
    in = in.subspan(bytes.size());
  };
  if constexpr (Tuple<T>) {
    std::apply([&](auto&... parts) { (unpack(in, parts), ...); }, value);
  } else if constexpr (Plain<T>) {
    take(std::as_writable_bytes(std::span(&value, 1)));
  } else if constexpr (std::ranges::range<T>) {
    std::size_t size = 0;
    unpack(in, size);
    if (size > in.size()) out_of_step();
    value.clear();
    if constexpr (PlainList<T>) {
      value.resize(size);
      take(std::as_writable_bytes(std::span(value)));
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (typename T::key_type key{}; size-- > 0; unpack(in, value[key])) unpack(in, key);
    } else {
      while (size-- > 0) unpack(in, value.emplace_back());
    }
  } else {
    auto fields = T::fields(value);
    unpack(in, fields);
  }
}

template <class... T>
Bytes packed(const T&... values) {
  Bytes bytes;
  (pack(bytes, values), ...);
  return bytes;
}

template <class... T>
void unpack_all(std::span<const std::byte> bytes, T&... values) {
  (unpack(bytes, values), ...);
  if (!bytes.empty()) out_of_step();
}

}  // namespace gramian::detail
