#pragma once

#include <map>
#include <optional>

#include "schema/statement.hpp"

// The names in statements that the parser does not read to their end. Both throw SqlError.
namespace rowcast::schema {

// What a statement about a view, sequence, trigger, routine or event, or one such as OPTIMIZE TABLE, belongs
// to: a table, or with an empty table name a database. Nothing for what belongs to the server.
[[nodiscard]] std::optional<TableName> owner_of(std::string_view sql, const SqlSession& session);

using DatabaseRenames = std::map<std::string, std::string, std::less<>>;

// Renames the database of DATABASE name, and the first part of every name with a dot in it.
[[nodiscard]] std::string with_databases_renamed(std::string_view sql, const SqlSession& session,
                                                 const DatabaseRenames& renames);

}  // namespace rowcast::schema
