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
  explicit SqlError(const std::string& what, std::size_t offset = 0)
      : std::runtime_error{what}, offset_{offset} {}
  // Where in the statement's text, in bytes.
  [[nodiscard]] std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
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
  bool is_server_output = false;                        // SHOW CREATE TABLE, where nothing is implied
  bool version_is_given = false;  // else a script's "Server version" comment overrides it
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

struct ColumnMention {
  std::string_view name;  // lasts as long as the statement
  std::size_t offset;
};

struct ParsedStatement;

class Statement {
 public:
  // `sql` is UTF-8. Throws SqlError for table or database DDL that is not understood, and for text that
  // starts like no SQL statement.
  Statement(std::string_view sql, const SqlSession& session);

  [[nodiscard]] StatementKind kind() const;
  [[nodiscard]] bool creates() const;  // CREATE TABLE, in any form, or CREATE DATABASE
  [[nodiscard]] bool drops() const;    // DROP TABLE or DROP DATABASE
  // The tables that it creates, changes, empties, renames (both names) or drops. The first is the main one.
  [[nodiscard]] const std::vector<TableName>& tables() const;
  // The table that CREATE TABLE ... LIKE copies.
  [[nodiscard]] const std::optional<TableName>& like() const;
  // The database of a `database` statement, else empty.
  [[nodiscard]] const std::string& database() const;
  [[nodiscard]] const std::vector<RenamedTable>& renamed_tables() const;  // in the order they take effect
  [[nodiscard]] const std::vector<RenamedColumn>& renamed_columns() const;
  // The columns that it defines, changes or drops, and where its text does so.
  [[nodiscard]] std::vector<ColumnMention> mentioned_columns() const;

  // Does to the catalog what the server would. Throws SqlError, and changes nothing, where the server would
  // refuse.
  void apply(Catalog& catalog) const;
  // The same for a statement that a server has run, and a catalog that holds only some of that server's
  // tables. A table that is absent stays so, unless the statement gives its whole definition; CREATE TABLE IF
  // NOT EXISTS does not, for it is logged even when it does nothing. Throws SqlError, and changes nothing, if
  // the statement contradicts a definition in the catalog.
  void follow(Catalog& catalog) const;

 private:
  std::shared_ptr<const ParsedStatement> parsed_;
};

// A column type alone, such as "varchar(10) character set latin1".
[[nodiscard]] ColumnType parse_column_type(std::string_view sql, ServerVersion version = {});

}  // namespace rowcast::schema
