#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "client/endpoint.hpp"
#include "log/progress.hpp"
#include "schema/table.hpp"

namespace rowcast::log {

// The source's definitions as they were at a place in its log. Its catalog shows only the present, so a
// definition counts only if the log has no DDL for that table from the transaction at that place on.
// It connects when first asked. One thread at a time may use it. Both methods throw Failure.
class LiveCatalog {
 public:
  explicit LiveCatalog(const client::Endpoint& source);
  ~LiveCatalog();

  // Nothing if the table has changed since, is gone, or is hidden from the account.
  [[nodiscard]] std::optional<schema::Table> find(const schema::TableName& name, const Place& at);
  // The tables that have a foreign key to the parent, and have not changed since.
  [[nodiscard]] std::vector<schema::Table> children(const schema::TableName& parent, const Place& at);

 private:
  // Only the server whose log is being read can show what DDL lies ahead in it.
  void turn_to_server_of(const Place& at);

  client::Endpoint sources_;
  std::uint32_t server_id_ = 0;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rowcast::log
