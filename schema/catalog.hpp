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

// The server's own databases, and rowcast's.
[[nodiscard]] inline bool is_system_database(std::string_view name) {
  return name == "mysql" || name == "information_schema" || name == "performance_schema" || name == "sys" ||
         name == "rowcast";
}

}  // namespace rowcast::schema
