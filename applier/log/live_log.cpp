#include "log/live_log.hpp"

#include <random>

#include "base/words.hpp"
#include "log/stream.hpp"

namespace rowcast::log {
namespace {

constexpr std::chrono::nanoseconds heartbeat = std::chrono::seconds{2};
constexpr std::chrono::seconds most_silence{30};
constexpr std::uint64_t encryption_header_bytes = 512;  // in the size of a file, but not in its positions

constexpr unsigned privilege_missing = 1227;
constexpr unsigned access_denied = 1045;
constexpr unsigned cannot_read_log = 1236;
constexpr unsigned no_binary_log = 1381;

std::uint64_t number_in(const std::optional<std::string>& value) {
  return parse_number<std::uint64_t>(value.value_or("")).value_or(0);
}

// A source drops a reader when another comes with the same id, so keep clear of the ids that people choose.
std::uint32_t random_server_id() { return std::random_device{}() | 0xc0000000U; }

}  // namespace

std::vector<ListedLog> list_source_logs(client::Connection& source) {
  std::vector<ListedLog> logs;
  for (const schema::ResultRow& row : source.query("SHOW BINARY LOGS")) {
    const bool encrypted = row.size() > 2 && row[2] == "Yes";
    logs.push_back(
        {row.at(0).value_or(""), number_in(row.at(1)) - (encrypted ? encryption_header_bytes : 0)});
  }
  if (logs.empty()) throw client::ServerError{no_binary_log, "it lists no binary log"};
  return logs;
}

bool is_announcement(const Event& event) {
  return event.type == EventType::rotate && (event.has(Event::artificial_flag) || event.timestamp == 0);
}

void throw_log_error(const client::Endpoint& source, const client::ServerError& error) {
  if (!error.advice().empty()) throw error;
  std::string advice;
  if (error.code() == privilege_missing || error.code() == access_denied) {
    advice = "grant the account REPLICATION SLAVE and REPLICATION CLIENT";
  } else if (error.code() == no_binary_log) {
    advice = "start the source with --log-bin and --binlog-format=ROW";
  } else if (error.code() == cannot_read_log) {
    advice = "run the same command again: it says what is missing if a log was purged meanwhile";
  }
  throw client::ServerError{
      error.code(), fmt::format("cannot read the log of {}: {}", to_string(source), error.what()), advice};
}

client::Endpoint choose_source(const client::Endpoint& sources, std::uint32_t server_id) {
  if (sources.addresses.size() == 1) return sources;
  const auto suits = [server_id](client::Connection& source) {
    return server_id == 0 || number_in(source.value("SELECT @@server_id")) == server_id;
  };
  return client::connect_preferring(sources, suits)->endpoint();
}

LogDump::LogDump(const client::Endpoint& source) : connection_{source, most_silence} {
  // The source learns from these what its reader can take. MySQL 8.4 goes by the newer names.
  const std::vector<client::Reply> replies = connection_.execute_all(fmt::format(
      "SET @master_binlog_checksum = @@global.binlog_checksum, @source_binlog_checksum = "
      "@@global.binlog_checksum, "
      "@master_heartbeat_period = {0}, @source_heartbeat_period = {0}, @mariadb_slave_capability = 4; "
      "SELECT @@global.server_id",
      heartbeat.count()));
  server_id_ = static_cast<std::uint32_t>(number_in(replies.back().rows.at(0).at(0)));
}

void LogDump::start(const std::string& log, bool wait, std::uint32_t offset) {
  started_ = true;
  connection_.request_log(
      {.server_id = random_server_id(), .file = log, .position = offset, .wait_at_end = wait});
}

bool LogDump::resume(const std::string& log, const Progress& progress, bool wait) {
  // A request has only 32 bits for the offset.
  if (progress.sealed_end() <= progress.seal().size || progress.sealed_end() > UINT32_MAX) return false;
  start(log, wait, static_cast<std::uint32_t>(progress.sealed_end() - progress.seal().size));
  try {
    while (const std::optional<Bytes> raw = receive()) {
      const Event event = Event::parse(*raw);
      if (event.type == EventType::start_encryption) continue;
      if (held_.size() == 2) return bears_seal(*raw, progress);
      held_.emplace_back(*raw);  // the announcement and the format description
    }
  } catch (const client::ServerError& error) {
    if (error.code() != cannot_read_log) throw;
  }
  return false;
}

std::optional<Bytes> LogDump::next() {
  if (next_held_ < held_.size()) return held_[next_held_++];
  return receive();
}

std::optional<Bytes> LogDump::receive() {
  while (const std::optional<Bytes> raw = connection_.next_log_event()) {
    if (raw->size() < header_bytes || Event::parse(*raw).size != raw->size()) {
      throw client::ServerError{cannot_read_log, "it sent an event of a wrong length"};
    }
    const EventType type = Event::parse(*raw).type;
    if (type != EventType::heartbeat && type != EventType::heartbeat_v2) return raw;
  }
  return std::nullopt;
}

}  // namespace rowcast::log
