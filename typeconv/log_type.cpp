#include "typeconv/log_type.hpp"

#include <array>

#include "typeconv/byte_order.hpp"
#include "typeconv/values/decimal.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::TypeKind;

constexpr std::uint32_t max_fraction_digits = 6;
constexpr std::uint32_t max_vector_dimensions = 16383;

[[noreturn]] void throw_unknown(TypeCode code) {
  if (code == TypeCode::old_decimal) throw DamagedValue{"DECIMAL from before MySQL 5.0.3 is not supported"};
  throw DamagedValue{fmt::format("column type {} is unknown", static_cast<unsigned>(code))};
}

std::uint32_t take(Bytes& metadata, std::size_t bytes, std::uint32_t least, std::uint32_t most) {
  if (metadata.size() < bytes) throw DamagedValue{"the metadata of a table map ends early"};
  const auto number = static_cast<std::uint32_t>(load_little(metadata.data(), bytes));
  if (number < least || number > most) {
    throw DamagedValue{fmt::format("a table map gives {} for a size from {} to {}", number, least, most)};
  }
  metadata.remove_prefix(bytes);
  return number;
}

// CHAR, ENUM and SET share one code. The real one comes first, with two bits of CHAR's length folded in.
LogType read_string_type(Bytes& metadata) {
  const std::uint32_t first = take(metadata, 1, 0, 255);
  const auto code = static_cast<TypeCode>(first | 0x30U);
  switch (code) {
    case TypeCode::enumeration: return {code, take(metadata, 1, 1, 2)};
    case TypeCode::set: return {code, take(metadata, 1, 1, 8)};
    case TypeCode::string: return {code, ((~first & 0x30U) << 4) | take(metadata, 1, 0, 255)};
    default: throw_unknown(code);
  }
}

LogType read_array_type(Bytes& metadata) {
  const auto element = static_cast<TypeCode>(take(metadata, 1, 0, 255));
  if (element == TypeCode::typed_array) throw DamagedValue{"a table map has an array of arrays"};
  const LogType inner = element == TypeCode::varchar
                            ? LogType{element, take(metadata, 3, 0, 0xffffff)}
                            : read_log_type(static_cast<std::uint8_t>(element), metadata);
  return {TypeCode::typed_array, inner.length, inner.scale, element};
}

void write_metadata(LogType type, Buffer& metadata) {
  switch (type.code) {
    case TypeCode::float32: return append_little(4, 1, metadata);
    case TypeCode::float64: return append_little(8, 1, metadata);
    case TypeCode::varchar:
    case TypeCode::varchar_compressed: return append_little(type.length, 2, metadata);
    case TypeCode::bit: return append_little((type.length % 8) | (type.length / 8 << 8), 2, metadata);
    case TypeCode::timestamp2:
    case TypeCode::datetime2:
    case TypeCode::time2: return append_little(type.scale, 1, metadata);
    case TypeCode::decimal: return append_little(type.length | (type.scale << 8), 2, metadata);
    case TypeCode::blob:
    case TypeCode::blob_compressed:
    case TypeCode::json:
    case TypeCode::geometry:
    case TypeCode::vector: return append_little(type.length, 1, metadata);
    case TypeCode::string:
    case TypeCode::enumeration:
    case TypeCode::set:
      append_little(static_cast<unsigned>(type.code) ^ ((type.length & 0x300U) >> 4), 1, metadata);
      return append_little(type.length, 1, metadata);
    case TypeCode::typed_array:
      append_little(static_cast<unsigned>(type.element), 1, metadata);
      if (type.element == TypeCode::varchar) return append_little(type.length, 3, metadata);
      return write_metadata({type.element, type.length, type.scale}, metadata);
    default: return;
  }
}

Width fixed(std::size_t bytes) { return {0, static_cast<std::uint8_t>(bytes)}; }
Width prefixed(std::size_t bytes) { return {static_cast<std::uint8_t>(bytes), 0}; }

ColumnType temporal(TypeKind kind, LogType type, bool is_old) {
  return {.kind = kind, .scale = type.scale, .old_temporal = is_old};
}

}  // namespace

