#pragma once

#include <string>
#include <string_view>

#include "schema/statement.hpp"
#include "typeconv/converter.hpp"
#include "typeconv/render.hpp"

// Types and values from their SQL text.
namespace rowcast::typeconv::testing {

inline const Target mysql{{schema::Flavor::mysql, 80400}};
inline const Target mariadb{{schema::Flavor::mariadb, 101100}};

// MariaDB's own types are known too, and JSON is MySQL's.
inline schema::ColumnType type_of(std::string_view sql) {
  const bool is_mariadb = sql.starts_with("uuid") || sql.starts_with("inet") || sql.ends_with("compressed");
  return schema::parse_column_type(sql,
                                   is_mariadb ? mariadb.version : schema::ServerVersion{.number = 90600});
}

inline std::string value_of(const schema::ColumnType& type, std::string_view text) {
  const std::optional<std::string> value = encode_default(type, text);
  if (!value) throw std::invalid_argument{std::string{text} + " is no " + to_sql(type)};
  return *value;
}

inline std::string json_of(const schema::ColumnType& type, Bytes value) {
  Buffer out;
  append_json(type, value, out);
  return fmt::to_string(out);
}

}  // namespace rowcast::typeconv::testing
