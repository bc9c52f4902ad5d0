#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/connection.hpp"
#include "plan/batch.hpp"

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

struct Stored {
  std::optional<log::Progress> progress;
  std::optional<Intent> intent;
  std::vector<plan::StateWrite> state;
};

// Reads without writing or locking anything. A replica that rowcast has never written to gives nothing.
[[nodiscard]] Stored read_stored(client::Connection& replica, const std::string& channel);

// Who this process is to the replica, across its connections.
struct Lease {
  Lease();
  std::string token;
  std::string session;  // the one that last held the channel's lock
};

// The right to advance one channel. It lasts as long as the connection that took it.
class Checkpoint {
 public:
  // Creates the database where needed. Throws Failure if another process holds the channel.
  Checkpoint(client::Connection& control, std::string channel, Lease& lease);

  [[nodiscard]] const std::string& channel() const { return channel_; }

  // Part of the session's open transaction, and the last thing in it. Throws LeaseLost unless this process
  // made the previous checkpoint. Calls come one at a time, in log order, each followed by committed() if it
  // committed.
  void advance(client::Connection& session, const log::Progress& progress,
               std::span<const plan::StateWrite> writes) const;
  void committed() { ++sequence_; }

  void require_held(client::Connection& session) const { update(session, "lease = lease"); }

  // Commits by itself.
  void set_intent(client::Connection& session, const std::optional<Intent>& intent) const;

 private:
  void update(client::Connection& session, std::string_view assignments) const;
  void write(client::Connection& session, std::span<const plan::StateWrite> writes) const;

  std::string channel_;
  std::string lease_;
  std::uint64_t sequence_ = 0;
};

}  // namespace rowcast::replica
