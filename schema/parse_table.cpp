// CREATE TABLE, and the parts of it that ALTER TABLE and CREATE INDEX share.

#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

std::vector<std::string> parse_names(Tokens& tokens) {
  std::vector<std::string> names;
  tokens.expect("(");
  do {
    names.push_back(tokens.name());
  } while (tokens.accept(","));
  tokens.expect(")");
  return names;
}

// Engines may define options of their own, which all have the form name = value.
bool accept_assignment(Tokens& tokens) {
  if (!tokens.peek().is_name() || !tokens.peek_second().is("=")) return false;
  tokens.take();
  tokens.take();
  if (tokens.at_end()) tokens.fail("a value");
  tokens.skip();
  return true;
}

bool accept_setting(Tokens& tokens, std::initializer_list<std::string_view> names) {
  if (!tokens.accept_any(names)) return false;
  tokens.accept("=");
  if (tokens.at_end()) tokens.fail("a value");
  tokens.skip();
  return true;
}

bool accept_index_type(Tokens& tokens, Key& key) {
  if (!tokens.peek().is("USING") &&
      !(tokens.peek().is("TYPE") && !tokens.peek_second().is_any({"(", "USING", "ON"})))
    return false;
  tokens.take();
  key.hashed = tokens.peek().is("HASH");
  if (!tokens.accept_any({"HASH", "BTREE", "RTREE"})) tokens.fail("BTREE or HASH");
  return true;
}

void parse_key_part(Tokens& tokens, Key& key, const TableEdit& edit) {
  KeyPart part;
  if (tokens.peek().is("(")) {
    part.expression = tokens.parenthesized();
  } else {
    part.column = tokens.name();
    if (tokens.accept_all({"WITHOUT", "OVERLAPS"})) {
      if (edit.period_columns.size() != 2)
        tokens.fail("the period of this key to be defined in the same statement");
      key.parts.push_back({edit.period_columns[1]});
      part.column = edit.period_columns[0];
    } else if (tokens.accept("(")) {
      part.prefix_length = tokens.number();
      tokens.expect(")");
    }
  }
  const ServerVersion version = tokens.session().version;
  part.descending = !tokens.accept("ASC") && tokens.accept("DESC") &&
                    version.number >= (version.is_mariadb() ? 100800 : 80000);
  key.parts.push_back(std::move(part));
}

ReferenceAction parse_reference_action(Tokens& tokens) {
  if (tokens.accept("CASCADE")) return ReferenceAction::cascade;
  if (tokens.accept_all({"SET", "NULL"})) return ReferenceAction::set_null;
  if (!tokens.accept("RESTRICT") && !tokens.accept_all({"NO", "ACTION"}) &&
      !tokens.accept_all({"SET", "DEFAULT"})) {
    tokens.fail("CASCADE, SET NULL, RESTRICT or NO ACTION");
  }
  return ReferenceAction::restrict;
}

std::optional<KeyKind> accept_key_kind(Tokens& tokens) {
  if (tokens.accept_any({"KEY", "INDEX"})) return KeyKind::plain;
  if (tokens.accept_all({"PRIMARY", "KEY"})) return KeyKind::primary;
  KeyKind kind = KeyKind::unique;
  if (tokens.accept("FULLTEXT")) {
    kind = KeyKind::fulltext;
  } else if (tokens.accept("SPATIAL")) {
    kind = KeyKind::spatial;
  } else if (!tokens.accept("UNIQUE")) {
    return std::nullopt;
  }
  tokens.accept_any({"KEY", "INDEX"});
  return kind;
}

bool accept_period(Tokens& tokens, TableEdit& edit) {
  if (!tokens.accept_all({"PERIOD", "FOR"}) && !tokens.accept_all({"PERIOD", "IF", "NOT", "EXISTS", "FOR"}))
    return false;
  const bool system_time = tokens.take().is("SYSTEM_TIME");
  std::vector<std::string> columns = parse_names(tokens);
  if (!system_time) edit.period_columns = std::move(columns);
  return true;
}

std::string engine_name(std::string name) {
  name = to_lower(name);
  if (name == "heap") return "memory";
  if (name == "merge") return "mrg_myisam";
  if (name == "ndb") return "ndbcluster";
  return name == "innobase" ? "innodb" : name;
}

