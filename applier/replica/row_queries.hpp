#pragma once

#include <span>

#include "client/connection.hpp"
#include "plan/operation.hpp"

namespace rowcast::replica {

// What must be read from the replica's rows before an operation can be written, or in place of one. The rows
// of all earlier operations must have been sent. These throw Rejection.
class RowQueries {
 public:
  explicit RowQueries(client::Connection& replica) : replica_{replica} {}

  void expect_equal(const plan::Operation& operation);
  void expect_absent(std::span<const plan::Operation> operations);

  // These two change the operation, with its new images in the arena.
  void look_up_key(plan::Operation& operation, Arena& arena);
  void apply_diffs(plan::Operation& operation, Arena& arena);

 private:
  // The columns of the one row that `condition` finds, as cells in the arena. The others are absent.
  plan::CellRow fetch(const plan::Operation& operation, const plan::Columns& columns,
                      const std::string& condition, Arena& arena);

  client::Connection& replica_;
};

// Whether the server can take an operation's JSON diffs as they are.
[[nodiscard]] bool takes_diffs(const plan::Operation& operation, bool as_sql);

[[nodiscard]] std::string sql_comparand(const schema::Column& column, plan::Cell cell,
                                        schema::ServerVersion version);
// An SQL condition for the row: by its key if the cells hold it, else by the exact value of each that they do
// hold.
[[nodiscard]] std::string row_condition(const plan::ReplicaTable& table, plan::Cells row,
                                        schema::ServerVersion version);

}  // namespace rowcast::replica
