// A definition is read from SHOW CREATE TABLE, which opens only that table and needs any one privilege on it.
// Servers print some defaults and labels inexactly there, and those are asked for again.

#include "schema/server_catalog.hpp"

#include <fmt/core.h>

#include "schema/script.hpp"
#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

constexpr std::string_view is_base_table = "table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')";

std::string field(const ResultRows& rows, std::size_t column) { return rows.at(0).at(column).value_or(""); }

// Gives a session variable a value for as long as it lives.
class SessionSetting {
 public:
  SessionSetting(Queries& server, std::string_view name, std::string_view value) : server_{server} {
    (void)server.query(fmt::format("SET @rowcast_{0} = @@SESSION.{0}, SESSION {0} = {1}", name, value));
    restore_ = fmt::format("SET SESSION {0} = @rowcast_{0}", name);
  }
  SessionSetting(const SessionSetting&) = delete;
  ~SessionSetting() {
    try {
      (void)server_.query(restore_);
    } catch (const std::exception&) {
      // The session is gone, which its next user finds out.
    }
  }

 private:
  Queries& server_;
  std::string restore_;
};

// What makes SHOW CREATE TABLE say all that it knows.
class FullDefinitions {
 public:
  explicit FullDefinitions(Queries& server) : unconverted_{server, "character_set_results", "binary"} {
    const ServerVersion version = server.version();
    if (version.is_mysql_from(80030)) {
      extra_.emplace(server, "show_gipk_in_create_table_and_information_schema", "ON");
    } else if (!version.is_mariadb() && version.number < 80000) {
      extra_.emplace(server, "show_old_temporals", "ON");
    }
  }

 private:
  SessionSetting unconverted_;  // else characters beyond U+FFFF in an expression become '?'
  std::optional<SessionSetting> extra_;
};

// An expression for the value's bytes as ColumnType and ColumnDefault keep them.
std::string exact_value(const ColumnType& type, const std::string& value) {
  if (type.kind == TypeKind::float32) return fmt::format("CONCAT({} + 0e0)", value);
  return fmt::format(
      fmt::runtime(type.charset == binary_charset() ? "CONCAT({})" : "CONVERT({} USING utf8mb4)"), value);
}

bool may_be_inexact(const ColumnType& type, std::string_view shown) {
  if (type.charset == binary_charset()) return shown.find('?') != std::string_view::npos || !is_ascii(shown);
  return type.charset != nullptr && type.charset->max_bytes == 4 && shown.find('?') != std::string_view::npos;
}

// DEFAULT(column) needs a row to be evaluated on, and the table may have none.
std::string select_default(Queries& server, const Table& table, const Column& column) {
  const std::string value = exact_value(column.type, fmt::format("DEFAULT({})", quote_name(column.name)));
  if (server.version().is_mariadb()) {
    return field(server.query(fmt::format(
                     "SELECT {} FROM (SELECT 1) AS one LEFT JOIN (SELECT {} FROM {} LIMIT 0) AS none ON 1",
                     value, quote_name(column.name), quote_name(table.name))),
                 0);
  }
  // MySQL evaluates a constant condition before it looks for rows.
  (void)server.query(fmt::format("SELECT 1 FROM {} WHERE LENGTH(@rowcast_default := {}) + 1 = 0",
                                 quote_name(table.name), value));
  return field(server.query("SELECT @rowcast_default"), 0);
}

void correct_default(Queries& server, const Table& table, Column& column) {
  ColumnDefault& shown = column.default_value;
  const bool literal =
      shown.kind == ColumnDefault::Kind::literal && column.type.kind != TypeKind::long_string;
  const bool in_hex = shown.kind == ColumnDefault::Kind::expression && column.type.charset != nullptr &&
                      shown.text.starts_with(fmt::format("_{} x'", column.type.charset->name)) &&
                      shown.text.find('\'', shown.text.find('\'') + 1) == shown.text.size() - 1;
  const bool six_digits = column.type.kind == TypeKind::float32 && shown.text != "0";
  if (in_hex || (literal && (six_digits || may_be_inexact(column.type, shown.text)))) {
    shown = resolve_default({Literal::Kind::text, select_default(server, table, column)}, column.type);
  }
}

