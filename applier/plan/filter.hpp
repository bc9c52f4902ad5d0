#pragma once

#include <array>
#include <set>

#include "log/transaction.hpp"
#include "schema/names.hpp"

namespace rowcast::plan {

// Which of the source's tables reach the replica, and in which database.
class Filter {
 public:
  // The first three are rowcast's own, and go by the source's names. The rest are MySQL's --replicate-*,
  // which go by the names after a rewrite.
  enum class Rule : std::uint8_t {
    include,
    exclude,
    rewrite_db,
    do_db,
    ignore_db,
    do_table,
    ignore_table,
    wild_do_table,
    wild_ignore_table
  };
  enum class Share : std::uint8_t { none, some, all };

  // A native channel judges a statement by its default database, and rewrites only that.
  explicit Filter(bool is_native = false) : is_native_{is_native} {}

  void add(Rule rule, std::string_view value);  // throws Failure

  // These take the source's names.
  [[nodiscard]] bool keeps(const schema::TableName& table) const;
  // How much of what the statement changes is kept. Throws schema::SqlError.
  [[nodiscard]] Share share_of(const log::LoggedStatement& logged) const;
  [[nodiscard]] std::string rewritten(const std::string& database) const;
  [[nodiscard]] schema::TableName rewritten(const schema::TableName& table) const {
    return {rewritten(table.database), table.table};
  }
  [[nodiscard]] log::LoggedStatement rewritten(const log::LoggedStatement& logged) const;

 private:
  using Pattern = schema::TableName;  // two patterns of fnmatch

  [[nodiscard]] const std::vector<Pattern>& patterns(Rule rule) const {
    return patterns_.at(static_cast<std::size_t>(rule));
  }
  [[nodiscard]] bool matches(Rule rule, const schema::TableName& table) const;
  [[nodiscard]] bool passes_database_rules(const std::string& database) const;
  [[nodiscard]] bool passes_table_rules(const schema::TableName& table) const;
  [[nodiscard]] Share share_of(const std::string& database) const;

  bool is_native_;
  bool has_patterns_ = false;
  std::array<std::vector<Pattern>, static_cast<std::size_t>(Rule::wild_ignore_table) + 1> patterns_;
  schema::DatabaseRenames renames_;
};

}  // namespace rowcast::plan
