#pragma once

#include <functional>

#include "replica/errors.hpp"
#include "replica/evaluator.hpp"
#include "replica/event_sender.hpp"
#include "replica/row_queries.hpp"
#include "replica/sql_sender.hpp"

namespace rowcast::replica {

// One session that writes operations to the replica, a transaction at a time.
// After anything throws, the transaction must be rolled back.
class Writer {
 public:
  struct Observer {
    // Called with true before the session starts on rows and with false after. It may throw before.
    std::function<void(bool busy)> watch;
    // Called with the reason whenever rows go as SQL though that was not asked for.
    std::function<void(std::string_view reason)> turned_to_sql;
  };

  Writer(const client::Endpoint& endpoint, const Settings& settings, WriterChoice choice, Observer observer);

  // `preamble` is SQL to run first. From the operation numbered `alone_from` on, each row gets a statement of
  // its own, so that an error names it.
  void begin(const std::string& preamble, std::size_t alone_from = SIZE_MAX);
  // Throws Rejection for a fault in the rows, and client::ServerError for any other.
  void send(std::span<const plan::Operation> operations);
  // Throws unless the tables are still as defined and the server has touched every row that it was sent.
  void confirm(std::span<const plan::ReplicaTable* const> tables);
  void rollback();
  // Whether a table that cannot roll back may have kept rows of the transaction that ended so.
  [[nodiscard]] bool may_have_written(const Rejection& rejection) const {
    return sent_ > 0 || was_warned_ || !rejection.names_its_row();
  }

  [[nodiscard]] client::Connection& connection() { return replica_; }
  [[nodiscard]] std::size_t held_bytes() const;

 private:
  std::size_t send_run(std::span<const plan::Operation> operations);
  std::size_t send_completed(std::span<const plan::Operation> operations);
  [[nodiscard]] bool needs_document(const plan::Operation& operation);
  [[nodiscard]] Sender& sender_for(const plan::Operation& operation);
  [[nodiscard]] std::size_t unsent_rows() const { return sender_ != nullptr ? sender_->rows() : 0; }
  void write(const plan::Operation& operation);
  void flush();
  template <typename Work>
  void explained(const plan::Operation& first, std::size_t rows, Work work);
  template <typename Work>
  void watched(const plan::Operation& first, std::size_t rows, Work work);

  client::Connection replica_;
  std::size_t packet_bytes_;
  WriterChoice choice_;
  Observer observer_;
  std::optional<EventSender> events_;
  std::optional<SqlSender> sql_;
  Sender* sender_ = nullptr;  // the one that may hold rows
  RowQueries queries_{replica_};
  Evaluator evaluator_{replica_};
  std::vector<plan::Operation> completed_;
  Arena arena_;

  plan::Operation first_in_statement_;
  std::size_t sent_ = 0;  // rows of this transaction
  bool was_warned_ = false;
  bool had_preamble_ = false;
  std::size_t alone_from_ = SIZE_MAX;
};

}  // namespace rowcast::replica
