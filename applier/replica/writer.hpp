#pragma once

#include <array>
#include <functional>
#include <set>

#include "replica/errors.hpp"
#include "replica/evaluator.hpp"
#include "replica/event_statement.hpp"
#include "replica/row_queries.hpp"
#include "replica/settings.hpp"

namespace rowcast::replica {

// One session that writes operations to the replica as row events, a transaction at a time.
// After anything throws, the transaction must be rolled back.
class Writer {
 public:
  // Called with true before the session starts on rows and with false after. It may throw before.
  using Watch = std::function<void(bool busy)>;

  Writer(const client::Endpoint& endpoint, const Settings& settings, Watch watch);

  // From the operation numbered `alone_from` on, each row gets a statement of its own, so that an error names
  // it.
  void begin(std::size_t alone_from = SIZE_MAX);
  // Throws Rejection for a fault in the rows, and client::ServerError for any other.
  void send(std::span<const plan::Operation> operations);
  // Throws unless the tables are still as defined and the server has touched every row that it was sent.
  void confirm(std::span<const plan::ReplicaTable* const> tables);
  void commit();
  void rollback();
  // Whether a table that cannot roll back may have kept rows of the transaction that ended so.
  [[nodiscard]] bool may_have_written(const Rejection& rejection) const {
    return sent_ > 0 || !rejection.names_its_row();
  }

  [[nodiscard]] client::Connection& connection() { return replica_; }

 private:
  using Counts = std::array<std::uint64_t, 3>;  // inserts, updates, deletes

  std::size_t send_run(std::span<const plan::Operation> operations);
  std::size_t send_completed(std::span<const plan::Operation> operations);
  void write(const plan::Operation& operation);
  void flush();
  void refuse_rewrite(const plan::Operation& operation);
  template <typename Work>
  void watched(const plan::Operation& first, std::size_t rows, Work work);

  client::Connection replica_;
  std::size_t packet_bytes_;
  Watch watch_;
  EventStatement statement_;
  RowQueries queries_{replica_};
  Evaluator evaluator_{replica_};
  std::vector<plan::Operation> completed_;
  Arena arena_;

  plan::Operation first_in_statement_;
  std::size_t sent_ = 0;  // rows of this transaction
  std::size_t alone_from_ = SIZE_MAX;
  std::optional<Counts> expected_;  // the least that the session's handler counts may be
  std::set<std::string> probed_databases_;
};

}  // namespace rowcast::replica
