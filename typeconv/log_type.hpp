#pragma once

#include <cstdint>

#include "schema/column_type.hpp"
#include "schema/server_version.hpp"
#include "typeconv/bytes.hpp"

// A column type as a table map states it, which is enough to tell where each value ends.
namespace rowcast::typeconv {

// enum_field_types of MySQL 9.6 and MariaDB 10.11.
enum class TypeCode : std::uint8_t {
  old_decimal = 0,
  tiny = 1,
  short_integer = 2,
  long_integer = 3,
  float32 = 4,
  float64 = 5,
  null = 6,
  timestamp = 7,
  longlong = 8,
  int24 = 9,
  date = 10,
  time = 11,
  datetime = 12,
  year = 13,
  newdate = 14,
  varchar = 15,
  bit = 16,
  timestamp2 = 17,
  datetime2 = 18,
  time2 = 19,
  typed_array = 20,
  blob_compressed = 140,
  varchar_compressed = 141,
  vector = 242,
  json = 245,
  decimal = 246,
  enumeration = 247,
  set = 248,
  blob = 252,
  var_string = 253,
  string = 254,
  geometry = 255,
};

// ENUM and SET have their own codes here, though a table map files them under `string`.
struct LogType {
  TypeCode code = TypeCode::null;
  // string, varchar: the most bytes. blob, json, geometry, vector: bytes of the length. enumeration, set:
  // bytes. bit: bits. decimal: precision.
  std::uint32_t length = 0;
  std::uint8_t scale = 0;             // decimal places, or digits of fractional seconds
  TypeCode element = TypeCode::null;  // of a typed array, whose `length` and `scale` are the element's

  bool operator==(const LogType&) const = default;
};

// A value is either `fixed_bytes` long, or starts with a little-endian length of `prefix_bytes`.
struct Width {
  std::uint8_t prefix_bytes = 0;
  std::uint8_t fixed_bytes = 0;
};

[[nodiscard]] Width width_of(LogType type);

// Reads one column's type from a table map, and moves `metadata` past its part. Throws DamagedValue.
[[nodiscard]] LogType read_log_type(std::uint8_t code, Bytes& metadata);
void write_log_type(LogType type, Buffer& codes, Buffer& metadata);

// How a server logs a column of this type.
[[nodiscard]] LogType log_type_of(const schema::ColumnType& type);

// The way back, as far as it goes: signed, and with strings in `charset` (null: lengths are in bytes). An
// ENUM or SET has no labels, and its `length` is the bytes of a value: set that to 0 when you add labels.
[[nodiscard]] schema::ColumnType column_type_of(LogType type, const schema::Charset* charset);

}  // namespace rowcast::typeconv