bool at_query(const Tokens& tokens) {
  const Token word = tokens.peek().is("(") ? tokens.peek_second() : tokens.peek();
  return word.is_any({"AS", "SELECT", "IGNORE", "REPLACE", "TABLE", "VALUES", "("}) ||
         (word.is("WITH") && !tokens.peek_second().is("SYSTEM"));
}

void parse_key_body(Tokens& tokens, Addition<Key> key, TableEdit& edit) {
  tokens.expect("(");
  do {
    parse_key_part(tokens, key.item, edit);
  } while (tokens.accept(","));
  tokens.expect(")");
  while (accept_index_type(tokens, key.item) || tokens.accept_any({"VISIBLE", "INVISIBLE", "IGNORED"}) ||
         tokens.accept_all({"NOT", "IGNORED"}) ||
         accept_setting(tokens,
                        {"COMMENT", "KEY_BLOCK_SIZE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE"}) ||
         (tokens.accept("WITH") && accept_setting(tokens, {"PARSER"})) || accept_assignment(tokens)) {
  }
  edit.keys.push_back(std::move(key));
}

}  // namespace

void parse_references(Tokens& tokens, Addition<ForeignKey> key, const std::string& index_name,
                      TableEdit& edit) {
  ForeignKey& item = key.item;
  item.parent.table = tokens.name();  // an empty database stands for the child's
  if (tokens.accept(".")) item.parent = {item.parent.table, tokens.name()};
  if (tokens.peek().is("(")) item.parent_columns = parse_names(tokens);
  if (tokens.accept("MATCH")) tokens.take();
  for (;;) {
    if (tokens.accept_all({"ON", "DELETE"})) {
      item.on_delete = parse_reference_action(tokens);
    } else if (tokens.accept_all({"ON", "UPDATE"})) {
      item.on_update = parse_reference_action(tokens);
    } else {
      break;
    }
  }
  Key index{.name = item.name.empty() ? index_name : item.name, .automatic = true};
  for (const std::string& column : item.columns) index.parts.push_back({column});
  if (tokens.session().version.is_mariadb()) item.name = index.name;
  edit.keys.push_back({std::move(index), key.conditional, key.offset});
  edit.foreign_keys.push_back(std::move(key));
}

Check parse_check(Tokens& tokens, std::string name) {
  Check check{std::move(name), tokens.parenthesized()};
  check.enforced = tokens.accept("ENFORCED") || !tokens.accept_all({"NOT", "ENFORCED"});
  return check;
}

bool accept_constraint(Tokens& tokens, TableEdit& edit) {
  if (tokens.peek().kind != Token::Kind::word) return false;
  const std::size_t offset = tokens.peek().offset;
  std::string name;
  const bool named = tokens.accept("CONSTRAINT");
  bool conditional = named && accept_if_not_exists(tokens);
  if (named && !tokens.peek().is_any({"PRIMARY", "UNIQUE", "FOREIGN", "CHECK"})) name = tokens.name();

  if (tokens.accept("CHECK")) {
    edit.checks.push_back({parse_check(tokens, std::move(name)), conditional, offset});
  } else if (tokens.accept_all({"FOREIGN", "KEY"})) {
    conditional |= accept_if_not_exists(tokens);
    const std::string index_name = tokens.peek().is("(") ? "" : tokens.name();
    ForeignKey key{std::move(name), parse_names(tokens)};
    tokens.expect("REFERENCES");
    parse_references(tokens, {std::move(key), conditional, offset}, index_name, edit);
  } else if (const std::optional<KeyKind> kind = accept_key_kind(tokens)) {
    conditional |= accept_if_not_exists(tokens);
    Key key{std::move(name), *kind};
    if (!tokens.peek().is_any({"(", "USING"})) key.name = tokens.name();
    accept_index_type(tokens, key);
    parse_key_body(tokens, {std::move(key), conditional, offset}, edit);
  } else if (named) {
    tokens.fail("PRIMARY KEY, UNIQUE, FOREIGN KEY or CHECK");
  } else {
    return accept_period(tokens, edit);
  }
  return true;
}

void parse_table_elements(Tokens& tokens, bool conditional, TableEdit& edit) {
  tokens.expect("(");
  do {
    if (accept_constraint(tokens, edit)) continue;
    ColumnEdit& column = edit.columns.emplace_back();
    column.conditional = conditional;
    column.offset = tokens.peek().offset;
    column.definition.column.name = tokens.name();
    parse_column(tokens, column, edit);
  } while (tokens.accept(","));
  if (!tokens.accept(")")) tokens.fail("',' or ')'");
}

