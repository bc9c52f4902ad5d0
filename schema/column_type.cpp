#include "schema/column_type.hpp"

#include <fmt/core.h>

#include "schema/queries.hpp"
#include "schema/text.hpp"

namespace rowcast::schema {
namespace {

std::string with_sign(const std::string& name, const ColumnType& type) {
  return name + (type.is_unsigned ? " unsigned" : "") + (type.zerofill_width != 0 ? " zerofill" : "");
}

std::string integer_sql(const ColumnType& type) {
  constexpr std::string_view sizes[] = {"", "tiny", "small", "medium", ""};
  const std::string name = fmt::format("{}int", type.length > 4 ? "big" : sizes[type.length]);
  return with_sign(type.zerofill_width != 0 ? fmt::format("{}({})", name, type.zerofill_width) : name, type);
}

std::string real_sql(const std::string& name, const ColumnType& type) {
  return with_sign(type.length != 0 ? fmt::format("{}({},{})", name, type.length, type.scale) : name, type);
}

std::string temporal_sql(const std::string& name, const ColumnType& type) {
  return (type.scale != 0 ? fmt::format("{}({})", name, type.scale) : name) +
         (type.old_temporal ? " /* 5.5 binary format */" : "");
}

std::string labels_sql(const ColumnType& type) {
  std::string list;
  for (const std::string& label : type.labels) {
    const bool raw = type.charset == binary_charset() &&
                     std::ranges::any_of(label, [](unsigned char c) { return c < ' ' || c > '~'; });
    if (!list.empty()) list += ',';
    list += raw ? quote_bytes(label) : quote_text(label);
  }
  return list;
}

std::string without_charset(const ColumnType& type) {
  constexpr std::string_view sizes[] = {"", "tiny", "", "medium", "long"};
  const bool binary = type.charset == binary_charset();
  switch (type.kind) {
    case TypeKind::integer: return integer_sql(type);
    case TypeKind::decimal: return real_sql("decimal", type);
    case TypeKind::float32: return real_sql("float", type);
    case TypeKind::float64: return real_sql("double", type);
    case TypeKind::bit: return fmt::format("bit({})", type.length);
    case TypeKind::fixed_string: return fmt::format("{}({})", binary ? "binary" : "char", type.length);
    case TypeKind::var_string: return fmt::format("var{}({})", binary ? "binary" : "char", type.length);
    case TypeKind::long_string:
      return fmt::format("{}{}", sizes[std::min(type.length, 4U)], binary ? "blob" : "text");
    case TypeKind::enumeration: return fmt::format("enum({})", labels_sql(type));
    case TypeKind::set: return fmt::format("set({})", labels_sql(type));
    case TypeKind::date: return "date";
    case TypeKind::time: return temporal_sql("time", type);
    case TypeKind::datetime: return temporal_sql("datetime", type);
    case TypeKind::timestamp: return temporal_sql("timestamp", type);
    case TypeKind::year: return "year";
    case TypeKind::json: return "json";
    case TypeKind::geometry:
      return std::string{geometry_names[static_cast<std::size_t>(type.geometry)]} +
             (type.srid ? fmt::format(" srid {}", *type.srid) : "");
    case TypeKind::vector: return fmt::format("vector({})", type.length);
    case TypeKind::uuid: return "uuid";
    case TypeKind::inet4: return "inet4";
    case TypeKind::inet6: return "inet6";
  }
  return {};
}

}  // namespace

std::string to_sql(const ColumnType& type) {
  std::string sql = without_charset(type);
  if (type.compressed) sql += " compressed";
  if (type.charset != nullptr && (type.has_labels() || type.charset != binary_charset())) {
    sql += fmt::format(" character set {}", type.charset->name);
  }
  return sql;
}

}  // namespace rowcast::schema
