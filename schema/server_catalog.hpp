#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "schema/catalog.hpp"
#include "schema/queries.hpp"

// Reads definitions from a server.
namespace rowcast::schema {

// Nothing if there is no such base table, or the account cannot see it. MySQL 5.7 may refuse the account
// instead.
[[nodiscard]] std::optional<Table> read_table(Queries& server, const TableName& name);

// Every base table of these databases; with none given, of all but the server's own and `rowcast`.
[[nodiscard]] Catalog read_catalog(Queries& server, const std::vector<std::string>& databases = {});

// The tables that have a foreign key, which is how the children of a parent are found.
[[nodiscard]] std::vector<TableName> read_child_tables(Queries& server);

}  // namespace rowcast::schema
