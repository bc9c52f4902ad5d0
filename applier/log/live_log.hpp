#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/connection.hpp"
#include "log/event.hpp"
#include "log/progress.hpp"

// A source's binary log, over the replication protocol. Everything throws client::ServerError.
namespace rowcast::log {

struct ListedLog {
  std::string name;
  std::uint64_t size = 0;

  bool operator==(const ListedLog&) const = default;
};

// Oldest first, and never empty.
[[nodiscard]] std::vector<ListedLog> list_source_logs(client::Connection& source);

// Whether this is the rotate that a source makes up to name the log that it sends next.
[[nodiscard]] bool is_announcement(const Event& event);

// Throws the error again, with the source's name and what to do.
[[noreturn]] void throw_log_error(const client::Endpoint& source, const client::ServerError& error);

// Of an endpoint with several servers, the one with this id, or else the first that answers.
[[nodiscard]] client::Endpoint choose_source(const client::Endpoint& sources, std::uint32_t server_id);

// One connection that reads the log, once.
class LogDump {
 public:
  explicit LogDump(const client::Endpoint& source);

  // These two come before the start.
  [[nodiscard]] std::vector<ListedLog> list_logs() { return list_source_logs(connection_); }
  [[nodiscard]] std::uint32_t server_id() const { return server_id_; }

  // Without `wait`, the events end where the source's log does.
  void start(const std::string& log, bool wait, std::uint32_t offset = log_magic.size());
  // Starts after the last transaction that is done, if that is in this log. If not, the connection may be
  // spent.
  [[nodiscard]] bool resume(const std::string& log, const Progress& progress, bool wait);
  [[nodiscard]] bool has_started() const { return started_; }

  // The next event other than a heartbeat. It lasts until the next call.
  [[nodiscard]] std::optional<Bytes> next();
  void cut() { connection_.cut(); }

 private:
  [[nodiscard]] std::optional<Bytes> receive();

  client::Connection connection_;
  std::uint32_t server_id_ = 0;
  bool started_ = false;
  std::vector<std::string> held_;  // read ahead by `resume`
  std::size_t next_held_ = 0;
};

}  // namespace rowcast::log
