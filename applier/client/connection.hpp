#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "client/endpoint.hpp"
#include "schema/queries.hpp"

// The only layer that sees the client library.
namespace rowcast::client {

// An error from the server or the client library. `what` has its number and text.
class ServerError : public Failure {
 public:
  ServerError(unsigned code, const std::string& what, std::string advice = {})
      : Failure{what, std::move(advice)}, code_{code} {}
  [[nodiscard]] unsigned code() const { return code_; }
  // Whether the connection is gone, or could not be made for a reason that may pass.
  [[nodiscard]] bool is_disconnect() const;

 private:
  unsigned code_;
};

struct Reply {
  schema::ResultRows rows;
  std::uint64_t matched_rows = 0;  // found, whether changed or not
  unsigned warnings = 0;
};

using Record = std::map<std::string, std::string, std::less<>>;  // a row by column name; NULL is empty
using RowView = std::span<const std::optional<std::string_view>>;

// Where a source is to start sending its binary log.
struct LogRequest {
  std::uint32_t server_id = 0;
  std::string file;
  std::uint32_t position = 4;
  bool wait_at_end = false;
};

// One session, with utf8mb4, an empty sql_mode, time_zone '+00:00', autocommit on and no idle timeout.
// One thread at a time may use it. Everything throws ServerError.
class Connection final : public schema::Queries {
 public:
  // Connects to the first address that answers. A server that sends nothing for `most_silence` counts as
  // gone. Zero waits for ever.
  explicit Connection(const Endpoint& endpoint, std::chrono::seconds most_silence = {});
  ~Connection() override;

  // One statement.
  Reply execute(std::string_view sql);
  // Statements with semicolons between them, in one round trip. The server stops at the first that fails.
  std::vector<Reply> execute_all(std::string_view sql);

  [[nodiscard]] schema::ResultRows query(std::string_view sql) override { return execute(sql).rows; }
  [[nodiscard]] std::string value(std::string_view sql) { return query(sql).at(0).at(0).value_or(""); }
  [[nodiscard]] std::vector<Record> records(std::string_view sql);
  // For a result of any size. A row lasts as long as the call, which must not use this connection.
  void stream(std::string_view sql, const std::function<void(RowView)>& take);

  [[nodiscard]] schema::ServerVersion version() const override;
  // With only the address that it is connected to.
  [[nodiscard]] const Endpoint& endpoint() const;

  // With this off, a semicolon cannot start a second statement: for SQL that comes from a log.
  void allow_multiple_statements(bool allow);

  // The server's number for this session, as in PROCESSLIST.
  [[nodiscard]] std::uint64_t id() const;
  // Breaks the connection, so that a call that waits on it fails. Any thread may call it.
  void cut();

  // Turns the session into a stream of log events. It takes no more statements.
  void request_log(const LogRequest& request);
  // The next event, valid until the next call; nothing when the source ends the stream.
  [[nodiscard]] std::optional<std::string_view> next_log_event();

 private:
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

// A session with the first of the endpoint's servers that suits, or else with the first that answers.
[[nodiscard]] std::unique_ptr<Connection> connect_preferring(const Endpoint& endpoint,
                                                             const std::function<bool(Connection&)>& suits);

[[nodiscard]] std::string library_version();

}  // namespace rowcast::client
