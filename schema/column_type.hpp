#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/charset.hpp"

namespace rowcast::schema {

// BINARY, VARBINARY and BLOB are the three string kinds with the binary character set.
enum class TypeKind : std::uint8_t {
  integer,
  decimal,
  float32,
  float64,
  bit,
  fixed_string,
  var_string,
  long_string,  // TEXT and BLOB, and MariaDB's JSON
  enumeration,
  set,
  date,
  time,
  datetime,
  timestamp,
  year,
  json,
  geometry,
  vector,
  uuid,  // this and the next two are MariaDB's
  inet4,
  inet6,
};

// In the order of the servers' own numbering.
enum class GeometryKind : std::uint8_t {
  any,
  point,
  linestring,
  polygon,
  multipoint,
  multilinestring,
  multipolygon,
  collection,
};

inline constexpr std::string_view geometry_names[] = {
    "geometry",   "point",           "linestring",   "polygon",
    "multipoint", "multilinestring", "multipolygon", "geometrycollection"};

// Members that mean nothing for a kind keep their defaults, so equal types compare equal.
struct ColumnType {
  TypeKind kind = TypeKind::integer;
  // integer: bytes. decimal: precision. float32, float64: M of (M,D), or 0. bit: bits. fixed_string,
  // var_string: characters. long_string: bytes of the length, 1 (TINYTEXT) to 4 (LONGTEXT). vector:
  // dimensions.
  std::uint32_t length = 0;
  std::uint8_t scale = 0;  // decimal places, or digits of fractional seconds
  bool is_unsigned = false;
  std::uint8_t zerofill_width = 0;  // the display width of a ZEROFILL number
  bool old_temporal = false;        // stored as before MySQL 5.6.4
  bool compressed = false;          // MariaDB's COMPRESSED column attribute
  GeometryKind geometry = GeometryKind::any;
  std::optional<std::uint32_t> srid;
  const Charset* charset = nullptr;  // strings, ENUM and SET
  std::string collation;             // in lower case; empty where it is not known
  std::vector<std::string> labels;   // in UTF-8; raw bytes under the binary character set

  [[nodiscard]] bool is_string() const {
    return kind == TypeKind::fixed_string || kind == TypeKind::var_string || kind == TypeKind::long_string;
  }
  [[nodiscard]] bool is_float() const { return kind == TypeKind::float32 || kind == TypeKind::float64; }
  [[nodiscard]] bool is_fractional() const { return is_float() || kind == TypeKind::decimal; }
  [[nodiscard]] bool has_labels() const { return kind == TypeKind::enumeration || kind == TypeKind::set; }
  bool operator==(const ColumnType&) const = default;
};

// As in CREATE TABLE, in lower case, with the character set but not the collation: "int unsigned",
// "varchar(20) character set latin1".
[[nodiscard]] std::string to_sql(const ColumnType& type);

}  // namespace rowcast::schema
