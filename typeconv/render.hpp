#pragma once

#include <string>

#include "schema/column_type.hpp"
#include "schema/server_version.hpp"
#include "typeconv/bytes.hpp"
#include "typeconv/converter.hpp"

// Values as text. TIMESTAMP is always in UTC. All of these throw DamagedValue.
namespace rowcast::typeconv {

// For a message: 42, 'café', x'00ff'. Long values are shortened.
[[nodiscard]] std::string display(const schema::ColumnType& type, Bytes value);

// One JSON value: exact numbers, UTF-8 text, {"base64": "..."} for bytes and for text that is not
// well-formed. A string type whose character set is null counts as UTF-8; ENUM and SET without labels give
// their number.
void append_json(const schema::ColumnType& type, Bytes value, Buffer& out);
void append_json_string(std::string_view utf8, Buffer& out);

// The rest is for a session with time_zone '+00:00', an empty sql_mode and utf8mb4.

// An SQL expression with this value and, as near as SQL allows, this type and collation. `column = literal`
// is true for the value, and can use an index.
void append_sql_literal(const schema::ColumnType& type, Bytes value, schema::ServerVersion version,
                        Buffer& out);
// The same, but only to compare with a column of that type.
void append_sql_comparand(const schema::ColumnType& type, Bytes value, schema::ServerVersion version,
                          Buffer& out);

// SQL that stores this value when assigned to a column of the type, without strict mode. It is shorter than a
// literal, but not fit for comparing.
void append_sql_value(const schema::ColumnType& type, Bytes value, schema::ServerVersion version,
                      Buffer& out);
// For a type that is assigned as a string of bytes, those bytes. They borrow from `value` or `scratch`.
[[nodiscard]] std::optional<Bytes> assigned_bytes(const schema::ColumnType& type, Bytes value,
                                                  Buffer& scratch);
void append_sql_bytes(Bytes bytes, Buffer& out);

// Wraps a column name or any expression so that its result, as text, loses nothing on the way to
// encode_selected.
[[nodiscard]] std::string select_expression(const schema::ColumnType& type, std::string_view expression,
                                            schema::ServerVersion version);

// Appends the value that a column of this type would store for that result.
Loss encode_selected(const schema::ColumnType& type, std::string_view result, schema::ServerVersion version,
                     Buffer& out);

}  // namespace rowcast::typeconv