Width width_of(LogType type) {
  // With a scale, the old temporal codes mean MariaDB 5.3's formats. Only a definition gives that scale.
  static constexpr std::array<std::uint8_t, 7> old_time_bytes{3, 4, 4, 5, 5, 5, 6};
  static constexpr std::array<std::uint8_t, 7> old_datetime_bytes{8, 6, 6, 7, 7, 7, 8};
  const std::size_t fraction_bytes = (type.scale + 1) / 2;
  switch (type.code) {
    case TypeCode::null: return fixed(0);
    case TypeCode::tiny:
    case TypeCode::year: return fixed(1);
    case TypeCode::short_integer: return fixed(2);
    case TypeCode::int24:
    case TypeCode::date:
    case TypeCode::newdate: return fixed(3);
    case TypeCode::long_integer:
    case TypeCode::float32: return fixed(4);
    case TypeCode::longlong:
    case TypeCode::float64: return fixed(8);
    case TypeCode::time: return fixed(old_time_bytes.at(type.scale));
    case TypeCode::datetime: return fixed(old_datetime_bytes.at(type.scale));
    case TypeCode::time2: return fixed(3 + fraction_bytes);
    case TypeCode::timestamp:
    case TypeCode::timestamp2: return fixed(4 + fraction_bytes);
    case TypeCode::datetime2: return fixed(5 + fraction_bytes);
    case TypeCode::bit: return fixed((type.length + 7) / 8);
    case TypeCode::decimal: return fixed(packed_decimal_bytes(type.length, type.scale));
    case TypeCode::enumeration:
    case TypeCode::set: return fixed(type.length);
    case TypeCode::string:
    case TypeCode::varchar:
    case TypeCode::varchar_compressed: return prefixed(type.length > 255 ? 2 : 1);
    case TypeCode::blob:
    case TypeCode::blob_compressed:
    case TypeCode::json:
    case TypeCode::geometry:
    case TypeCode::vector: return prefixed(type.length);
    case TypeCode::typed_array: return prefixed(4);
    default: throw_unknown(type.code);
  }
}

LogType read_log_type(std::uint8_t code, Bytes& metadata) {
  LogType type{static_cast<TypeCode>(code)};
  switch (type.code) {
    case TypeCode::float32: take(metadata, 1, 4, 4); break;
    case TypeCode::float64: take(metadata, 1, 8, 8); break;
    case TypeCode::varchar:
    case TypeCode::varchar_compressed: type.length = take(metadata, 2, 0, 0xffff); break;
    case TypeCode::bit: {
      const std::uint32_t odd_bits = take(metadata, 1, 0, 7);
      type.length = odd_bits + 8 * take(metadata, 1, odd_bits == 0 ? 1 : 0, odd_bits == 0 ? 8 : 7);
      break;
    }
    case TypeCode::timestamp2:
    case TypeCode::datetime2:
    case TypeCode::time2: type.scale = take(metadata, 1, 0, max_fraction_digits); break;
    case TypeCode::decimal:
      type.length = take(metadata, 1, 1, max_decimal_precision);
      type.scale = take(metadata, 1, 0, type.length);
      break;
    case TypeCode::blob:
    case TypeCode::blob_compressed:
    case TypeCode::json:
    case TypeCode::geometry:
    case TypeCode::vector: type.length = take(metadata, 1, 1, 4); break;
    case TypeCode::string:
    case TypeCode::enumeration:
    case TypeCode::set: return read_string_type(metadata);
    case TypeCode::typed_array: return read_array_type(metadata);
    case TypeCode::newdate: return {TypeCode::date};
    default: static_cast<void>(width_of(type));  // throws for a code that no server logs
  }
  return type;
}

void write_log_type(LogType type, Buffer& codes, Buffer& metadata) {
  const bool has_labels = type.code == TypeCode::enumeration || type.code == TypeCode::set;
  codes.push_back(static_cast<char>(has_labels ? TypeCode::string : type.code));
  write_metadata(type, metadata);
}

