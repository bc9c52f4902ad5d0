#include "replica/checkpoint.hpp"

#include <map>
#include <set>
#include <utility>

#include "base/words.hpp"
#include "replica/encoding.hpp"
#include "replica/errors.hpp"

namespace rowcast::replica {
namespace {

constexpr int format_version = 1;
// In hexadecimal, two parts stay under the smallest max_allowed_packet that a server has by default.
constexpr std::size_t part_bytes = std::size_t{256} << 10U;

constexpr std::string_view create_checkpoint = R"(CREATE DATABASE IF NOT EXISTS rowcast;
CREATE TABLE IF NOT EXISTS rowcast.checkpoint (
  channel VARBINARY(48) NOT NULL PRIMARY KEY,
  format INT NOT NULL,
  lease VARBINARY(32) NOT NULL,
  holder VARBINARY(255) NOT NULL,
  sequence BIGINT UNSIGNED NOT NULL,
  progress LONGBLOB,
  source_time BIGINT,
  intent VARBINARY(32),
  intent_place BLOB,
  intent_detail BLOB,
  stop BLOB,
  stop_time BIGINT
) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS rowcast.state (
  channel VARBINARY(48) NOT NULL,
  kind VARBINARY(16) NOT NULL,
  name VARBINARY(600) NOT NULL,
  part INT UNSIGNED NOT NULL,
  content MEDIUMBLOB NOT NULL,
  PRIMARY KEY (channel, kind, name, part)
) ENGINE = InnoDB)";

std::string_view to_string(Intent::Kind kind) {
  return kind == Intent::Kind::statement ? "statement" : "non-transactional";
}

// A few parts at a time, since a prepared transaction can be of any size.
std::vector<plan::StateWrite> read_state(client::Connection& replica, const std::string& channel) {
  constexpr std::size_t page_rows = 64;
  std::vector<plan::StateWrite> state;
  std::shared_ptr<log::Spool> spool;
  for (std::string after; true;) {
    const schema::ResultRows rows =
        replica.query(fmt::format("SELECT kind, name, part, content FROM rowcast.state WHERE channel = {}{} "
                                  "ORDER BY kind, name, part LIMIT {}",
                                  hex_literal(channel), after, page_rows));
    for (const schema::ResultRow& row : rows) {
      const auto text = [&](std::size_t column) { return row.at(column).value_or(""); };
      if (text(2) == "0") {
        spool = text(0) == plan::prepared_kind ? std::make_shared<log::Spool>() : nullptr;
        state.push_back({text(0), text(1), spool ? std::nullopt : std::optional{std::string{}}, spool});
      }
      if (spool) spool->append_raw(text(3));
      if (!spool && !state.empty()) state.back().text = state.back().text.value_or("") + text(3);
      after = fmt::format(" AND (kind > {0} OR kind = {0} AND (name > {1} OR name = {1} AND part > {2}))",
                          hex_literal(text(0)), hex_literal(text(1)), text(2));
    }
    if (rows.size() < page_rows) return state;
  }
}

void require_known_format(const std::optional<std::string>& format) {
  if (format != std::to_string(format_version)) {
    throw Failure{
        fmt::format("the replica's rowcast database has format {}, and this rowcast knows format {}",
                    format.value_or("NULL"), format_version),
        "use the newer rowcast that wrote it"};
  }
}

// By name, so that another format is recognised whatever columns it has.
std::vector<ChannelRow> read_rows(client::Connection& replica, const std::string& condition) {
  std::vector<client::Record> records;
  try {
    records =
        replica.records(fmt::format("SELECT * FROM rowcast.checkpoint WHERE {} ORDER BY channel", condition));
  } catch (const client::ServerError& error) {
    if (!is_missing(error)) throw with_advice(error, "cannot read the stored position");
  }
  std::vector<ChannelRow> rows;
  for (client::Record& record : records) {
    require_known_format(record["format"]);
    ChannelRow& row = rows.emplace_back(ChannelRow{record["channel"], record["holder"]});
    if (!record["progress"].empty()) row.progress = log::Progress::deserialize(record["progress"]);
    row.source_time = parse_number<std::uint32_t>(record["source_time"]);
    if (!record["intent"].empty()) {
      const bool is_statement = record["intent"] == to_string(Intent::Kind::statement);
      row.intent = {is_statement ? Intent::Kind::statement : Intent::Kind::non_transactional,
                    record["intent_place"], record["intent_detail"]};
    }
    if (!record["stop"].empty()) row.stop = record["stop"];
    row.stop_time = parse_number<std::uint32_t>(record["stop_time"]);
  }
  return rows;
}

}  // namespace

std::vector<ChannelRow> read_channels(client::Connection& replica) { return read_rows(replica, "TRUE"); }

Stored read_stored(client::Connection& replica, const std::string& channel) {
  const std::vector<ChannelRow> rows = read_rows(replica, "channel = " + hex_literal(channel));
  return rows.empty() ? Stored{} : Stored{rows.front(), read_state(replica, channel)};
}

void create_own_database(client::Connection& replica) { replica.execute_all(create_checkpoint); }

