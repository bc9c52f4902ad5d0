#pragma once

#include "client/connection.hpp"
#include "log/progress.hpp"
#include "plan/filter.hpp"

namespace rowcast::replica {

// What a server says of one channel of its own replication.
class NativeChannel {
 public:
  explicit NativeChannel(const client::Record& status);

  // A column of SHOW REPLICA STATUS, by its name in MySQL 8.4. Empty if this server lacks it.
  [[nodiscard]] std::string operator[](std::string_view column) const;
  [[nodiscard]] std::uint64_t number(std::string_view column) const;

  [[nodiscard]] std::string name() const { return (*this)["Channel_Name"] + (*this)["Connection_name"]; }
  [[nodiscard]] bool is_applying() const { return (*this)["Replica_SQL_Running"] == "Yes"; }
  [[nodiscard]] bool is_fetching() const { return (*this)["Replica_IO_Running"] != "No"; }
  [[nodiscard]] plan::Filter filter() const;
  // True unless it is known to have another source.
  [[nodiscard]] bool may_receive(const log::Place& place) const;

 private:
  client::Record status_;
};

// Throws client::ServerError, also for an account that may not see them.
[[nodiscard]] std::vector<NativeChannel> read_native_channels(client::Connection& replica);
[[nodiscard]] std::optional<std::vector<NativeChannel>> read_native_channels_if_allowed(
    client::Connection& replica);

// A replication statement, written with REPLICA and SOURCE, in the words of this server.
[[nodiscard]] std::string in_words_of(schema::ServerVersion version, std::string statement);

}  // namespace rowcast::replica
