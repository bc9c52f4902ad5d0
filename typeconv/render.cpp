#include "typeconv/render.hpp"

#include <algorithm>
#include <charconv>

#include "typeconv/values/ascii.hpp"
#include "typeconv/values/base64.hpp"
#include "typeconv/values/identifier.hpp"
#include "typeconv/values/json_text.hpp"
#include "typeconv/values/number.hpp"
#include "typeconv/values/writer.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::ServerVersion;
using schema::TypeKind;

constexpr std::size_t most_displayed_bytes = 64;

// An ENUM or SET whose labels are not known counts as its number.
bool prints_as_number(const ColumnType& type) {
  return family_of(type) == Family::number || (type.has_labels() && type.labels.empty());
}

// With the fewest digits that identify the value in its type.
void append_number(const ColumnType& type, Bytes value, Buffer& out) {
  switch (type.kind) {
    case TypeKind::decimal:
      return Decimal::unpack(value, static_cast<int>(type.length), type.scale).append_text(type.scale, out);
    case TypeKind::float32:
      fmt::format_to(fmt::appender{out}, "{}", static_cast<float>(read_real(value)));
      return;
    case TypeKind::float64: fmt::format_to(fmt::appender{out}, "{}", read_real(value)); return;
    case TypeKind::enumeration:
    case TypeKind::set: return append_integer(load_little(value.data(), value.size()), out);
    default: return append_integer(read_integer(type, value), out);
  }
}

struct Shown {
  Bytes bytes;
  bool is_utf8;
};

// Lasts until the thread's next call.
Shown show(const ColumnType& type, Bytes value) {
  thread_local Buffer scratch;
  thread_local Buffer transcoded;
  Loss loss = Loss::none;
  const Text text = read_as_text(type, value, {}, scratch, loss);
  if (text.codec->is_binary()) return {text.bytes, false};
  const Bytes utf8 = as_utf8(text, transcoded, loss);
  return loss == Loss::none ? Shown{utf8, true} : Shown{text.bytes, false};
}

void append_hex_literal(Bytes bytes, Buffer& out) {
  append("x'", out);
  append_hex(bytes, out);
  out.push_back('\'');
}

// The text in the column's own character set.
void append_hex_text(const ColumnType& type, Bytes value, ServerVersion version, Buffer& out) {
  thread_local Buffer scratch;
  thread_local Buffer bytes;
  bytes.clear();
  Loss loss = Loss::none;
  transcode(read_as_text(type, value, version, scratch, loss), codec_of(type), {}, version, bytes);
  append_hex_literal(view(bytes), out);
}

void append_string_literal(const ColumnType& type, Bytes value, ServerVersion version, Buffer& out) {
  const Codec& codec = codec_of(type);
  const bool has_only_utf8 = !version.is_mariadb() && !version.is_mysql_from(80000);
  const std::string_view charset = codec.charset().name;
  fmt::format_to(fmt::appender{out}, "_{} ", has_only_utf8 && charset == "utf8mb3" ? "utf8" : charset);
  append_hex_text(type, value, version, out);
  if (!type.collation.empty() && !codec.is_binary())
    fmt::format_to(fmt::appender{out}, " COLLATE {}", type.collation);
}

void append_moment_literal(const ColumnType& type, Bytes value, Buffer& out) {
  const Moment moment = read_moment(type, value);
  // A typed literal cannot name a day that the month lacks.
  if (type.kind == TypeKind::time) {
    append("TIME", out);
  } else if (moment.is_on_calendar() || moment.month == 0 || moment.day == 0) {
    append(type.kind == TypeKind::date ? "DATE" : "TIMESTAMP", out);
  }
  out.push_back('\'');
  append_moment(moment, type.kind, type.scale, out);
  out.push_back('\'');
}

void append_geometry_literal(Bytes bytes, ServerVersion version, Buffer& out) {
  if (bytes.size() <= 4) return append_hex_literal(bytes, out);
  append("ST_GeomFromWKB(", out);
  append_hex_literal(bytes.substr(4), out);
  fmt::format_to(fmt::appender{out}, ", {}{})", load_little(bytes.data(), 4),
                 version.is_mysql_from(80000) ? ", 'axis-order=long-lat'" : "");
}

// A VECTOR compares only with another.
void append_vector_literal(Bytes bytes, Buffer& out) {
  if (bytes.empty() || bytes.size() % sizeof(float) != 0) return append_hex_literal(bytes, out);
  append("STRING_TO_VECTOR('[", out);
  for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(float)) {
    if (offset > 0) out.push_back(',');
    append_real(read_real(bytes.substr(offset, sizeof(float))), out);
  }
  append("]')", out);
}

}  // namespace

std::string display(const ColumnType& type, Bytes value) {
  Buffer out;
  if (prints_as_number(type)) {
    append_number(type, value, out);
    return fmt::to_string(out);
  }
  const Shown shown = show(type, value);
  std::size_t size =
      std::min(shown.bytes.size(), shown.is_utf8 ? most_displayed_bytes : most_displayed_bytes / 2);
  if (shown.is_utf8) {
    while (size < shown.bytes.size() && schema::is_utf8_continuation(shown.bytes[size])) --size;
    out.push_back('\'');
    for (const char character : shown.bytes.substr(0, size)) {
      if (character == '\'') out.push_back('\'');
      out.push_back(character);
    }
    out.push_back('\'');
  } else {
    append_hex_literal(shown.bytes.substr(0, size), out);
  }
  if (size < shown.bytes.size()) fmt::format_to(fmt::appender{out}, "... ({} bytes)", shown.bytes.size());
  return fmt::to_string(out);
}

