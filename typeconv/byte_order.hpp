#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "typeconv/bytes.hpp"

// Integers of up to eight bytes in row images.
namespace rowcast::typeconv {

static_assert(std::endian::native == std::endian::little);

[[nodiscard]] inline std::uint8_t byte_at(Bytes bytes, std::size_t index) {
  return static_cast<std::uint8_t>(bytes[index]);
}

[[nodiscard, gnu::always_inline]] inline std::uint64_t load_little(const char* data, std::size_t bytes) {
  std::uint64_t number = 0;
  switch (bytes) {  // a copy of a constant size is one instruction
    case 1: std::memcpy(&number, data, 1); return number;
    case 2: std::memcpy(&number, data, 2); return number;
    case 4: std::memcpy(&number, data, 4); return number;
    case 8: std::memcpy(&number, data, 8); return number;
    default:
      while (bytes > 0) number = number << 8 | static_cast<std::uint8_t>(data[--bytes]);
      return number;
  }
}

[[nodiscard]] inline std::uint64_t load_big(const char* data, std::size_t bytes) {
  return bytes == 0 ? 0 : __builtin_bswap64(load_little(data, bytes)) >> (64 - 8 * bytes);
}

[[nodiscard]] inline std::int64_t extend_sign(std::uint64_t number, std::size_t bytes) {
  const std::size_t spare_bits = 64 - 8 * bytes;
  return static_cast<std::int64_t>(number << spare_bits) >> spare_bits;
}

[[gnu::always_inline]] inline void store_little(std::uint64_t number, std::size_t bytes, char* data) {
  for (std::size_t index = 0; index < bytes; ++index) data[index] = static_cast<char>(number >> (8 * index));
}

// Makes room for `bytes` more, and returns where they go.
[[nodiscard, gnu::always_inline]] inline char* extend(Buffer& out, std::size_t bytes) {
  const std::size_t size = out.size();
  out.resize(size + bytes);
  return out.data() + size;
}

[[gnu::always_inline]] inline void append(Bytes bytes, Buffer& out) {
  if (!bytes.empty()) std::memcpy(extend(out, bytes.size()), bytes.data(), bytes.size());
}

[[gnu::always_inline]] inline void append_little(std::uint64_t number, std::size_t bytes, Buffer& out) {
  const std::size_t size = out.size();
  std::memcpy(extend(out, sizeof number), &number, sizeof number);
  out.resize(size + bytes);
}

inline void append_big(std::uint64_t number, std::size_t bytes, Buffer& out) {
  if (bytes > 0) append_little(__builtin_bswap64(number << (64 - 8 * bytes)), bytes, out);
}

// A value without its length. The lowest byte of that length tells how many bytes the length takes.
[[nodiscard]] inline Bytes payload_of(Bytes value) {
  const std::size_t prefix_bytes = value.empty() ? 0 : (value.size() - byte_at(value, 0)) % 256;
  if (prefix_bytes == 0 || prefix_bytes > 4 || prefix_bytes > value.size()) {
    throw DamagedValue{"a value does not have the length that it states"};
  }
  return value.substr(prefix_bytes);
}

}  // namespace rowcast::typeconv