LogType log_type_of(const ColumnType& type) {
  const std::uint32_t string_bytes = type.length * (type.charset != nullptr ? type.charset->max_bytes : 1);
  const auto labels = static_cast<std::uint32_t>(type.labels.size());
  switch (type.kind) {
    case TypeKind::integer:
      switch (type.length) {
        case 1: return {TypeCode::tiny};
        case 2: return {TypeCode::short_integer};
        case 3: return {TypeCode::int24};
        case 4: return {TypeCode::long_integer};
        default: return {TypeCode::longlong};
      }
    case TypeKind::decimal: return {TypeCode::decimal, type.length, type.scale};
    case TypeKind::float32: return {TypeCode::float32};
    case TypeKind::float64: return {TypeCode::float64};
    case TypeKind::bit: return {TypeCode::bit, type.length};
    case TypeKind::fixed_string: return {TypeCode::string, string_bytes};
    case TypeKind::var_string:
      if (type.compressed) return {TypeCode::varchar_compressed, string_bytes + 1};  // a header byte
      return {TypeCode::varchar, string_bytes};
    case TypeKind::long_string:
      return {type.compressed ? TypeCode::blob_compressed : TypeCode::blob, type.length};
    case TypeKind::enumeration:
      if (labels == 0) return {TypeCode::enumeration, type.length};
      return {TypeCode::enumeration, labels < 256 ? 1U : 2U};
    case TypeKind::set:
      if (labels == 0) return {TypeCode::set, type.length};
      return {TypeCode::set, labels > 32 ? 8 : (labels + 7) / 8};
    case TypeKind::date: return {TypeCode::date};
    case TypeKind::time: return {type.old_temporal ? TypeCode::time : TypeCode::time2, 0, type.scale};
    case TypeKind::datetime:
      return {type.old_temporal ? TypeCode::datetime : TypeCode::datetime2, 0, type.scale};
    case TypeKind::timestamp:
      return {type.old_temporal ? TypeCode::timestamp : TypeCode::timestamp2, 0, type.scale};
    case TypeKind::year: return {TypeCode::year};
    case TypeKind::json: return {TypeCode::json, 4};
    case TypeKind::geometry: return {TypeCode::geometry, 4};
    case TypeKind::vector: return {TypeCode::vector, 4};
    case TypeKind::uuid:
    case TypeKind::inet6: return {TypeCode::string, 16};
    case TypeKind::inet4: return {TypeCode::string, 4};
  }
  return {};
}

ColumnType column_type_of(LogType type, const schema::Charset* charset) {
  const std::uint32_t character_bytes = charset != nullptr ? charset->max_bytes : 1;
  switch (type.code) {
    case TypeCode::tiny:
    case TypeCode::short_integer:
    case TypeCode::int24:
    case TypeCode::long_integer:
    case TypeCode::longlong: return {.kind = TypeKind::integer, .length = width_of(type).fixed_bytes};
    case TypeCode::decimal: return {.kind = TypeKind::decimal, .length = type.length, .scale = type.scale};
    case TypeCode::float32: return {.kind = TypeKind::float32};
    case TypeCode::float64: return {.kind = TypeKind::float64};
    case TypeCode::bit: return {.kind = TypeKind::bit, .length = type.length};
    case TypeCode::null: return {.kind = TypeKind::fixed_string, .charset = schema::binary_charset()};
    case TypeCode::string:
      return {.kind = TypeKind::fixed_string, .length = type.length / character_bytes, .charset = charset};
    case TypeCode::varchar:
      return {.kind = TypeKind::var_string, .length = type.length / character_bytes, .charset = charset};
    case TypeCode::varchar_compressed:
      return {.kind = TypeKind::var_string,
              .length = (std::max(type.length, 1U) - 1) / character_bytes,
              .compressed = true,
              .charset = charset};
    case TypeCode::blob:
    case TypeCode::blob_compressed:
      return {.kind = TypeKind::long_string,
              .length = type.length,
              .compressed = type.code == TypeCode::blob_compressed,
              .charset = charset};
    case TypeCode::enumeration:
      return {.kind = TypeKind::enumeration, .length = type.length, .charset = charset};
    case TypeCode::set: return {.kind = TypeKind::set, .length = type.length, .charset = charset};
    case TypeCode::date:
    case TypeCode::newdate: return {.kind = TypeKind::date};
    case TypeCode::time: return temporal(TypeKind::time, type, true);
    case TypeCode::time2: return temporal(TypeKind::time, type, false);
    case TypeCode::datetime: return temporal(TypeKind::datetime, type, true);
    case TypeCode::datetime2: return temporal(TypeKind::datetime, type, false);
    case TypeCode::timestamp: return temporal(TypeKind::timestamp, type, true);
    case TypeCode::timestamp2: return temporal(TypeKind::timestamp, type, false);
    case TypeCode::year: return {.kind = TypeKind::year};
    case TypeCode::json:
    case TypeCode::typed_array: return {.kind = TypeKind::json};
    case TypeCode::geometry: return {.kind = TypeKind::geometry};
    case TypeCode::vector: return {.kind = TypeKind::vector, .length = max_vector_dimensions};
    default: throw_unknown(type.code);
  }
}

}  // namespace rowcast::typeconv
