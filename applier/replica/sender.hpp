#pragma once

#include "client/connection.hpp"
#include "plan/operation.hpp"

namespace rowcast::replica {

// One way to get rows to the replica. It gathers operations, and sends them in one round trip.
class Sender {
 public:
  // Large enough that a round trip is small beside it, and small enough that a slow one means a lock wait.
  static constexpr std::size_t most_bytes = std::size_t{1} << 20U;
  static constexpr std::size_t most_rows = 4096;

  virtual ~Sender() = default;

  [[nodiscard]] virtual std::size_t rows() const = 0;
  [[nodiscard]] virtual std::size_t held_bytes() const = 0;
  // One with no rows takes any operation.
  [[nodiscard]] virtual bool has_room_for(const plan::Operation& operation) const = 0;
  virtual void add(const plan::Operation& operation) = 0;
  // Throws client::ServerError unless the replica has applied every row exactly. Either way it is then empty.
  virtual void send() = 0;
  // Forgets its rows, and what held only for the transaction.
  virtual void end_transaction() = 0;
};

// The server has run the statement, but with a warning.
class Warning : public client::ServerError {
 public:
  using ServerError::ServerError;
};

// Throws Warning if the session's last statement has a warning that is more than a note.
void refuse_warnings(client::Connection& replica);

}  // namespace rowcast::replica
