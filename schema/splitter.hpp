#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "schema/script.hpp"

namespace rowcast::schema {

inline constexpr std::string_view table_ddl_phrases[] = {
    "alter table",  "create table",        "drop table", "rename table",
    "create index", "create unique index", "drop index"};

// Cuts a file into statements as the mysql client does, DELIMITER included. It also heeds the comments with
// which migration tools set a delimiter or start the part that undoes a migration.
class Splitter {
 public:
  // The session's quoting rules may change between statements.
  Splitter(const std::string& file, const SqlSession& session);

  // Returns false at the end of the file.
  bool next(ScriptText& text);

 private:
  // Up to `count` bytes from here on; fewer only at the end of the file.
  std::string_view ahead(std::size_t count);
  void advance(std::size_t count, std::string* copy);
  std::string take_line();
  [[nodiscard]] bool at_line_comment(bool anywhere);
  void take_line_comment(ScriptText& text);
  void take_block_comment(ScriptText& text, std::string* copy);
  void take_quoted(std::string* copy);
  bool find_start(ScriptText& text);
  void take_body(ScriptText& text);
  void take_line_break(ScriptText& text, std::string* copy);
  [[noreturn]] void fail(std::size_t line, std::size_t column, std::string_view problem) const;

  std::string name_;
  const SqlSession& session_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::size_t line_ = 1;
  std::size_t column_ = 1;
  std::string delimiter_ = ";";
  bool undoing_ = false;
  std::optional<bool> lines_end_in_return_;  // as the first bytes show
};

}  // namespace rowcast::schema
