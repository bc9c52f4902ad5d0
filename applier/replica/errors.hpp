#pragma once

#include "client/connection.hpp"
#include "plan/operation.hpp"

namespace rowcast::replica {

// The server's error numbers that rowcast acts on.
namespace code {
constexpr unsigned engine_failed = 1030;
constexpr unsigned database_denied = 1044;
constexpr unsigned no_such_row = 1032;
constexpr unsigned no_such_database = 1049;
constexpr unsigned duplicate_key = 1062;
constexpr unsigned table_denied = 1142;
constexpr unsigned no_such_table = 1146;
constexpr unsigned packet_too_large = 1153;
constexpr unsigned lock_wait_timeout = 1205;
constexpr unsigned deadlock = 1213;
constexpr unsigned privilege_needed = 1227;
constexpr unsigned option_prevents = 1290;
constexpr unsigned row_is_referenced = 1451;
constexpr unsigned no_parent_row = 1452;
constexpr unsigned gtid_unsafe_engines = 1785;
constexpr unsigned read_only_mode = 1836;
constexpr unsigned group_refused_commit = 3100;
constexpr unsigned certification_conflict = 3101;
}  // namespace code

[[nodiscard]] bool is_missing(const client::ServerError& error);  // a table or its database
[[nodiscard]] bool is_lock_conflict(const client::ServerError& error);
[[nodiscard]] bool is_denial(const client::ServerError& error);
// Whether the server is there, but takes no writes for now: it is read-only, full, or out of its cluster.
[[nodiscard]] bool is_unwritable(const client::ServerError& error);
// Whether the fault lies with the server, the account or the link, so that other rows would fare no better.
[[nodiscard]] bool is_about_server(const client::ServerError& error);
// The same error, with what to do about it.
[[nodiscard]] client::ServerError with_advice(const client::ServerError& error, std::string_view doing);

// The replica would not take a statement's rows.
class Rejection : public Stop {
 public:
  // `first` is the statement's first row, and `sent_before` counts the transaction's operations before it.
  Rejection(const plan::Operation& first, std::size_t rows, std::size_t sent_before,
            const client::ServerError& error);
  // For a row that rowcast itself found fault with.
  Rejection(const plan::Operation& operation, std::string_view what, std::string_view advice);

  [[nodiscard]] bool names_its_row() const { return rows_ == 1; }
  [[nodiscard]] std::size_t sent_before() const { return sent_before_; }

 private:
  std::size_t rows_ = 1;
  std::size_t sent_before_ = 0;
};

[[nodiscard]] Rejection missing_row(const plan::Operation& operation);
[[nodiscard]] Rejection duplicate_row(const plan::Operation& operation);

// Someone altered a table of the replica after rowcast had read its definition.
class DefinitionChanged : public Failure {
 public:
  explicit DefinitionChanged(const schema::TableName& table);
};

// Another process holds the channel, or has taken it over.
class LeaseLost : public Failure {
 public:
  using Failure::Failure;
};

}  // namespace rowcast::replica
