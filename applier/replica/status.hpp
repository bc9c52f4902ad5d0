#pragma once

#include "replica/checkpoint.hpp"
#include "replica/native_channel.hpp"

namespace rowcast::replica {

struct ChannelStatus : ChannelRow {
  LeaseState lease;
  std::vector<std::string> skipped;

  // How old the newest change on the replica is, or 0 if a running rowcast has found none newer.
  [[nodiscard]] std::optional<double> lag_seconds() const;
};

// How far a replica has got, by rowcast and by its own replication.
struct Status {
  std::vector<ChannelStatus> channels;
  std::vector<NativeChannel> native_channels;  // none if the account may not see them
  // Without MariaDB's own commits, whose numbers say nothing of the source's. Empty if one channel was asked
  // for.
  log::GtidSet replicated_gtids;
  log::GtidSet own_gtids;  // gtid_executed, or MariaDB's gtid_current_pos

  [[nodiscard]] bool has(const log::GtidSet& gtids) const;
  // Whether a channel is at or past this place in the log of that server.
  [[nodiscard]] bool has(std::uint32_t server_id, const std::string& file, std::uint64_t offset) const;
  [[nodiscard]] bool is_applying() const;
};

// Of one of rowcast's channels, or of all.
[[nodiscard]] Status read_status(client::Connection& replica, const std::optional<std::string>& channel = {});

}  // namespace rowcast::replica
