#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "typeconv/source_table.hpp"

namespace rowcast::typeconv {

// The schemas or the data say no. `what` names the columns; the caller adds table and position.
class Refusal : public std::runtime_error {
 public:
  Refusal(const std::string& what, std::string advice)
      : std::runtime_error{what}, advice_{std::move(advice)} {}
  [[nodiscard]] const std::string& advice() const { return advice_; }

 private:
  std::string advice_;
};

struct ColumnRename {
  schema::TableName table;
  std::string source_name;
  std::string replica_name;  // empty: the replica has dropped the column
};

// Reads DB.TABLE.OLD=NEW, where a name may be in backticks. Throws std::invalid_argument.
[[nodiscard]] ColumnRename parse_column_rename(std::string_view text);

struct PairingRules {
  bool by_position = false;  // --match-columns position
  std::vector<ColumnRename> renames;
  bool names_assumed = false;  // the source's names come from an earlier pairing by position
};

// For each replica column, its source column.
using Pairing = std::vector<std::optional<std::size_t>>;

// Whether the column is one that the source keeps for an index, as far as its name or definition tells.
[[nodiscard]] bool is_index_helper(const SourceColumn& column);

[[nodiscard]] bool pairs_by_name(const SourceTable& source, const PairingRules& rules);

// Throws Refusal where more than one pairing is plausible.
[[nodiscard]] Pairing pair_columns(const SourceTable& source, const schema::Table& replica,
                                   const PairingRules& rules);

}  // namespace rowcast::typeconv
