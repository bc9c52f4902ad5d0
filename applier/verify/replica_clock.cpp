#include "verify/replica_clock.hpp"

#include <thread>

#include "replica/status.hpp"

namespace rowcast::verify {

SourceMoment read_moment(client::Connection& source) {
  const schema::ServerVersion version = source.version();
  const schema::ResultRow row =
      source
          .query(fmt::format("SELECT @@server_id, @@global.{}",
                             version.is_mariadb() ? "gtid_binlog_pos" : "gtid_executed"))
          .at(0);
  SourceMoment moment{.server_id = static_cast<std::uint32_t>(std::stoul(row.at(0).value_or("0"))),
                      .gtids = log::GtidSet::parse(row.at(1).value_or(""))};
  try {
    for (const schema::ResultRow& end :
         source.query(version.is_mysql_from(80200) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS")) {
      moment.file = end.at(0).value_or("");
      moment.offset = std::stoull(end.at(1).value_or("0"));
    }
  } catch (const client::ServerError& error) {
    if (error.is_disconnect()) throw;
  }
  return moment;
}

Arrival await_replica(client::Connection& replica, const SourceMoment& moment,
                      std::chrono::duration<double> patience) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (auto pause = 1ms; true; pause = std::min(2 * pause, 100ms)) {
    const rowcast::replica::Status status = rowcast::replica::read_status(replica);
    if ((!moment.gtids.empty() && status.has(moment.gtids)) ||
        (!moment.file.empty() && status.has(moment.server_id, moment.file, moment.offset))) {
      return Arrival::arrived;
    }
    if (!status.is_applying() || (moment.gtids.empty() && moment.file.empty())) return Arrival::never;
    if (std::chrono::steady_clock::now() - start > patience) return Arrival::late;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace rowcast::verify
