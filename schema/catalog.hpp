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

}  // namespace rowcast::schema
