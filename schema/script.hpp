#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "schema/statement.hpp"

// Reads definitions from SQL files. Everything throws SqlError, whose text gives file, line and column.
namespace rowcast::schema {

// The files that these paths stand for. A folder gives its .sql files at any depth, in natural order (V2
// before V10), without those that undo a migration.
[[nodiscard]] std::vector<std::string> list_sql_files(const std::vector<std::string>& paths);

// A statement as it stands in a file.
struct ScriptText {
  std::string file;
  std::size_t line = 1;  // of its start
  std::size_t column = 1;
  std::string sql;
  std::size_t inner_ddl_line = 0;  // a later line that starts like DDL for a table, if there is one
  std::size_t inner_ddl_column = 0;
  bool has_own_delimiter = false;     // not the semicolon
  std::vector<std::string> comments;  // before it, in it, and after it on its last line

  [[nodiscard]] std::size_t line_at(std::size_t offset) const;
  [[nodiscard]] SqlError locate(const SqlError& error) const;
};

// Reads files one after another, as one client would.
class ScriptReader {
 public:
  using Visitor = std::function<void(const Statement&, const ScriptText&)>;

  explicit ScriptReader(const SqlSession& session) : initial_{session}, session_{session} {}

  // Visits each statement that changes a table's or a database's definition. The file is streamed: only the
  // start of an INSERT is ever held. An SqlError from the visitor gains the statement's place.
  void read(const std::string& file, const Visitor& visit);

  // As the files have left it. A dump's header gives a version and a database.
  [[nodiscard]] const SqlSession& session() const { return session_; }

 private:
  void read_header(const std::string& comment);
  void run(const ScriptText& text, const Visitor& visit);
  void run_client_statement(std::string_view sql);
  bool is_about_other_objects(const Statement& statement);

  SqlSession initial_;
  SqlSession session_;
  std::set<TableName> other_objects_;  // temporary tables and views, which DDL for tables can name
  std::set<std::string> procedures_with_ddl_;
  bool variable_holds_ddl_ = false;
};

// Files or folders. Tables whose database neither the files nor the session name are in the database "".
[[nodiscard]] Catalog read_schema_files(const std::vector<std::string>& paths, const SqlSession& session,
                                        const ScriptReader::Visitor& observe = {});

}  // namespace rowcast::schema
