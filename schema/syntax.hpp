#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/statement.hpp"
#include "schema/tokens.hpp"

// DDL as it was written, before the defaults of a table, a database and a server fill it in. Each `offset` is
// a place in the statement's text. Only this library uses these types.
namespace rowcast::schema {

struct CharsetChoice {
  const Charset* charset = nullptr;
  std::string collation;  // may lack its character set, as in MariaDB's uca1400_ai_ci
  bool binary_collation = false;
  bool inherit = false;  // CHARACTER SET DEFAULT
  std::size_t offset = 0;

  [[nodiscard]] bool is_given() const { return charset != nullptr || !collation.empty() || inherit; }
};

struct Literal {
  enum class Kind : std::uint8_t { null, text, number, bytes, now, expression };
  Kind kind = Kind::null;
  std::string text;  // for `now`, the digits of precision if given
};

struct ColumnDefinition {
  Column column;
  CharsetChoice charset;
  std::optional<bool> nullable;
  std::optional<Literal> default_value;
  std::optional<std::uint32_t> text_length;  // the n of TEXT(n) and BLOB(n)
  bool never_defaulted = false;
  std::string own_check;  // on MariaDB
};

struct ColumnEdit {
  enum class Action : std::uint8_t { add, redefine, rename, drop, set_default, set_visibility };
  Action action = Action::add;
  std::string old_name;  // for all but `add`
  ColumnDefinition definition;
  std::optional<std::string> after;  // empty for FIRST
  bool conditional = false;          // IF EXISTS, or IF NOT EXISTS
  std::size_t offset = 0;
};

template <typename Item>
struct Addition {
  Item item;
  bool conditional = false;
  std::size_t offset = 0;
};

// Names a key or a constraint that the table has.
struct ConstraintEdit {
  enum class Action : std::uint8_t {
    drop_key,
    drop_foreign_key,
    drop_check,
    drop_any,
    rename_key,
    enforce,
    relax
  };
  Action action;
  std::string name;
  std::string new_name;
  bool conditional = false;
  std::size_t offset = 0;
};

// The clauses of ALTER TABLE. CREATE TABLE is the same, done to an empty table.
struct TableEdit {
  std::vector<ColumnEdit> columns;
  std::vector<Addition<Key>> keys;
  std::vector<Addition<ForeignKey>> foreign_keys;
  std::vector<Addition<Check>> checks;
  std::vector<ConstraintEdit> constraints;
  std::vector<std::string> period_columns;  // of MariaDB's application-time period: start and end
  CharsetChoice charset;
  CharsetChoice convert_to;
  std::string engine;
  std::optional<bool> partitioned;
  std::optional<bool> system_versioned;
  std::optional<TableName> new_name;
  std::optional<TableName> partition_to_table;  // MariaDB's CONVERT PARTITION
  std::optional<TableName> table_to_partition;  // and CONVERT TABLE
};

struct ParsedStatement {
  enum class Verb : std::uint8_t { none, create, alter, drop };

  SqlSession session;
  StatementKind kind = StatementKind::other;
  Verb verb = Verb::none;
  bool conditional = false;
  bool or_replace = false;
  bool from_select = false;
  std::size_t name_offset = 0;
  std::vector<TableName> tables;
  std::optional<TableName> like;
  std::string database;
  std::vector<RenamedTable> renamed_tables;
  std::vector<RenamedColumn> renamed_columns;
  TableEdit edit;
};

inline bool accept_if_exists(Tokens& tokens) { return tokens.accept_all({"IF", "EXISTS"}); }
inline bool accept_if_not_exists(Tokens& tokens) { return tokens.accept_all({"IF", "NOT", "EXISTS"}); }

// parse_column.cpp
bool accept_charset_clause(Tokens& tokens, CharsetChoice& choice);
[[nodiscard]] Literal parse_default(Tokens& tokens);
// Reads what follows the name. Keys and constraints that are written there go to `edit`.
void parse_column(Tokens& tokens, ColumnEdit& column, TableEdit& edit);

// parse_type.cpp. Returns whether the type is SERIAL.
bool parse_type(Tokens& tokens, ColumnDefinition& definition);

// parse_table.cpp
void parse_references(Tokens& tokens, Addition<ForeignKey> key, const std::string& index_name,
                      TableEdit& edit);
[[nodiscard]] Check parse_check(Tokens& tokens, std::string name);
void parse_create_table(Tokens& tokens, ParsedStatement& statement);
void parse_create_index(Tokens& tokens, KeyKind kind, ParsedStatement& statement);
void parse_table_elements(Tokens& tokens, bool conditional, TableEdit& edit);
bool accept_constraint(Tokens& tokens, TableEdit& edit);
bool accept_table_option(Tokens& tokens, TableEdit& edit);
bool accept_partitioning(Tokens& tokens, TableEdit& edit);
bool accept_algorithm_or_lock(Tokens& tokens);

// parse_alter.cpp
void parse_alter_table(Tokens& tokens, ParsedStatement& statement);
void parse_drop_index(Tokens& tokens, ParsedStatement& statement);
void skip_lock_wait(Tokens& tokens);

// resolve.cpp
[[nodiscard]] std::string server_collation(const SqlSession& session);
[[nodiscard]] std::string resolve_collation(const CharsetChoice& choice, const std::string& inherited,
                                            ServerVersion version);
[[nodiscard]] Column resolve_column(const ColumnDefinition& definition, const std::string& table_collation,
                                    const SqlSession& session);
// A TEXT that holds values grows, if it must, to keep as many characters.
void convert_charset(ColumnType& type, const std::string& collation, bool holds_values);
[[nodiscard]] bool has_old_timestamp_rules(const SqlSession& session);

// literal.cpp. The default as the server would keep it.
[[nodiscard]] ColumnDefault resolve_default(const Literal& literal, const ColumnType& type);

// edit_table.cpp
void rename_column(std::string& column, const std::vector<RenamedColumn>& renames);
[[nodiscard]] Table edit_table(const Table& before, const TableEdit& edit,
                               const std::string& database_collation, const SqlSession& session);

// edit_keys.cpp
void drop_constraints(Table& table, const TableEdit& edit);
// `before` is the table as the statement found it.
void add_constraints(Table& table, const Table& before, const TableEdit& edit, ServerVersion version);
void settle_keys(Table& table, ServerVersion version);
void rename_table(Table& table, const TableName& name);
void copy_structure(Table& table, const TableName& name, ServerVersion version);  // CREATE TABLE ... LIKE

// apply.cpp
void apply_statement(const ParsedStatement& statement, Catalog& catalog, bool catalog_is_partial);

}  // namespace rowcast::schema
