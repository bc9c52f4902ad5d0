#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/table.hpp"
#include "typeconv/log_type.hpp"

// What is known of a source table. A log gives the first two members of a column, and sometimes more.
namespace rowcast::typeconv {

struct SourceColumn {
  LogType log_type;
  bool nullable = true;
  std::optional<std::string> name;  // in UTF-8
  std::optional<bool> is_unsigned;
  const schema::Charset* charset = nullptr;
  std::optional<std::vector<std::string>> labels;  // as in schema::ColumnType
  std::optional<schema::GeometryKind> geometry;
  std::optional<std::uint32_t> dimensions;   // of a VECTOR
  std::optional<schema::Column> definition;  // from a schema or a catalog
};

struct SourceTable {
  schema::TableName name;
  std::vector<SourceColumn> columns;
  bool generated_key = false;   // its first column is a generated invisible primary key
  bool may_log_helpers = true;  // its last columns may be hidden index columns

  // The column's name, or "@3" for a third column that has none.
  [[nodiscard]] std::string column_name(std::size_t column) const;
};

[[nodiscard]] bool has_generated_key(const schema::Table& table);

// A table of which everything is known.
[[nodiscard]] SourceTable describe(const schema::Table& definition);

// Fills in what the log left out. If the definition does not fit the log, changes nothing and returns why.
[[nodiscard]] std::optional<std::string> add_definition(SourceTable& table, const schema::Table& definition);

// The column's type as far as it is known: an unknown sign is signed, and an unknown character set is null,
// with the length in bytes.
[[nodiscard]] schema::ColumnType known_type(const SourceColumn& column);

}  // namespace rowcast::typeconv
