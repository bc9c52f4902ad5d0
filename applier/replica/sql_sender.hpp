#pragma once

#include <set>

#include "replica/sender.hpp"
#include "replica/sql_script.hpp"

namespace rowcast::replica {

// Sends INSERT, UPDATE and DELETE statements, and counts the rows that each has found.
class SqlSender final : public Sender {
 public:
  SqlSender(client::Connection& replica, std::size_t packet_bytes);

  [[nodiscard]] std::size_t rows() const override { return rows_; }
  [[nodiscard]] std::size_t held_bytes() const override { return script_.held_bytes(); }
  [[nodiscard]] bool has_room_for(const plan::Operation& operation) const override;
  void add(const plan::Operation& operation) override;
  void send() override;
  void end_transaction() override;

 private:
  using Use = std::pair<const plan::ReplicaTable*, plan::Operation::Kind>;

  void refuse_listed_triggers(const plan::Operation& operation);
  void confirm(const std::vector<client::Reply>& replies,
               const std::vector<SqlScript::Expectation>& expected);

  client::Connection& replica_;
  std::size_t packet_bytes_;
  SqlScript script_;
  std::size_t rows_ = 0;
  std::set<Use> uses_;  // in this transaction, and found to fire no trigger
  std::optional<plan::Operation> traced_;
};

}  // namespace rowcast::replica
