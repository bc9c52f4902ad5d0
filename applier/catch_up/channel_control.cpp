#include "catch_up/channel_control.hpp"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/text_file.hpp"
#include "log/log_list.hpp"
#include "replica/errors.hpp"
#include "schema/text.hpp"

namespace rowcast::catch_up {
namespace {

using namespace std::chrono_literals;
using replica::NativeChannel;

constexpr unsigned has_gaps = 1802;
constexpr auto settling_time = 200ms;  // in which an IO thread that cannot work ends
constexpr std::string_view grant_advice = "grant the account what docs/privileges.md lists for catch-up";

// The server adds its own spelling of a channel's name to the relay logs' names, and the same to the index's.
std::string index_of(client::Connection& replica, const NativeChannel& channel) {
  using std::filesystem::path;
  path index = replica.value("SELECT @@relay_log_index");
  if (channel.name().empty()) return index;
  const std::string base = path{replica.value("SELECT @@relay_log_basename")}.stem();
  const std::string name = path{channel["Relay_Log_File"]}.stem();
  return index.replace_filename(
      fmt::format("{}{}.index", index.stem().string(), name.substr(std::min(base.size(), name.size()))));
}

}  // namespace

ChannelControl::ChannelControl(client::Connection& replica, const std::optional<std::string>& name)
    : replica_{replica}, is_mariadb_{replica.version().is_mariadb()} {
  std::vector<std::string> names;
  try {
    for (const NativeChannel& channel : replica::read_native_channels(replica))
      names.push_back(channel.name());
  } catch (const client::ServerError& error) {
    throw client::ServerError{error.code(), error.what(), std::string{grant_advice}};
  }
  if (names.empty())
    throw Failure{"the replica has no replication channel to take over", "rowcast apply needs none"};
  name_ = name.value_or(names.front());
  if (name ? std::ranges::count(names, name_) == 0 : names.size() > 1)
    throw Failure{fmt::format("the replica's channels are '{}'", fmt::join(names, "', '")),
                  "choose one with --channel"};
  if (is_mariadb_) return;
  const std::string mode = replica.value("SELECT @@global.gtid_mode");
  has_gtids_ = mode == "ON";
  if (!has_gtids_ && mode != "OFF")
    throw Failure{"the replica's gtid_mode is " + mode, "finish turning GTIDs on or off first"};
}

NativeChannel ChannelControl::status() {
  for (NativeChannel& channel : replica::read_native_channels(replica_)) {
    if (channel.name() == name_) return std::move(channel);
  }
  throw Failure{fmt::format("channel '{}' was removed from the replica", name_)};
}

bool ChannelControl::goes_by_gtids() {
  return is_mariadb_ ? status()["Using_Gtid"] != "No" : status()["Auto_Position"] == "1";
}

log::GtidSet ChannelControl::executed_gtids() {
  return log::GtidSet::parse(replica_.value(!is_mariadb_ ? "SELECT @@global.gtid_executed"
                                            : status()["Using_Gtid"] == "Current_Pos"
                                                ? "SELECT @@gtid_current_pos"
                                                : "SELECT @@gtid_slave_pos"));
}

bool ChannelControl::has_backlog() {
  const NativeChannel now = status();
  if (goes_by_gtids())
    return !executed_gtids().contains(
        log::GtidSet::parse(now[is_mariadb_ ? "Gtid_IO_Pos" : "Retrieved_Gtid_Set"]));
  return now["Source_Log_File"] != now["Relay_Source_Log_File"] ||
         now["Read_Source_Log_Pos"] != now["Exec_Source_Log_Pos"];
}

std::vector<std::string> ChannelControl::relay_logs() {
  std::vector<std::string> logs;
  try {
    // Another server may keep its files at the same path on this machine.
    const std::string identity =
        read_text(replica_.value("SELECT @@datadir") + "/auto.cnf", std::size_t{1} << 20U);
    if (identity.find(replica_.value("SELECT @@server_uuid")) == std::string::npos)
      throw Failure{"the data folder here is another server's"};
    logs = log::read_index(index_of(replica_, status()));
  } catch (const client::ServerError&) {
    throw;
  } catch (const Failure& failure) {
    throw Failure{fmt::format("cannot read the replica's relay logs: {}", failure.what()),
                  "run on the replica's machine, as a user who may read its files; or add --source"};
  }
  const auto present = std::ranges::find(logs, status()["Relay_Log_File"], log::log_name);
  if (present != logs.end()) logs.erase(logs.begin(), present);
  return logs;
}

void ChannelControl::command(std::string_view verb, std::string_view rest) {
  const std::string name = schema::quote_text(name_);
  const bool changes = verb == "CHANGE";
  const std::string head = replica::in_words_of(
      replica_.version(), changes ? "CHANGE REPLICATION SOURCE" : fmt::format("{} REPLICA", verb));
  try {
    replica_.execute(is_mariadb_ ? fmt::format("{} {} {}", head, name, rest)
                                 : fmt::format("{} {} FOR CHANNEL {}", head, rest, name));
  } catch (const client::ServerError& error) {
    throw client::ServerError{error.code(), fmt::format("the replica refuses {}: {}", head, error.what()),
                              std::string{replica::is_denial(error) ? grant_advice : ""}};
  }
}

void ChannelControl::change(const std::string& options) {
  command("CHANGE", replica::in_words_of(replica_.version(), "TO " + options));
}

// A parallel applier that was killed or met an error has committed some transactions out of order.
void ChannelControl::close_gaps() {
  command("START", "SQL_THREAD UNTIL SQL_AFTER_MTS_GAPS");
  while (status().is_applying()) std::this_thread::sleep_for(10ms);
}

void ChannelControl::resume_fetching() {
  if (status().is_fetching()) return;
  const bool has_relay_logs_to_lose = has_backlog();
  start("IO_THREAD");
  if (has_relay_logs_to_lose) std::this_thread::sleep_for(settling_time);
}

// MySQL drops the relay logs if no thread runs, and MariaDB, which needs both stopped, always does.
void ChannelControl::set_delay(std::uint64_t seconds) {
  const bool borrows_thread = !is_mariadb_ && !status().is_fetching() && has_backlog();
  if (is_mariadb_) stop("");
  if (borrows_thread) {
    // It may have been stopped to keep a transaction out, so it gets a login that fails.
    start("IO_THREAD USER = 'rowcast_fetches_nothing' PASSWORD = 'none'");
    std::this_thread::sleep_for(settling_time);
    if (const NativeChannel now = status(); !now.is_fetching()) {
      throw Failure{fmt::format("the channel's IO thread does not stay up ({}), and without it a change to "
                                "the channel would drop its relay logs",
                                now["Last_IO_Error"]),
                    "repair the IO thread, or let the SQL thread apply the relay logs"};
    }
  }
  const std::string option = fmt::format("SOURCE_DELAY = {}", seconds);
  try {
    change(option);
  } catch (const client::ServerError& error) {
    if (error.code() != has_gaps) throw;
    close_gaps();
    try {
      change(option);
    } catch (const client::ServerError& again) {
      if (again.code() != has_gaps) throw;
      throw Stop{fmt::format("the channel's parallel applier has left gaps that it cannot close ({}), and "
                             "the server allows no change to it until they are",
                             status()["Last_SQL_Error"]),
                 goes_by_gtids() ? "the channel goes by GTIDs, so RESET REPLICA forgets the gaps safely; it "
                                   "fetches the relay logs again"
                                 : "repair that error, and run again"};
    }
  }
  if (borrows_thread) stop("IO_THREAD");
}

void ChannelControl::move_to(const log::Progress& progress) {
  stop("");
  change(fmt::format("SOURCE_LOG_FILE = {}, SOURCE_LOG_POS = {}", schema::quote_text(progress.file()->name),
                     progress.offset()));
}

void ChannelControl::add_executed(const log::GtidSet& gtids) {
  log::GtidSet executed = executed_gtids();
  const log::GtidSet missing = executed.lacking(gtids);
  if (missing.empty()) return;
  if (!is_mariadb_)
    return void(replica_.execute(fmt::format("SET GLOBAL gtid_purged = '+{}'", to_string(missing))));
  stop("");
  executed.add(missing);
  replica_.execute(fmt::format("SET GLOBAL gtid_slave_pos = '{}'", to_string(executed)));
}

std::vector<std::string> log_readers(client::Connection& replica) {
  std::vector<std::string> readers;
  try {
    // The process list would just leave other accounts out, but this table refuses.
    replica.execute("SELECT 1 FROM information_schema.innodb_trx LIMIT 1");
    for (const schema::ResultRow& row :
         replica.query("SELECT CONCAT(user, '@', host) FROM information_schema.processlist "
                       "WHERE command LIKE 'Binlog Dump%'")) {
      readers.push_back(row.at(0).value_or(""));
    }
  } catch (const client::ServerError& error) {
    throw client::ServerError{
        error.code(), fmt::format("cannot see whether anything reads the replica's log: {}", error.what()),
        std::string{grant_advice}};
  }
  return readers;
}

}  // namespace rowcast::catch_up
