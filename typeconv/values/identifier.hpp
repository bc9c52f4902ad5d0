#pragma once

#include "schema/column_type.hpp"
#include "typeconv/bytes.hpp"

// MariaDB's UUID, INET4 and INET6. The log has each as a BINARY of its bytes, in the order of its text.
namespace rowcast::typeconv {

[[nodiscard]] inline bool is_identifier(const schema::ColumnType& type) {
  return type.kind == schema::TypeKind::uuid || type.kind == schema::TypeKind::inet4 ||
         type.kind == schema::TypeKind::inet6;
}

// The BINARY type of the same bytes.
[[nodiscard]] const schema::ColumnType& storage_of_identifier(schema::TypeKind kind);

void append_identifier_text(schema::TypeKind kind, Bytes value, Buffer& out);

// Appends the bytes that the text stands for. Returns false if it is no such text.
[[nodiscard]] bool parse_identifier(schema::TypeKind kind, Bytes text, Buffer& out);

}  // namespace rowcast::typeconv
