#pragma once

#include <span>

#include "client/connection.hpp"
#include "plan/operation.hpp"

namespace rowcast::replica {

// Asks the replica for what it does not work out for a row event: expression defaults, an AUTO_INCREMENT
// value, generated columns on 5.7 and MariaDB, and CHECK constraints on MariaDB.
class Evaluator {
 public:
  explicit Evaluator(client::Connection& replica) : replica_{replica} {}

  // Whether the answer depends on the table's rows, so that all earlier operations must have been sent.
  [[nodiscard]] static bool reads_table(const plan::Operation& operation);

  // Completes the after images of operations of one binding and kind, in the arena. Throws Rejection.
  void complete(std::span<plan::Operation> operations, Arena& arena);

 private:
  struct Row {
    plan::Operation* operation;
    plan::CellRow before;
    plan::CellRow after;
  };

  void number_rows(Arena& arena);
  void compute(const plan::Computation& computation, Arena& arena);
  [[nodiscard]] std::string select_inputs(const plan::Computation& computation, std::size_t index) const;
  void set_value(Row& row, std::size_t column, const std::optional<std::string>& result, Arena& arena);

  client::Connection& replica_;
  std::vector<Row> rows_;
};

}  // namespace rowcast::replica
