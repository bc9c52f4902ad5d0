#pragma once

#include "schema/server_version.hpp"
#include "typeconv/bytes.hpp"
#include "typeconv/loss.hpp"

// Between MySQL's binary JSON and text.
namespace rowcast::typeconv {

enum class JsonStyle : std::uint8_t {
  server,      // as MySQL prints it
  old_server,  // as MySQL 5.7 does, with 1 for 1.0 and bare line breaks in base64
  compact,     // without blanks or line breaks
  sql,  // an expression for MySQL. JSON text would not do: it has no dates or decimals, and doubles drift
};

// Takes a column's value. Throws DamagedValue.
void print_json(Bytes value, JsonStyle style, Buffer& out);

// With quotes, and with the escapes that MySQL prints.
void append_quoted_json(Bytes utf8, Buffer& out);

// Appends a column's value for well-formed UTF-8. Blanks and the order of keys are no loss; a repeated key
// and digits that a double lacks are. What is not JSON is unstorable.
Loss parse_json(Bytes utf8, schema::ServerVersion version, Buffer& out);

}  // namespace rowcast::typeconv