// A label can be read only from a column that holds it, so these store its number in a scratch copy of the
// column.
std::string select_label(Queries& server, const Table& table, const Column& column, std::uint64_t number) {
  const std::string name = quote_name(column.name);
  const std::string value = exact_value(column.type, "label");
  if (server.version().is_mariadb()) {
    return field(server.query(fmt::format(
                     "WITH RECURSIVE copy (step, label) AS (SELECT 0, t.{} FROM (SELECT 1) AS one LEFT JOIN "
                     "{} AS t ON 0 "
                     "UNION ALL SELECT 1, {} FROM copy WHERE step = 0) SELECT {} FROM copy WHERE step = 1",
                     name, quote_name(table.name), number, value)),
                 0);
  }
  std::optional<SessionSetting> unlogged;  // 5.7 logs the end of a temporary table
  if (!server.version().is_mysql_from(80000)) unlogged.emplace(server, "sql_log_bin", "0");
  const std::string copy = quote_name({table.name.database, "rowcast label"});
  (void)server.query(fmt::format("CREATE TEMPORARY TABLE {} SELECT {} AS label FROM {} LIMIT 0", copy, name,
                                 quote_name(table.name)));
  (void)server.query(fmt::format("INSERT INTO {} (label) VALUES ({})", copy, number));
  std::string label = field(server.query(fmt::format("SELECT {} FROM {}", value, copy)), 0);
  (void)server.query("DROP TEMPORARY TABLE " + copy);
  return label;
}

// For an account that may not create a temporary table: the label as some row holds it. One that no row holds
// stays as it was shown.
std::string find_label_in_rows(Queries& server, const Table& table, const Column& column,
                               std::uint64_t number, const std::string& shown) {
  constexpr unsigned most_rows = 100000;
  const ResultRows rows = server.query(fmt::format(
      "SELECT {} FROM (SELECT {} AS label FROM {} LIMIT {}) AS sample WHERE label + 0 = {} LIMIT 1",
      exact_value(column.type, "label"), quote_name(column.name), quote_name(table.name), most_rows, number));
  return rows.empty() ? shown : field(rows, 0);
}

void correct_labels(Queries& server, const Table& table, Column& column) {
  std::vector<std::string>& labels = column.type.labels;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (!may_be_inexact(column.type, labels[i])) continue;
    const std::uint64_t number = column.type.kind == TypeKind::set ? std::uint64_t{1} << i : i + 1;
    try {
      labels[i] = select_label(server, table, column, number);
    } catch (const std::exception&) {
      labels[i] = find_label_in_rows(server, table, column, number, labels[i]);
    }
  }
}

Table show_table(Queries& server, const TableName& name) {
  const ScriptText text{.file = "the server's definition of " + quote_name(name),
                        .sql = field(server.query("SHOW CREATE TABLE " + quote_name(name)), 1)};
  Catalog catalog;
  try {
    Statement{text.sql, {.version = server.version(), .database = name.database, .is_server_output = true}}
        .apply(catalog);
  } catch (const SqlError& error) {
    throw text.locate(error);
  }
  if (catalog.tables.empty()) throw SqlError{quote_name(name) + " is a view"};
  Table table = std::move(catalog.tables.begin()->second);
  table.name = name;  // lower_case_table_names may spell it otherwise
  for (Column& column : table.columns) {
    correct_labels(server, table, column);
    correct_default(server, table, column);
  }
  return table;
}

std::vector<TableName> read_names(Queries& server, const std::string& sql) {
  std::vector<TableName> names;
  for (const ResultRow& row : server.query(sql))
    names.push_back({row.at(0).value_or(""), row.at(1).value_or("")});
  return names;
}

}  // namespace

std::optional<Table> read_table(Queries& server, const TableName& name) {
  try {
    const FullDefinitions settings{server};
    return show_table(server, name);
  } catch (const std::exception&) {
    // MariaDB logs the rows of a sequence as those of a table.
    const bool exists =
        !server
             .query(fmt::format("SELECT 1 FROM information_schema.tables WHERE table_schema = {} AND "
                                "table_name = {} AND ({} OR table_type = 'SEQUENCE')",
                                quote_text(name.database), quote_text(name.table), is_base_table))
             .empty();
    if (exists) throw;
    return std::nullopt;
  }
}

Catalog read_catalog(Queries& server, const std::vector<std::string>& databases) {
  Catalog catalog{server.version()};
  for (const ResultRow& row :
       server.query("SELECT schema_name, default_collation_name FROM information_schema.schemata")) {
    const std::string name = row.at(0).value_or("");
    if (databases.empty() ? !is_system_database(name)
                          : std::ranges::find(databases, name) != databases.end()) {
      catalog.database_collations[name] = usual_collation_name(row.at(1).value_or(""));
    }
  }
  const FullDefinitions settings{server};
  for (const auto& [database, collation] : catalog.database_collations) {
    for (const TableName& name :
         read_names(server, fmt::format("SELECT table_schema, table_name FROM information_schema.tables "
                                        "WHERE table_schema = {} AND {}",
                                        quote_text(database), is_base_table))) {
      catalog.tables.emplace(name, show_table(server, name));
    }
  }
  return catalog;
}

std::vector<TableName> read_child_tables(Queries& server) {
  return read_names(server,
                    "SELECT DISTINCT BINARY table_schema, BINARY table_name FROM "
                    "information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL");
}

}  // namespace rowcast::schema
