#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "check/finding.hpp"
#include "schema/script.hpp"

namespace rowcast::check {

// Where files last spoke of each table and column.
class Places {
 public:
  void record(const schema::Statement& statement, const schema::ScriptText& text);
  void rename_database(const std::string& from, const std::string& to);

  [[nodiscard]] std::optional<Place> of_table(const schema::TableName& table) const;
  [[nodiscard]] std::optional<Place> of_column(const schema::TableName& table,
                                               const std::string& column) const;

 private:
  struct Mention {
    std::string column;  // empty for the table itself
    std::size_t file;
    std::size_t line;
  };

  std::vector<std::string> files_;
  std::map<schema::TableName, std::vector<Mention>> mentions_;
};

}  // namespace rowcast::check
