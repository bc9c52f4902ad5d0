#pragma once

#include <memory>

#include "replica/recorder.hpp"

namespace rowcast::replica {

// Runs the log's DDL and account statements exactly once. They commit by themselves, so the position cannot
// go with them: an intent is recorded first, and after a crash the definitions tell whether the statement
// ran.
class StatementRunner {
 public:
  // With an intent from an earlier run, waits until that run's statement has ended in the server.
  StatementRunner(client::Endpoint endpoint, client::Connection& control, const Recorder& recorder,
                  std::optional<Intent> intent);

  // Whether an earlier run got as far as running the statement at this place. Throws Stop if nothing tells.
  [[nodiscard]] bool has_run(const log::LoggedStatement& logged, const schema::Statement& statement,
                             const log::Place& place);
  // Nothing else may be writing. `expected` has the statement's tables as it should leave them. Throws Stop
  // if the replica refuses.
  void run(const log::LoggedStatement& logged, const schema::Statement& statement, const log::Place& place,
           const std::optional<schema::Catalog>& expected);

 private:
  void open_session();
  void use(const std::string& database);
  void set_session(const log::LoggedStatement& logged, const log::Place& place);
  [[nodiscard]] std::string exact_digest(const schema::Statement& statement);
  [[nodiscard]] std::string present_outline(const schema::Statement& statement);

  client::Endpoint endpoint_;
  client::Connection& control_;
  const Recorder& recorder_;
  const Checkpoint& checkpoint_;
  std::optional<Intent> intent_;
  std::unique_ptr<client::Connection> session_;
};

// The start of a statement, for a message. Account statements can hold passwords, so they give only their
// verb.
[[nodiscard]] std::string excerpt(const log::LoggedStatement& logged, schema::StatementKind kind);

}  // namespace rowcast::replica