Checkpoint::Checkpoint(client::Connection& control, std::string channel, const Holder& holder)
    : channel_{std::move(channel)}, lease_{holder.token} {
  // This waits for the row lock of a dead process's last commit, so what is read afterwards is final.
  const std::string take = fmt::format(
      "SELECT 1 FROM rowcast.state LIMIT 0; "
      "INSERT INTO rowcast.checkpoint (channel, format, lease, holder, sequence) VALUES ({0}, {1}, '{2}', "
      "{3}, 0) "
      "ON DUPLICATE KEY UPDATE lease = '{2}', holder = {3}; "
      "SELECT format, sequence FROM rowcast.checkpoint WHERE channel = {0}",
      hex_literal(channel_), format_version, lease_, hex_literal(holder.name));
  std::vector<client::Reply> replies;
  try {
    try {
      replies = control.execute_all(take);
    } catch (const client::ServerError& error) {
      if (!is_missing(error)) throw;
      create_own_database(control);
      replies = control.execute_all(take);
    }
  } catch (const client::ServerError& error) {
    throw with_advice(error, "cannot keep the position in the replica's rowcast database");
  }
  const schema::ResultRow& row = replies.back().rows.at(0);
  require_known_format(row.at(0));
  sequence_ = std::stoull(row.at(1).value_or(""));
}

void Checkpoint::update(client::Connection& session, std::string_view assignments) const {
  const std::string sql =
      fmt::format("UPDATE rowcast.checkpoint SET {} WHERE channel = {} AND lease = '{}' AND sequence = {}",
                  assignments, hex_literal(channel_), lease_, sequence_);
  if (session.execute(sql).matched_rows != 1) {
    throw LeaseLost{
        fmt::format("another process has taken over channel '{}', or its position was changed", channel_)};
  }
}

void Checkpoint::advance(client::Connection& session, const log::Progress& progress,
                         std::uint32_t source_time, std::span<const plan::StateWrite> writes) const {
  write(session, writes);
  update(session, fmt::format("sequence = sequence + 1, progress = {}, source_time = {}, intent = NULL, "
                              "intent_place = NULL, intent_detail = NULL, stop = NULL, stop_time = NULL",
                              hex_literal(progress.serialize()),
                              source_time != 0 ? std::to_string(source_time) : "source_time"));
}

void Checkpoint::store(client::Connection& session, std::span<const plan::StateWrite> writes) const {
  require_held(session);
  write(session, writes);
}

void Checkpoint::set_stop(client::Connection& session, std::string_view message) const {
  constexpr std::size_t most_bytes = 60000;
  update(session, fmt::format("stop = {}, stop_time = {}", hex_literal(message.substr(0, most_bytes)),
                              std::time(nullptr)));
}

void Checkpoint::remove(client::Connection& session) const {
  session.execute("BEGIN");
  require_held(session);
  session.execute_all(
      fmt::format("DELETE FROM rowcast.state WHERE channel = {0}; "
                  "DELETE FROM rowcast.checkpoint WHERE channel = {0}; COMMIT",
                  hex_literal(channel_)));
}

void Checkpoint::set_intent(client::Connection& session, const std::optional<Intent>& intent) const {
  if (!intent) return update(session, "intent = NULL, intent_place = NULL, intent_detail = NULL");
  update(session, fmt::format("intent = '{}', intent_place = {}, intent_detail = {}", to_string(intent->kind),
                              hex_literal(intent->place), hex_literal(intent->detail)));
}

void Checkpoint::write(client::Connection& session, std::span<const plan::StateWrite> writes) const {
  std::string sql;
  const auto add = [&](const std::string& statement) {
    sql += sql.empty() ? statement : "; " + statement;
    if (sql.size() >= part_bytes) session.execute_all(std::exchange(sql, {}));
  };
  // Only an entry's last write counts, and an XA transaction that has also ended was never there to delete.
  std::map<std::pair<std::string_view, std::string_view>, const plan::StateWrite*> latest;
  std::set<std::string_view> ended;  // stored by an earlier commit; its name can be used again
  for (const plan::StateWrite& entry : writes) {
    const auto [known, is_new] = latest.insert_or_assign({entry.kind, entry.name}, &entry);
    if (entry.kind == plan::prepared_kind && !entry.spool && !is_new && !ended.contains(entry.name))
      latest.erase(known);
    if (entry.kind == plan::prepared_kind && !entry.spool && is_new) ended.insert(entry.name);
  }
  for (const auto& [key, last] : latest) {
    const plan::StateWrite& entry = *last;
    const std::string channel = hex_literal(channel_);
    const std::string kind = hex_literal(entry.kind);
    const std::string name = hex_literal(entry.name);
    add(fmt::format("DELETE FROM rowcast.state WHERE channel = {} AND kind = {} AND name = {}", channel, kind,
                    name));
    if (!entry.text && !entry.spool) continue;
    const std::uint64_t size = entry.text ? entry.text->size() : entry.spool->size();
    for (std::uint64_t offset = 0; offset == 0 || offset < size; offset += part_bytes) {
      const std::size_t bytes = std::min<std::uint64_t>(part_bytes, size - offset);
      const std::string part =
          entry.text ? entry.text->substr(offset, bytes) : entry.spool->read_raw(offset, bytes);
      add(fmt::format("INSERT INTO rowcast.state VALUES ({}, {}, {}, {}, {})", channel, kind, name,
                      offset / part_bytes, hex_literal(part)));
    }
  }
  if (!sql.empty()) session.execute_all(sql);
}

}  // namespace rowcast::replica
