#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "log/transaction.hpp"
#include "plan/replica_table.hpp"
#include "typeconv/conversion_table.hpp"

namespace rowcast::plan {

// Something that the server does not work out for a row event, and is asked with a SELECT.
struct Computation {
  enum class Kind : std::uint8_t { default_value, generated, check };
  Kind kind;
  std::size_t column = 0;  // not for a check
  std::string name;
  std::string expression;
  Columns inputs;
};

// A table map of the source, joined to the replica's table. Lanes share it.
struct Binding {
  // Throws typeconv::Refusal.
  Binding(std::shared_ptr<const log::TableMap> table_map, typeconv::SourceTable source_table,
          std::shared_ptr<const ReplicaTable> replica_table, typeconv::ConversionTable conversion_table);

  std::shared_ptr<const log::TableMap> map;
  typeconv::SourceTable source;
  std::shared_ptr<const ReplicaTable> replica;
  typeconv::ConversionTable conversion;

  // What an insert that leaves the column out must be given, because the server would not do it.
  std::vector<std::pair<std::size_t, std::string>> constant_defaults;
  std::vector<Computation> computations;
  bool assigns_auto_increment = false;
  bool converts = false;
  // The source's side of the row key, where conversion could make two keys one.
  Columns converted_key;
  // Columns whose value in a before image must be what the replica holds, if the assumptions are right.
  Columns comparable_columns;

  // Where one side would cascade a change and the other not.
  struct CascadeMismatch {
    std::string what;
    bool source_cascades = false;
    Columns columns;  // of the replica: an update that changes one of them sets it off. None for a delete
  };
  std::vector<CascadeMismatch> cascade_mismatches;

  // Before images are compared with the replica's rows until a few have matched, or all of them after a
  // mismatch.
  static constexpr int comparisons_wanted = 4;
  mutable std::atomic<int> comparisons_made{0};
  mutable std::atomic<bool> suspect{false};
};

// An error about one table in one transaction.
[[nodiscard]] std::string locate(const log::Place& place, const schema::TableName& table,
                                 std::string_view what);
// The advice of a stop, with the option that passes over its transaction.
[[nodiscard]] std::string or_skip(std::string_view advice, const log::Place& place);

}  // namespace rowcast::plan
