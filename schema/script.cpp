#include "schema/script.hpp"

#include <fmt/core.h>

#include "schema/splitter.hpp"
#include "schema/tokens.hpp"

namespace rowcast::schema {
namespace {

// Whether the text, or a string in it, has the words of DDL for a table.
bool holds_table_ddl(std::string_view sql) {
  std::string words = " ";
  for (const char c : sql) {
    const bool letter = (to_lower(c) >= 'a' && to_lower(c) <= 'z') || c == '_';
    if (letter || words.back() != ' ') words += letter ? to_lower(c) : ' ';
  }
  return std::ranges::any_of(table_ddl_phrases, [&](std::string_view phrase) {
    return words.find(fmt::format(" {} ", phrase)) != std::string::npos;
  });
}

// How many BEGIN blocks are open after this piece of a routine. Without DELIMITER, each semicolon ends a
// piece.
int count_open_blocks(std::string_view sql, const SqlSession& session, int open) {
  for (Tokens tokens{sql, session}; !tokens.at_end();) {
    const Token word = tokens.take();
    if (word.is_any({".", "@"})) {
      tokens.take();
    } else if (word.is_any({"BEGIN", "CASE"})) {
      ++open;
    } else if (word.is("END") && !tokens.accept_any({"IF", "LOOP", "WHILE", "REPEAT", "FOR"})) {
      tokens.accept("CASE");
      open = std::max(open - 1, 0);
    }
  }
  return open;
}

struct StoredObject {
  std::string kind;  // in lower case; empty if the statement creates no such object
  TableName name;
};

StoredObject find_created_object(std::string_view sql, const SqlSession& session) {
  Tokens tokens{sql, session};
  if (!tokens.accept("CREATE")) return {};
  while (!tokens.at_end() &&
         !tokens.peek().is_any({"TABLE", "INDEX", "DATABASE", "SCHEMA", "USER", "ROLE"})) {
    if (tokens.accept_any({"=", "@"})) {
      tokens.take();
    } else if (const Token word = tokens.take();
               word.is_any({"VIEW", "SEQUENCE", "PROCEDURE", "FUNCTION", "TRIGGER", "EVENT"})) {
      tokens.accept_all({"IF", "NOT", "EXISTS"});
      return {to_lower(word.text), tokens.table_name()};
    }
  }
  return {};
}

void set_sql_mode(const std::string& modes, SqlSession& session) {
  const std::string list = ',' + to_lower(modes) + ',';
  const auto has = [&list](std::string_view mode) {
    return list.find(fmt::format(",{},", mode)) != std::string::npos;
  };
  session.ansi_quotes = has("ansi_quotes") || has("ansi");
  session.real_as_float = has("real_as_float") || has("ansi");
  session.no_backslash_escapes = has("no_backslash_escapes");
}

// A value that is no literal is taken to restore the setting, as in SET sql_mode = @old_sql_mode.
void follow_settings(Tokens& tokens, const SqlSession& initial, SqlSession& session) {
  do {
    tokens.accept_all({"@", "@"});
    if (tokens.accept_any({"SESSION", "LOCAL"})) tokens.accept(".");
    const Token variable = tokens.take();
    tokens.accept(":");
    if (tokens.accept("=") && variable.is("sql_mode")) {
      session.ansi_quotes = initial.ansi_quotes;
      session.real_as_float = initial.real_as_float;
      session.no_backslash_escapes = initial.no_backslash_escapes;
      if (!tokens.peek().is("@") && !tokens.peek_second().is("("))
        set_sql_mode(tokens.value(tokens.peek()), session);
    } else if (variable.is("explicit_defaults_for_timestamp")) {
      const std::string value = to_lower(tokens.value(tokens.peek()));
      session.explicit_defaults_for_timestamp = initial.explicit_defaults_for_timestamp;
      if (value != "@" && value != "default")
        session.explicit_defaults_for_timestamp = value == "1" || value == "on" || value == "true";
    }
    while (!tokens.at_end() && !tokens.peek().is(",")) tokens.skip();
  } while (tokens.accept(","));
}

// A line of ALTER TABLE can start with DROP INDEX.
bool may_span_ddl(std::string_view sql, const SqlSession& session) {
  return Tokens{sql, session}.peek().is("ALTER");
}

[[noreturn]] void fail_hidden_ddl() {
  throw SqlError{
      "this runs DDL whose effect only a server can tell: write the DDL as plain statements, or read the "
      "schema from a server"};
}

}  // namespace

std::size_t ScriptText::line_at(std::size_t offset) const {
  return line + static_cast<std::size_t>(std::ranges::count(std::string_view{sql}.substr(0, offset), '\n'));
}

SqlError ScriptText::locate(const SqlError& error) const {
  constexpr std::size_t most_context_bytes = 60;
  const std::size_t offset = std::min(error.offset(), sql.size());
  const std::size_t line_start = std::string_view{sql}.substr(0, offset).rfind('\n') + 1;
  const std::size_t at = (line_start == 0 ? column : 1) +
                         count_characters(std::string_view{sql}.substr(line_start, offset - line_start));
  std::size_t first = std::max(line_start, offset - std::min(offset, most_context_bytes));
  std::size_t end = std::min({sql.find_first_of("\r\n", offset), offset + most_context_bytes, sql.size()});
  while (first < end && (is_utf8_continuation(sql[first]) || sql[first] == ' ' || sql[first] == '\t'))
    ++first;
  while (end < sql.size() && is_utf8_continuation(sql[end])) ++end;
  const std::string lower = to_lower(sql);
  const bool may_hold_secret = lower.find("identified") != std::string::npos ||
                               lower.find("password") < lower.find('(') ||
                               lower.find("://") != std::string::npos;
  const std::string context =
      may_hold_secret || first == end ? "" : ", in: " + sql.substr(first, end - first);
  const std::string_view hint =
      sql.find(no_break_space, line_start) < end ? " (this line has a no-break space)" : "";
  return SqlError{fmt::format("{}:{}:{}: {}{}{}", file, line_at(offset), at, error.what(), hint, context)};
}

void ScriptReader::read_header(const std::string& comment) {
  constexpr std::string_view version_label = "Server version";
  constexpr std::string_view database_label = "Database: ";
  if (comment.starts_with(version_label) && !session_.version_is_given) {
    const std::size_t start =
        std::min(comment.find_first_not_of(": \t", version_label.size()), comment.size());
    session_.version = parse_server_version(comment.substr(start)).value_or(session_.version);
  }
  if (const std::size_t at = comment.find(database_label);
      comment.starts_with("Host: ") && at != std::string::npos && initial_.database.empty()) {
    session_.database = comment.substr(at + database_label.size());
  }
}

void ScriptReader::run_client_statement(std::string_view sql) {
  const SqlSession before = session_;
  Tokens tokens{sql, before};
  if (tokens.accept("USE")) {
    session_.database = tokens.name();
    if (!tokens.at_end()) tokens.fail("a semicolon");
  } else if (tokens.accept("SET")) {
    variable_holds_ddl_ |= holds_table_ddl(sql);
    follow_settings(tokens, initial_, session_);
  } else if (tokens.accept("SELECT")) {
    variable_holds_ddl_ |= holds_table_ddl(sql);
  } else if (tokens.accept_any({"PREPARE", "EXECUTE"}) || tokens.accept_all({"BEGIN", "NOT", "ATOMIC"})) {
    if (variable_holds_ddl_ || holds_table_ddl(sql)) fail_hidden_ddl();
  } else if (tokens.accept("CALL") && procedures_with_ddl_.contains(to_lower(tokens.table_name().table))) {
    fail_hidden_ddl();
  }
}

bool ScriptReader::is_about_other_objects(const Statement& statement) {
  const auto is_other = [this](const TableName& name) { return other_objects_.contains(name); };
  const std::vector<TableName>& names = statement.tables();
  if (statement.kind() == StatementKind::temporary) {
    for (const TableName& name : names) {
      other_objects_.erase(name);
      if (statement.creates()) other_objects_.insert(name);
    }
    return true;
  }
  if (names.empty()) return false;
  if (!is_other(names[0])) {
    // A table may take the name of a view that has been dropped.
    for (const auto& [from, to] : statement.renamed_tables()) other_objects_.erase(to);
    return false;
  }
  if (statement.creates()) {
    other_objects_.erase(names[0]);
    return false;
  }
  if (statement.kind() == StatementKind::drop_table) {
    if (!std::ranges::all_of(names, is_other)) return false;
    for (const TableName& name : names) other_objects_.erase(name);
  }
  for (const auto& [from, to] : statement.renamed_tables()) {
    if (other_objects_.erase(from) == 0) throw SqlError{"rename tables and views in separate statements"};
    other_objects_.insert(to);
  }
  return true;
}

void ScriptReader::run(const ScriptText& text, const Visitor& visit) {
  const Statement statement{text.sql, session_};
  if (is_about_other_objects(statement)) return;
  switch (statement.kind()) {
    case StatementKind::data_change:
      if (statement.creates()) return visit(statement, text);
      [[fallthrough]];
    case StatementKind::other: return run_client_statement(text.sql);
    case StatementKind::create_table:
    case StatementKind::alter_table:
    case StatementKind::drop_table:
    case StatementKind::rename_table:
    case StatementKind::database: return visit(statement, text);
    default: return;
  }
}

void ScriptReader::read(const std::string& file, const Visitor& visit) {
  if (!initial_.database.empty()) session_.database = initial_.database;
  Splitter splitter{file, session_};
  ScriptText text;
  ScriptText routine_start;
  StoredObject routine;
  int open_blocks = 0;
  while (splitter.next(text)) {
    try {
      for (const std::string& comment : text.comments) read_header(comment);
      if (open_blocks == 0) {
        routine = find_created_object(text.sql, session_);
        if (!routine.kind.empty()) routine_start = text;
      }
      if (routine.kind.empty()) {
        run(text, visit);
      } else if (routine.kind == "view" || routine.kind == "sequence") {
        other_objects_.insert(routine.name);
      } else {
        open_blocks = text.has_own_delimiter ? 0 : count_open_blocks(text.sql, session_, open_blocks);
        if (routine.kind == "procedure" && holds_table_ddl(text.sql))
          procedures_with_ddl_.insert(to_lower(routine.name.table));
      }
    } catch (const SqlError& error) {
      throw text.locate(error);
    }
    // Else the DDL would be passed over with the statement before it.
    if (text.inner_ddl_line != 0 && (routine.kind.empty() || routine.kind == "view") &&
        !may_span_ddl(text.sql, session_)) {
      throw SqlError{fmt::format("{}:{}:{}: expected a semicolon before this statement", file,
                                 text.inner_ddl_line, text.inner_ddl_column)};
    }
  }
  if (open_blocks != 0) throw routine_start.locate(SqlError{"this routine has a BEGIN without an END"});
}

Catalog read_schema_files(const std::vector<std::string>& paths, const SqlSession& session,
                          const ScriptReader::Visitor& observe) {
  Catalog catalog;
  ScriptReader reader{session};
  for (const std::string& file : list_sql_files(paths)) {
    reader.read(file, [&](const Statement& statement, const ScriptText& text) {
      statement.apply(catalog);
      if (observe) observe(statement, text);
    });
  }
  catalog.version = reader.session().version;
  return catalog;
}

}  // namespace rowcast::schema
