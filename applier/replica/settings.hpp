#pragma once

#include <string>

#include "client/connection.hpp"
#include "schema/table.hpp"

namespace rowcast::replica {

// The replica's server variables that matter to rowcast.
struct Settings {
  std::uint32_t server_id = 0;
  std::size_t packet_bytes = 0;
  std::string type_conversions;
  std::string executed_gtids;    // of the source's transactions: gtid_executed, or MariaDB's gtid_slave_pos
  bool logs_statements = false;  // beside their rows
  std::string hazard;            // a setting under which the server answers OK to rows that it did not apply
};

[[nodiscard]] Settings read_settings(client::Connection& replica);
void require_safe(const Settings& settings);  // throws Failure

// SHOW CREATE TABLE, and its answer without the AUTO_INCREMENT counter: what tells that a table was altered.
[[nodiscard]] std::string fingerprint_query(const schema::TableName& table);
[[nodiscard]] std::string fingerprint_of(const schema::ResultRows& answer);
[[nodiscard]] std::string read_fingerprint(client::Connection& replica,
                                           const schema::TableName& table);  // empty if missing

}  // namespace rowcast::replica