bool accept_table_option(Tokens& tokens, TableEdit& edit) {
  const bool after_default = tokens.accept("DEFAULT");
  if (tokens.session().version.number < 80000 && tokens.peek().is_any({"CHARSET", "CHARACTER"})) {
    edit.charset.collation.clear();  // 5.7 forgets a collation that comes first
  }
  if (accept_charset_clause(tokens, edit.charset)) return true;
  if (after_default) tokens.fail("CHARACTER SET or COLLATE");
  if (tokens.accept("ENGINE")) {
    tokens.accept("=");
    edit.engine = engine_name(tokens.peek().kind == Token::Kind::string ? tokens.string() : tokens.name());
    return true;
  }
  if (tokens.accept_all({"WITH", "SYSTEM", "VERSIONING"})) {
    edit.system_versioned = true;
    return true;
  }
  if (tokens.peek().is_any({"DATA", "INDEX"}) && tokens.peek_second().is("DIRECTORY")) tokens.take();
  return accept_setting(tokens, {"AUTO_INCREMENT",     "COMMENT",           "ROW_FORMAT",
                                 "AUTOEXTEND_SIZE",    "AVG_ROW_LENGTH",    "CHECKSUM",
                                 "COMPRESSION",        "CONNECTION",        "DELAY_KEY_WRITE",
                                 "DIRECTORY",          "ENCRYPTION",        "ENGINE_ATTRIBUTE",
                                 "INSERT_METHOD",      "KEY_BLOCK_SIZE",    "MAX_ROWS",
                                 "MIN_ROWS",           "PACK_KEYS",         "PAGE_CHECKSUM",
                                 "PASSWORD",           "SECONDARY_ENGINE",  "SECONDARY_ENGINE_ATTRIBUTE",
                                 "SEQUENCE",           "STATS_AUTO_RECALC", "STATS_PERSISTENT",
                                 "STATS_SAMPLE_PAGES", "STORAGE",           "TABLESPACE",
                                 "TABLE_CHECKSUM",     "TRANSACTIONAL",     "UNION"}) ||
         accept_assignment(tokens);
}

bool accept_partitioning(Tokens& tokens, TableEdit& edit) {
  if (!tokens.accept_all({"PARTITION", "BY"})) return false;
  edit.partitioned = true;
  while (!tokens.at_end() &&
         !tokens.peek().is_any({";", "AS", "SELECT", "IGNORE", "REPLACE", "CREATE", "ALTER", "DROP"}))
    tokens.skip();
  return true;
}

void parse_create_table(Tokens& tokens, ParsedStatement& statement) {
  const bool like_in_parentheses = tokens.accept_all({"(", "LIKE"});
  if (like_in_parentheses || tokens.accept("LIKE")) {
    statement.like = tokens.table_name();
    if (like_in_parentheses) tokens.expect(")");
    return;
  }
  TableEdit& edit = statement.edit;
  edit.columns.reserve(16);
  if (tokens.peek().is("(") && !at_query(tokens)) parse_table_elements(tokens, false, edit);
  while (accept_table_option(tokens, edit) || accept_partitioning(tokens, edit)) tokens.accept(",");
  tokens.accept_all({"START", "TRANSACTION"});  // how MySQL 8 logs CREATE TABLE ... SELECT
  statement.from_select = at_query(tokens);
  if (!statement.from_select && edit.columns.empty()) tokens.fail("a list of columns");
}

void parse_create_index(Tokens& tokens, KeyKind kind, ParsedStatement& statement) {
  Addition<Key> key{.conditional = accept_if_not_exists(tokens), .offset = tokens.peek().offset};
  key.item = {tokens.name(), kind};
  if (statement.or_replace)
    statement.edit.constraints.push_back({ConstraintEdit::Action::drop_key, key.item.name, "", true});
  accept_index_type(tokens, key.item);
  tokens.expect("ON");
  statement.name_offset = tokens.peek().offset;
  statement.tables.push_back(tokens.table_name());
  parse_key_body(tokens, std::move(key), statement.edit);
  skip_lock_wait(tokens);
  while (accept_algorithm_or_lock(tokens)) {
  }
}

bool accept_algorithm_or_lock(Tokens& tokens) { return accept_setting(tokens, {"ALGORITHM", "LOCK"}); }

}  // namespace rowcast::schema