void append_json(const ColumnType& type, Bytes value, Buffer& out) {
  if (type.kind == TypeKind::integer) return append_integer(read_integer(type, value), out);
  if (type.kind == TypeKind::json) return print_json(value, JsonStyle::compact, out);
  if (prints_as_number(type)) return append_number(type, value, out);
  if (family_of(type) == Family::temporal) {
    out.push_back('"');
    append_moment(read_moment(type, value), type.kind, type.scale, out);
    return out.push_back('"');
  }
  const Shown shown = show(type, value);
  if (shown.is_utf8) return append_quoted_json(shown.bytes, out);
  append(R"({"base64":")", out);
  append_base64(shown.bytes, out);
  append(R"("})", out);
}

void append_json_string(std::string_view utf8, Buffer& out) { append_quoted_json(utf8, out); }

void append_sql_literal(const ColumnType& type, Bytes value, ServerVersion version, Buffer& out) {
  if (type.is_float()) {
    // A FLOAT compares as the DOUBLE that it widens to. Without an exponent the literal would be a DECIMAL.
    const std::size_t start = out.size();
    append_real(read_real(value), out);
    if (view(out).find('e', start) == Bytes::npos) append("e0", out);
    return;
  }
  if (prints_as_number(type)) return append_number(type, value, out);
  switch (family_of(type)) {
    case Family::temporal: return append_moment_literal(type, value, out);
    case Family::json: return print_json(value, JsonStyle::sql, out);
    case Family::geometry: return append_geometry_literal(payload_of(value), version, out);
    case Family::vector: return append_vector_literal(payload_of(value), out);
    case Family::identifier:
      append("CAST('", out);
      append_identifier_text(type.kind, value, out);
      fmt::format_to(fmt::appender{out}, "' AS {})", to_sql(type));
      return;
    default: return append_string_literal(type, value, version, out);
  }
}

void append_sql_comparand(const ColumnType& type, Bytes value, ServerVersion version, Buffer& out) {
  // An ENUM's error value reads like the label ''.
  if (type.kind == TypeKind::enumeration) return append_number(type, value, out);
  if (!type.is_string() && type.labels.empty()) return append_sql_literal(type, value, version, out);
  // Bytes take the column's collation. To name a character set that is deprecated would raise a warning.
  append("_binary ", out);
  append_hex_text(type, value, version, out);
}

std::optional<Bytes> assigned_bytes(const ColumnType& type, Bytes value, Buffer& scratch) {
  if (type.is_string()) return read_string(type, value, scratch);
  if (type.kind == TypeKind::geometry || type.kind == TypeKind::vector) return payload_of(value);
  if (type.kind == TypeKind::bit) return value;
  return std::nullopt;
}

// The session's own character set has no backslash for a trail byte, so two escapes are enough.
void append_sql_bytes(Bytes bytes, Buffer& out) {
  append("_binary'", out);
  std::size_t start = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] != '\'' && bytes[at] != '\\') continue;
    append(bytes.substr(start, at - start), out);
    out.push_back('\\');
    start = at;
  }
  append(bytes.substr(start), out);
  out.push_back('\'');
}

void append_sql_value(const ColumnType& type, Bytes value, ServerVersion version, Buffer& out) {
  thread_local Buffer scratch;
  if (const std::optional<Bytes> bytes = assigned_bytes(type, value, scratch))
    return append_sql_bytes(*bytes, out);
  if (type.has_labels()) return append_number(type, value, out);
  if (family_of(type) != Family::temporal) return append_sql_literal(type, value, version, out);
  out.push_back('\'');
  append_moment(read_moment(type, value), type.kind, type.scale, out);
  out.push_back('\'');
}

std::string select_expression(const ColumnType& type, std::string_view expression,
                              ServerVersion /*version*/) {
  if (type.is_float()) return fmt::format("({}) + 0e0", expression);
  if (prints_as_number(type)) return fmt::format("({}) + 0", expression);
  switch (family_of(type)) {
    case Family::json: return fmt::format("CAST(({}) AS JSON)", expression);
    case Family::temporal:
    case Family::identifier: return fmt::format("CAST(({}) AS CHAR)", expression);
    case Family::string:
    case Family::labels:
      return fmt::format("CAST(CONVERT(({}) USING {}) AS BINARY)", expression, codec_of(type).charset().name);
    default: return fmt::format("CAST(({}) AS BINARY)", expression);
  }
}

Loss encode_selected(const ColumnType& type, std::string_view result, ServerVersion version, Buffer& out) {
  if (type.is_float()) {
    static const ColumnType double_type{.kind = TypeKind::float64};
    double number = 0;
    std::from_chars(result.data(), result.data() + result.size(), number);
    return store_number(type, Real{number, &double_type}, version, out);
  }
  if (family_of(type) == Family::number) return store_number(type, Decimal::parse(result), version, out);
  const Codec& codec = codec_of(type);
  return TextWriter{type, utc_syntax(version)}.store({result, &codec}, out, true);
}

}  // namespace rowcast::typeconv
