#pragma once

#include <map>
#include <string>

#include "schema/server_version.hpp"
#include "schema/table.hpp"

namespace rowcast::schema {

// The definitions of one server, or those of them that are known.
struct Catalog {
  ServerVersion version;
  std::map<std::string, std::string> database_collations;
  std::map<TableName, Table> tables;

  [[nodiscard]] const Table* find(const TableName& name) const {
    const auto found = tables.find(name);
    return found == tables.end() ? nullptr : &found->second;
  }
};

// SQL files that name no database leave their tables in "". If one of those has this table's name, all of
// them move to its database. Returns whether they did.
inline bool settle_database(Catalog& catalog, const TableName& wanted) {
  if (wanted.database.empty() || catalog.find(wanted) != nullptr ||
      catalog.find({"", wanted.table}) == nullptr)
    return false;
  while (catalog.tables.begin()->first.database.empty()) {
    auto entry = catalog.tables.extract(catalog.tables.begin());
    entry.key().database = entry.mapped().name.database = wanted.database;
    for (ForeignKey& key : entry.mapped().foreign_keys) {
      if (key.parent.database.empty()) key.parent.database = wanted.database;
    }
    catalog.tables.insert(std::move(entry));
  }
  return true;
}

// The server's own databases, and rowcast's.
[[nodiscard]] inline bool is_system_database(std::string_view name) {
  return name == "mysql" || name == "information_schema" || name == "performance_schema" || name == "sys" ||
         name == "rowcast";
}

}  // namespace rowcast::schema
