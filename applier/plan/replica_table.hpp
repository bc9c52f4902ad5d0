#pragma once

#include <string>
#include <vector>

#include "plan/foreign_keys.hpp"
#include "schema/server_version.hpp"
#include "typeconv/row.hpp"

namespace rowcast::plan {

using Columns = std::vector<std::size_t>;

// Columns whose values two changes can contend for. A foreign key and the key that it points at have one
// salt.
struct ContendedKey {
  Columns columns;
  std::uint64_t salt = 0;
};

// A replica's table, with all that planning needs to know of it worked out once.
struct ReplicaTable {
  ReplicaTable(schema::Table table, std::string create_statement, const ForeignKeyGraph& graph,
               schema::ServerVersion version);

  schema::Table definition;
  std::string fingerprint;  // what the server must still say of the table when a batch commits
  TableId id;
  // One for each column that row events carry: as a rule not the hidden index columns, which come last.
  std::vector<typeconv::Width> widths;
  std::string table_map;  // the body of its table map event, from the database name on

  ContendedKey row_key;                  // no columns for a keyless table
  std::vector<ContendedKey> other_keys;  // the other unique keys, and whatever else a foreign key points at
  std::vector<ContendedKey> parent_keys;
  Columns unique_columns;      // a change to one of these can free or take a unique value
  Columns referenced_columns;  // a change to one of these concerns the children
  Columns generated_columns;
  std::optional<std::size_t> auto_increment;

  std::vector<Reference> references;  // the foreign keys that point here
  std::vector<TableId> cascade_reach;
  std::vector<TableId> barrier_tables;  // its descendants and all their ancestors, sorted
  std::size_t ancestor_count = 0;       // smaller for a parent than for its child
  bool is_transactional = true;
  bool stays_in_order = false;
  bool server_generates = false;  // the server computes the generated columns that an image leaves out
  bool server_checks = false;     // the server tests CHECK constraints for row events
  bool server_takes_diffs = false;
  // In its handler counts. 5.7 leaves partitions out, and 8.0 counts a move between two as no update.
  bool server_counts_rows = true;
  bool server_counts_updates = true;
  bool server_matches_part = false;  // the server finds a keyless row by some of its columns

  [[nodiscard]] const schema::Column& column(std::size_t index) const { return definition.columns[index]; }
  [[nodiscard]] bool has_key() const { return !row_key.columns.empty(); }
  [[nodiscard]] bool has_foreign_keys() const { return !references.empty() || !parent_keys.empty(); }
};

// A number below 65,536, as events write their counts.
[[nodiscard]] std::string packed_count(std::size_t count);

}  // namespace rowcast::plan
