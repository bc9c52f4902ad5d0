#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/column_type.hpp"

// Names and expressions are UTF-8. An expression that comes from a server is SQL that the same server accepts
// with an empty sql_mode, and has its column names in backticks.
namespace rowcast::schema {

struct TableName {
  std::string database;
  std::string table;

  bool operator==(const TableName&) const = default;
  bool operator<(const TableName& other) const {
    return database != other.database ? database < other.database : table < other.table;
  }
};

struct ColumnDefault {
  enum class Kind : std::uint8_t {
    none,  // NOT NULL without a default
    null,
    literal,     // `text` is the value in UTF-8; raw bytes for a binary string; a decimal number for BIT
    expression,  // `text` is SQL, CURRENT_TIMESTAMP included
  };
  Kind kind = Kind::null;
  std::string text;

  bool operator==(const ColumnDefault&) const = default;
};

enum class Generated : std::uint8_t { no, virtual_column, stored };

// Columns that a server keeps for itself and logs like any other.
enum class ColumnRole : std::uint8_t {
  user,
  index_helper,  // behind a functional index or MariaDB's long unique index: no SQL can name it, and its type
                 // is unknown
  row_start,     // system versioning, declared or implicit
  row_end,
};

struct Column {
  std::string name;
  ColumnType type;
  bool nullable = true;
  ColumnDefault default_value;
  bool auto_increment = false;
  bool on_update_now = false;
  bool invisible = false;
  Generated generated = Generated::no;
  std::string generation;  // the expression of a generated column
  ColumnRole role = ColumnRole::user;
  bool implicit = false;  // added by the server, and absent from SHOW CREATE TABLE

  bool operator==(const Column&) const = default;
};

struct KeyPart {
  std::string column;               // empty for an expression
  std::uint32_t prefix_length = 0;  // in characters; 0 for the whole column
  std::string expression;
  bool descending = false;

  bool operator==(const KeyPart&) const = default;
};

enum class KeyKind : std::uint8_t { primary, unique, plain, fulltext, spatial };

struct Key {
  std::string name;
  KeyKind kind = KeyKind::plain;
  std::vector<KeyPart> parts;
  bool hashed = false;  // MariaDB's long unique index
  // Made by the server for a foreign key, and dropped when another key can serve. No server shows this, so it
  // is not compared.
  bool automatic = false;

  [[nodiscard]] bool is_unique() const { return kind == KeyKind::primary || kind == KeyKind::unique; }
  bool operator==(const Key& other) const {
    return name == other.name && kind == other.kind && parts == other.parts && hashed == other.hashed;
  }
};

// NO ACTION and SET DEFAULT are `restrict`, as InnoDB treats them.
enum class ReferenceAction : std::uint8_t { restrict, cascade, set_null };

struct ForeignKey {
  std::string name;
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;
  ReferenceAction on_delete = ReferenceAction::restrict;
  ReferenceAction on_update = ReferenceAction::restrict;

  bool operator==(const ForeignKey&) const = default;
};

struct Check {
  std::string name;
  std::string expression;
  bool enforced = true;
  bool of_column = false;  // MariaDB: part of the definition of the column `name`

  bool operator==(const Check&) const = default;
};

struct Table {
  TableName name;
  std::vector<Column> columns;  // in the log's order; MySQL leaves its index helpers out of the log
  std::vector<Key> keys;
  std::vector<ForeignKey> foreign_keys;
  std::vector<Check> checks;
  std::string engine = "innodb";  // in lower case
  std::string collation;          // the default for new columns
  bool partitioned = false;
  bool system_versioned = false;

  // Column names compare without regard to letter case.
  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view column) const;
  // The key that identifies a row: the primary key, else the first unique key on whole NOT NULL columns.
  [[nodiscard]] const Key* row_key() const;
  [[nodiscard]] bool is_transactional() const;
  bool operator==(const Table&) const = default;
};

[[nodiscard]] bool same_column_name(std::string_view a, std::string_view b);
[[nodiscard]] std::string quote_name(std::string_view name);                   // `name`
[[nodiscard]] std::string quote_name(const TableName& name);                   // `database`.`table`
[[nodiscard]] std::string quote_names(const std::vector<std::string>& names);  // `a`, `b`
[[nodiscard]] std::string_view to_sql(ReferenceAction action);
[[nodiscard]] std::string to_string(const TableName& name);  // database.table

// A CREATE TABLE statement, with the database, that the parser reads back to an equal table.
[[nodiscard]] std::string to_sql(const Table& table);

}  // namespace rowcast::schema
