#pragma once

#include <array>
#include <map>

#include "replica/event_statement.hpp"
#include "replica/sender.hpp"
#include "replica/settings.hpp"

namespace rowcast::replica {

// Sends row events in BINLOG statements.
class EventSender final : public Sender {
 public:
  // Throws Failure if the replica takes no row events from this session, or not safely.
  EventSender(client::Connection& replica, const Settings& settings);

  // Why this operation cannot go as an event, with what would let it.
  [[nodiscard]] std::optional<Failure> objection_to(const plan::Operation& operation);

  [[nodiscard]] std::size_t rows() const override { return statement_.rows(); }
  [[nodiscard]] std::size_t held_bytes() const override { return statement_.held_bytes(); }
  [[nodiscard]] bool has_room_for(const plan::Operation& operation) const override;
  void add(const plan::Operation& operation) override;
  void send() override;
  void end_transaction() override;

  // The server can answer OK without applying, so its own counts of the session's rows must keep up.
  static constexpr std::string_view counts_query =
      "SHOW SESSION STATUS WHERE Variable_name IN ('Handler_write', 'Handler_update', 'Handler_delete')";
  void start_counting();
  void confirm_counts(const schema::ResultRows& answer);  // throws Failure
  void lose_count() { expected_.reset(); }

 private:
  using Counts = std::array<std::uint64_t, 3>;  // inserts, updates, deletes

  [[nodiscard]] bool is_rewritten(const std::string& database);

  client::Connection& replica_;
  std::size_t packet_bytes_;
  bool may_rewrite_;
  EventStatement statement_;
  std::optional<Counts> expected_;  // the least that the session's handler counts may be
  std::map<std::string, bool> rewritten_;
};

}  // namespace rowcast::replica
