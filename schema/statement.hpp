#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "schema/catalog.hpp"

// One SQL statement, and what it does to a catalog.
namespace rowcast::schema {

// SQL that is not understood, or that the catalog's server would refuse.
class SqlError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The settings that decide what a statement's text means.
struct SqlSession {
  ServerVersion version;
  std::string database;
  const Charset* server_charset = nullptr;  // null for the version's default
  bool ansi_quotes = false;
  bool no_backslash_escapes = false;
  bool real_as_float = false;
  std::optional<bool> explicit_defaults_for_timestamp;  // unset for the version's default
};

enum class StatementKind : std::uint8_t {
  create_table,
  alter_table,  // CREATE INDEX and DROP INDEX too
  drop_table,
  rename_table,
  truncate_table,
  database,      // CREATE, ALTER or DROP DATABASE
  other_object,  // views, routines, triggers, events, sequences, tablespaces
  account,
  maintenance,  // ANALYZE, OPTIMIZE, REPAIR, FLUSH
  temporary,    // CREATE or DROP TEMPORARY TABLE
  data_change,  // INSERT, UPDATE, DELETE, LOAD, CALL, DO, SELECT, and CREATE TABLE ... SELECT
  other,        // SET, USE, BEGIN, LOCK and the like
};

struct RenamedTable {
  TableName from;
  TableName to;
};

struct RenamedColumn {
  std::string from;
  std::string to;
};

class Statement {
 public:
  // `sql` is UTF-8. Throws SqlError for table or database DDL that is not understood.
  Statement(std::string_view sql, const SqlSession& session);

  [[nodiscard]] StatementKind kind() const;
  // The tables that it creates, changes, empties, renames (both names) or drops. The first is the main one.
  [[nodiscard]] const std::vector<TableName>& tables() const;
  // The table that CREATE TABLE ... LIKE copies.
  [[nodiscard]] const std::optional<TableName>& like() const;
  // The database of a `database` statement, else empty.
  [[nodiscard]] const std::string& database() const;
  [[nodiscard]] const std::vector<RenamedTable>& renamed_tables() const;  // in the order they take effect
  [[nodiscard]] const std::vector<RenamedColumn>& renamed_columns() const;

  // Does to the catalog what the server would. Throws SqlError, and changes nothing, where the server would
  // refuse.
  void apply(Catalog& catalog) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

// A column type alone, such as "varchar(10) character set latin1".
[[nodiscard]] ColumnType parse_column_type(std::string_view sql, ServerVersion version = {});

}  // namespace rowcast::schema
