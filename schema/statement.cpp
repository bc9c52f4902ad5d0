#include "schema/statement.hpp"

#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

using Verb = ParsedStatement::Verb;

class StatementParser {
 public:
  StatementParser(std::string_view sql, ParsedStatement& statement)
      : tokens_{sql, statement.session}, statement_{statement} {}

  void parse() {
    skip_statement_settings();
    if (tokens_.accept("CREATE")) {
      parse_create();
    } else if (tokens_.accept("ALTER")) {
      parse_alter();
    } else if (tokens_.accept("DROP")) {
      parse_drop();
    } else if (tokens_.accept("RENAME")) {
      parse_rename();
    } else if (tokens_.accept("TRUNCATE")) {
      tokens_.accept("TABLE");
      statement_.kind = StatementKind::truncate_table;
      add_table();
      skip_lock_wait(tokens_);
      finish();
    } else {
      statement_.kind = classify_other();
    }
  }

 private:
  // MariaDB's SET STATEMENT name = value FOR ...
  void skip_statement_settings() {
    if (!tokens_.accept_all({"SET", "STATEMENT"})) return;
    while (!tokens_.at_end() && !tokens_.accept("FOR")) tokens_.skip();
  }

  void finish() {
    tokens_.accept(";");
    if (!tokens_.at_end()) tokens_.fail("the end of the statement");
  }

  void add_table() {
    if (statement_.tables.empty()) statement_.name_offset = tokens_.peek().offset;
    statement_.tables.push_back(tokens_.table_name());
  }

  void begin(StatementKind kind, Verb verb) {
    statement_.kind = kind;
    statement_.verb = verb;
  }

  void parse_create() {
    statement_.or_replace = tokens_.accept_all({"OR", "REPLACE"});
    if (tokens_.accept_all({"TEMPORARY", "TABLE"})) {
      begin(StatementKind::temporary, Verb::create);
      accept_if_not_exists(tokens_);
      return add_table();
    }
    if (tokens_.accept("TABLE")) {
      statement_.conditional = accept_if_not_exists(tokens_);
      add_table();
      parse_create_table(tokens_, statement_);
      begin(statement_.from_select ? StatementKind::data_change : StatementKind::create_table, Verb::create);
      if (statement_.from_select) return;
    } else if (tokens_.accept_any({"DATABASE", "SCHEMA"})) {
      begin(StatementKind::database, Verb::create);
      statement_.conditional = accept_if_not_exists(tokens_);
      statement_.database = tokens_.name();
      parse_database_options();
    } else if (const std::optional<KeyKind> kind = accept_index()) {
      begin(StatementKind::alter_table, Verb::alter);
      parse_create_index(tokens_, *kind, statement_);
    } else {
      return classify_object();
    }
    finish();
  }

  std::optional<KeyKind> accept_index() {
    if (tokens_.accept("INDEX")) return KeyKind::plain;
    if (tokens_.accept_all({"UNIQUE", "INDEX"})) return KeyKind::unique;
    if (tokens_.accept_all({"FULLTEXT", "INDEX"})) return KeyKind::fulltext;
    if (tokens_.accept_all({"SPATIAL", "INDEX"})) return KeyKind::spatial;
    return std::nullopt;
  }

  void parse_alter() {
    while (tokens_.accept_any({"ONLINE", "IGNORE"})) {
    }
    if (tokens_.accept("TABLE")) {
      begin(StatementKind::alter_table, Verb::alter);
      statement_.conditional = accept_if_exists(tokens_);
      add_table();
      parse_alter_table(tokens_, statement_);
    } else if (tokens_.accept_any({"DATABASE", "SCHEMA"})) {
      begin(StatementKind::database, Verb::alter);
      const bool unnamed =
          tokens_.peek().is_any({"DEFAULT", "CHARACTER", "CHAR", "CHARSET", "COLLATE", "READ"}) ||
          tokens_.peek_second().kind == Token::Kind::string || tokens_.peek_second().is("=");
      statement_.database = unnamed ? statement_.session.database : tokens_.name();
      parse_database_options();
    } else {
      return classify_object();
    }
    finish();
  }

  void parse_database_options() {
    for (;;) {
      tokens_.accept("DEFAULT");
      if (tokens_.accept_any({"ENCRYPTION", "COMMENT"}) || tokens_.accept_all({"READ", "ONLY"})) {
        tokens_.accept("=");
        tokens_.take();
      } else if (!accept_charset_clause(tokens_, statement_.edit.charset) &&
                 !tokens_.accept_all({"UPGRADE", "DATA", "DIRECTORY", "NAME"})) {
        return;
      }
    }
  }

  void parse_drop() {
    const bool temporary = tokens_.accept("TEMPORARY");
    if (tokens_.accept_any({"TABLE", "TABLES"})) {
      begin(temporary ? StatementKind::temporary : StatementKind::drop_table, Verb::drop);
      statement_.conditional = accept_if_exists(tokens_);
      do {
        add_table();
      } while (tokens_.accept(","));
      skip_lock_wait(tokens_);
      tokens_.accept_any({"RESTRICT", "CASCADE"});
    } else if (tokens_.accept_any({"DATABASE", "SCHEMA"})) {
      begin(StatementKind::database, Verb::drop);
      statement_.conditional = accept_if_exists(tokens_);
      statement_.database = tokens_.name();
    } else if (tokens_.accept("INDEX")) {
      begin(StatementKind::alter_table, Verb::alter);
      parse_drop_index(tokens_, statement_);
    } else if (tokens_.accept("PREPARE")) {
      return;
    } else {
      classify_object();
      if (temporary) statement_.kind = StatementKind::temporary;
      return;
    }
    finish();
  }

