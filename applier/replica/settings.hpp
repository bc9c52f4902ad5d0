#pragma once

#include <string>

#include "client/connection.hpp"
#include "schema/table.hpp"

namespace rowcast::replica {

enum class WriterChoice : std::uint8_t { events_where_safe, events, sql };

// The replica's server variables that matter to rowcast.
struct Settings {
  std::uint32_t server_id = 0;
  std::size_t packet_bytes = 0;
  std::string type_conversions;
  std::string executed_gtids;    // of the source's transactions: gtid_executed, or MariaDB's gtid_slave_pos
  bool logs_statements = false;  // beside their rows
  std::string hazard;            // a setting under which the server answers OK to rows that it did not apply
  std::size_t most_transaction_bytes = SIZE_MAX;  // of a cluster
};

[[nodiscard]] Settings read_settings(client::Connection& replica);
// A session with the member of a cluster that takes writes, or if none does with any.
[[nodiscard]] std::unique_ptr<client::Connection> connect_writable(const client::Endpoint& endpoint);

// SHOW CREATE TABLE, and its answer without the AUTO_INCREMENT counter: what tells that a table was altered.
[[nodiscard]] std::string fingerprint_query(const schema::TableName& table);
[[nodiscard]] std::string fingerprint_of(const schema::ResultRows& answer);
[[nodiscard]] std::string read_fingerprint(client::Connection& replica,
                                           const schema::TableName& table);  // empty if missing

}  // namespace rowcast::replica
