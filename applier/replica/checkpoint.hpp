#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/connection.hpp"
#include "plan/batch.hpp"
#include "replica/lease.hpp"

// What rowcast keeps in the replica's `rowcast` database. docs/stored-format.md describes it.
namespace rowcast::replica {

inline constexpr std::string_view own_database = "rowcast";

// Work that a transaction cannot cover, recorded before it starts. The next position clears it.
struct Intent {
  enum class Kind : std::uint8_t { statement, non_transactional };
  Kind kind;
  std::string place;
  std::string detail;  // digests of the definitions before and after a statement, or the table's name
};

// What `rowcast.checkpoint` says of a channel.
struct ChannelRow {
  std::string channel;
  std::string holder;  // the last to have the lease
  std::optional<log::Progress> progress;
  std::optional<std::uint32_t> source_time;  // when the source committed the last transaction that is done
  std::optional<Intent> intent;
  std::optional<std::string> stop;  // why the last run ended early, unless the position has moved since
  std::optional<std::uint32_t> stop_time;
};

struct Stored : ChannelRow {
  std::vector<plan::StateWrite> state;
};

// These read without writing or locking anything. A replica that rowcast has never written to gives nothing.
[[nodiscard]] std::vector<ChannelRow> read_channels(client::Connection& replica);
[[nodiscard]] Stored read_stored(client::Connection& replica, const std::string& channel);

void create_own_database(client::Connection& replica);

// One channel's row, for the holder of its lease. What changes the row throws LeaseLost unless this process
// was the last to change it.
class Checkpoint {
 public:
  // Creates the database where needed.
  Checkpoint(client::Connection& control, std::string channel, const Holder& holder);

  [[nodiscard]] const std::string& channel() const { return channel_; }

  // Part of the session's open transaction, and the last thing in it. Calls come one at a time, in log order,
  // each followed by committed() if it committed. A `source_time` of 0 keeps the one that is stored.
  void advance(client::Connection& session, const log::Progress& progress, std::uint32_t source_time,
               std::span<const plan::StateWrite> writes) const;
  void committed() { ++sequence_; }
  // Also part of a transaction, but leaves the position as it is.
  void store(client::Connection& session, std::span<const plan::StateWrite> writes) const;

  void require_held(client::Connection& session) const { update(session, "lease = lease"); }

  // These commit by themselves.
  void set_intent(client::Connection& session, const std::optional<Intent>& intent) const;
  void set_stop(client::Connection& session, std::string_view message) const;
  void remove(client::Connection& session) const;

 private:
  void update(client::Connection& session, std::string_view assignments) const;
  void write(client::Connection& session, std::span<const plan::StateWrite> writes) const;

  std::string channel_;
  std::string lease_;
  std::uint64_t sequence_ = 0;
};

}  // namespace rowcast::replica