  void parse_rename() {
    if (!tokens_.accept_any({"TABLE", "TABLES"})) return classify_object();
    statement_.kind = StatementKind::rename_table;
    statement_.conditional = accept_if_exists(tokens_);
    do {
      add_table();
      skip_lock_wait(tokens_);
      tokens_.expect("TO");
      add_table();
      statement_.renamed_tables.push_back(
          {statement_.tables[statement_.tables.size() - 2], statement_.tables.back()});
    } while (tokens_.accept(","));
    finish();
  }

  // What CREATE, ALTER, DROP or RENAME is about, when that is no table.
  void classify_object() {
    if (tokens_.peek().is_any({"USER", "ROLE"})) {
      statement_.kind = StatementKind::account;
    } else if (tokens_.accept_all({"TEMPORARY", "SEQUENCE"})) {
      statement_.kind = StatementKind::temporary;
    } else if (tokens_.peek().is_any(
                   {"VIEW",   "TRIGGER",   "PROCEDURE", "FUNCTION", "EVENT",      "DEFINER", "ALGORITHM",
                    "SQL",    "AGGREGATE", "SEQUENCE",  "PACKAGE",  "TABLESPACE", "UNDO",    "LOGFILE",
                    "SERVER", "SPATIAL",   "RESOURCE",  "INSTANCE", "LIBRARY",    "JSON",    "MASKING"})) {
      statement_.kind = StatementKind::other_object;
    } else {
      tokens_.fail("TABLE, INDEX, DATABASE or another kind of object");
    }
  }

  StatementKind classify_other() {
    const Token& word = tokens_.peek();
    if (word.is_any({"INSERT", "UPDATE", "DELETE", "REPLACE", "LOAD", "CALL", "DO", "SELECT", "WITH",
                     "VALUES", "TABLE", "(", "BINLOG", "IMPORT"})) {
      return StatementKind::data_change;
    }
    if (word.is_any({"GRANT", "REVOKE"}) ||
        (word.is("SET") && tokens_.peek_second().is_any({"PASSWORD", "DEFAULT"}))) {
      return StatementKind::account;
    }
    if (word.is_any({"ANALYZE", "OPTIMIZE", "REPAIR", "FLUSH", "CHECK", "CHECKSUM"}))
      return StatementKind::maintenance;
    if (word.is_any({"INSTALL", "UNINSTALL"})) return StatementKind::other_object;
    if (!tokens_.at_end() &&
        !word.is_any({";",        "SET",       "USE",     "BEGIN",   "START",   "STOP",       "COMMIT",
                      "ROLLBACK", "SAVEPOINT", "RELEASE", "XA",      "LOCK",    "UNLOCK",     "SHOW",
                      "DESC",     "DESCRIBE",  "EXPLAIN", "PREPARE", "EXECUTE", "DEALLOCATE", "CHANGE",
                      "RESET",    "PURGE",     "KILL",    "CACHE",   "HANDLER", "SIGNAL",     "BACKUP"})) {
      tokens_.fail("an SQL statement");
    }
    return StatementKind::other;
  }

  Tokens tokens_;
  ParsedStatement& statement_;
};

}  // namespace

Statement::Statement(std::string_view sql, const SqlSession& session) {
  auto parsed = std::make_shared<ParsedStatement>();
  parsed->session = session;
  StatementParser{sql, *parsed}.parse();
  parsed_ = std::move(parsed);
}

StatementKind Statement::kind() const { return parsed_->kind; }
bool Statement::drops() const { return parsed_->verb == Verb::drop; }
bool Statement::creates() const { return parsed_->verb == Verb::create; }
const std::vector<TableName>& Statement::tables() const { return parsed_->tables; }
const std::optional<TableName>& Statement::like() const { return parsed_->like; }
const std::string& Statement::database() const { return parsed_->database; }
const std::vector<RenamedTable>& Statement::renamed_tables() const { return parsed_->renamed_tables; }
const std::vector<RenamedColumn>& Statement::renamed_columns() const { return parsed_->renamed_columns; }

std::vector<ColumnMention> Statement::mentioned_columns() const {
  std::vector<ColumnMention> mentions;
  mentions.reserve(parsed_->edit.columns.size());
  for (const ColumnEdit& edit : parsed_->edit.columns)
    mentions.push_back({edit.definition.column.name, edit.offset});
  return mentions;
}

void Statement::apply(Catalog& catalog) const { apply_statement(*parsed_, catalog, false); }
void Statement::follow(Catalog& catalog) const { apply_statement(*parsed_, catalog, true); }

ColumnType parse_column_type(std::string_view sql, ServerVersion version) {
  const SqlSession session{.version = version, .server_charset = utf8mb4_charset()};
  Tokens tokens{sql, session};
  ColumnEdit column;
  TableEdit unused;
  parse_column(tokens, column, unused);
  if (!tokens.at_end()) tokens.fail("the end of the type");
  return resolve_column(column.definition, server_collation(session), session).type;
}

}  // namespace rowcast::schema
