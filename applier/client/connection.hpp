#pragma once

#include <memory>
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

// One session, with utf8mb4, an empty sql_mode, time_zone '+00:00', autocommit on and no idle timeout.
// One thread at a time may use it. Everything throws ServerError.
class Connection final : public schema::Queries {
 public:
  explicit Connection(const Endpoint& endpoint);
  ~Connection() override;

  // One statement.
  Reply execute(std::string_view sql);
  // Statements with semicolons between them, in one round trip. The server stops at the first that fails.
  std::vector<Reply> execute_all(std::string_view sql);

  [[nodiscard]] schema::ResultRows query(std::string_view sql) override { return execute(sql).rows; }
  [[nodiscard]] schema::ServerVersion version() const override;

  // With this off, a semicolon cannot start a second statement: for SQL that comes from a log.
  void allow_multiple_statements(bool allow);

 private:
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

}  // namespace rowcast::client
