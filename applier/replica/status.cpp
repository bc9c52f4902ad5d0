#include "replica/status.hpp"

#include <algorithm>

#include "replica/encoding.hpp"

namespace rowcast::replica {

std::optional<double> ChannelStatus::lag_seconds() const {
  if (lease.session && lease.is_idle) return 0;
  if (!source_time) return std::nullopt;
  return std::max(0.0, std::difftime(std::time(nullptr), *source_time));
}

bool Status::has(const log::GtidSet& gtids) const {
  std::vector<log::GtidSet> positions{replicated_gtids};
  for (const ChannelStatus& channel : channels)
    positions.push_back(channel.progress.value_or(log::Progress{}).gtids());
  // Two MariaDB sources can number the same domain, and then only the server's id tells them apart.
  const auto is_anothers = [&](const log::GtidSet& position) {
    return std::ranges::any_of(gtids.domains(), [&](const auto& wanted) {
      const auto has_domain = [&](const log::GtidSet& set) { return set.domains().contains(wanted.first); };
      return has_domain(position) && std::ranges::count_if(positions, has_domain) > 1 &&
             position.domains().at(wanted.first).server_id != wanted.second.server_id;
    });
  };
  log::GtidSet missing = gtids;
  for (const log::GtidSet& position : positions) {
    if (!is_anothers(position)) missing = position.lacking(missing);
  }
  return missing.empty();
}

bool Status::has(std::uint32_t server_id, const std::string& file, std::uint64_t offset) const {
  const auto is_past = [&](std::uint64_t id, const std::string& own_file, std::uint64_t own_offset) {
    return id == server_id &&
           std::pair{log::log_number(own_file), own_offset} >= std::pair{log::log_number(file), offset};
  };
  return std::ranges::any_of(channels,
                             [&](const ChannelStatus& channel) {
                               const log::Progress progress = channel.progress.value_or(log::Progress{});
                               return progress.file() && is_past(progress.file()->server_id,
                                                                 progress.file()->name, progress.offset());
                             }) ||
         std::ranges::any_of(native_channels, [&](const NativeChannel& channel) {
           return is_past(channel.number("Source_Server_Id"), channel["Relay_Source_Log_File"],
                          channel.number("Exec_Source_Log_Pos"));
         });
}

bool Status::is_applying() const {
  return std::ranges::any_of(
             channels, [](const ChannelStatus& channel) { return channel.lease.session.has_value(); }) ||
         std::ranges::any_of(native_channels, &NativeChannel::is_applying);
}

Status read_status(client::Connection& replica, const std::optional<std::string>& channel) {
  Status status;
  for (ChannelRow& row : read_channels(replica)) {
    if (channel && row.channel != *channel) continue;
    ChannelStatus& added = status.channels.emplace_back(ChannelStatus{std::move(row)});
    added.lease = read_lease(replica, added.channel);
    for (const schema::ResultRow& skipped : replica.query(fmt::format(
             "SELECT name FROM rowcast.state WHERE channel = {} AND kind = '{}' ORDER BY content, name",
             hex_literal(added.channel), plan::skipped_kind))) {
      added.skipped.push_back(skipped.at(0).value_or(""));
    }
  }
  status.native_channels = read_native_channels_if_allowed(replica).value_or(std::vector<NativeChannel>{});
  const bool mariadb = replica.version().is_mariadb();
  status.own_gtids = log::GtidSet::parse(
      replica.value(mariadb ? "SELECT @@gtid_current_pos" : "SELECT @@global.gtid_executed"));
  if (!channel)
    status.replicated_gtids =
        mariadb ? log::GtidSet::parse(replica.value("SELECT @@gtid_slave_pos")) : status.own_gtids;
  return status;
}

}  // namespace rowcast::replica
