#pragma once

#include <cstddef>
#include <limits>

#include "schema/column_type.hpp"
#include "schema/server_version.hpp"
#include "typeconv/loss.hpp"
#include "typeconv/values/codec.hpp"

// CHAR, VARCHAR and TEXT, and their binary twins.
namespace rowcast::typeconv {

// No server takes a longer value, since none takes a longer packet.
constexpr std::size_t longest_value_bytes = (std::size_t{1} << 30) - 1;

struct Text {
  Bytes bytes;
  const Codec* codec;
};

struct Capacity {
  std::size_t characters = std::numeric_limits<std::size_t>::max();
  std::size_t bytes = std::numeric_limits<std::size_t>::max();
};

// A type whose character set is not known counts as UTF-8.
[[nodiscard]] inline const Codec& codec_of(const schema::ColumnType& type) {
  return type.charset != nullptr ? Codec::of(*type.charset) : Codec::utf8mb4();
}

[[nodiscard]] inline bool is_binary_string(const schema::ColumnType& type) {
  return type.is_string() && type.charset == schema::binary_charset();
}

[[nodiscard]] bool is_ascii(Bytes text);

[[nodiscard]] Capacity capacity_of(const schema::ColumnType& type);

// What a SELECT gives: BINARY with the zeros that the log drops, CHAR without its spaces, COMPRESSED
// inflated. The result borrows from `value` or `scratch`.
[[nodiscard]] Bytes read_string(const schema::ColumnType& type, Bytes value, Buffer& scratch);

// Appends as many whole characters as fit. One that the set lacks becomes a question mark. Bytes go to and
// from the binary set as they are, but must be well-formed where they arrive.
Loss transcode(Text text, const Codec& to, Capacity capacity, schema::ServerVersion version, Buffer& out);

// The same without limits, into UTF-8. Borrows from `text` where that has the same bytes, or else from
// `scratch`.
[[nodiscard]] Bytes as_utf8(Text text, Buffer& scratch, Loss& loss, schema::ServerVersion version = {});

// Writes the values of one string type.
class StringWriter {
 public:
  StringWriter(const schema::ColumnType& type, schema::ServerVersion version);

  Loss store(Text text, Buffer& out) const;

 private:
  Loss drop_padding(std::size_t start, Buffer& out) const;

  const Codec* codec_;
  Capacity capacity_;
  schema::ServerVersion version_;
  std::uint8_t prefix_bytes_;
  bool is_padded_;
  bool is_compressed_;
};

}  // namespace rowcast::typeconv
