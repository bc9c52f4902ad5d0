#pragma once

#include "log/event.hpp"
#include "log/transaction.hpp"

namespace rowcast::log {

// body := thread:4 seconds:4 database_size:1 error:2 settings_size:2 settings database 0 sql
// It borrows from the event. Both methods throw Damage.
struct QueryEvent {
  Bytes settings;
  Bytes database;
  Bytes sql;
  std::uint32_t timestamp = 0;
  std::uint16_t error_code = 0;

  [[nodiscard]] static QueryEvent parse(const Event& event);
  [[nodiscard]] LoggedStatement to_statement(schema::ServerVersion version) const;
};

}  // namespace rowcast::log
