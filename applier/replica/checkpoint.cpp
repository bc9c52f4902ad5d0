#include "replica/checkpoint.hpp"

#include <map>
#include <random>
#include <set>
#include <utility>

#include "replica/encoding.hpp"
#include "replica/errors.hpp"

namespace rowcast::replica {
namespace {

constexpr int format_version = 1;
// In hexadecimal, two parts stay under the smallest max_allowed_packet that a server has by default.
constexpr std::size_t part_bytes = std::size_t{256} << 10U;
// A killed process's session ends a moment after the process.
constexpr int lease_wait_seconds = 3;

constexpr std::string_view create_checkpoint = R"(CREATE DATABASE IF NOT EXISTS rowcast;
CREATE TABLE IF NOT EXISTS rowcast.checkpoint (
  channel VARBINARY(48) NOT NULL PRIMARY KEY,
  format INT NOT NULL,
  lease VARBINARY(32) NOT NULL,
  sequence BIGINT UNSIGNED NOT NULL,
  progress LONGBLOB,
  intent VARBINARY(32),
  intent_place BLOB,
  intent_detail BLOB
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

}  // namespace

Stored read_stored(client::Connection& replica, const std::string& channel) {
  Stored stored;
  try {
    const std::string where = fmt::format("FROM rowcast.checkpoint WHERE channel = {}", hex_literal(channel));
    const schema::ResultRows format = replica.query("SELECT format " + where);
    if (format.empty()) return stored;
    require_known_format(format[0].at(0));
    const schema::ResultRow row =
        replica.query("SELECT progress, intent, intent_place, intent_detail " + where).at(0);
    if (const std::optional<std::string>& progress = row.at(0))
      stored.progress = log::Progress::deserialize(*progress);
    if (row.at(1)) {
      const bool is_statement = row[1] == to_string(Intent::Kind::statement);
      stored.intent = {is_statement ? Intent::Kind::statement : Intent::Kind::non_transactional,
                       row.at(2).value_or(""), row.at(3).value_or("")};
    }
    stored.state = read_state(replica, channel);
  } catch (const client::ServerError& error) {
    if (!is_missing(error)) throw with_advice(error, "cannot read the stored position");
  }
  return stored;
}

Lease::Lease() {
  std::random_device entropy;
  token = fmt::format("{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
}

Checkpoint::Checkpoint(client::Connection& control, std::string channel, Lease& lease)
    : channel_{std::move(channel)}, lease_{lease.token} {
  const std::string lock = schema::quote_text("rowcast:" + channel_);
  while (control.query(fmt::format("SELECT GET_LOCK({}, {})", lock, lease_wait_seconds)).at(0).at(0) != "1") {
    const std::optional<std::string> holder =
        control.query(fmt::format("SELECT IS_USED_LOCK({})", lock)).at(0).at(0);
    if (!holder) continue;
    // After a broken link, the server can go on believing in this process's earlier session.
    const bool is_own =
        holder == lease.session &&
        !control.query(fmt::format("SELECT 1 FROM rowcast.checkpoint WHERE lease = '{}'", lease_)).empty();
    if (!is_own) {
      throw Failure{fmt::format("another rowcast is applying channel '{}' to this replica, on connection {}",
                                channel_, *holder),
                    "let it finish or end it; a second source needs its own --channel"};
    }
    control.execute("KILL " + std::exchange(lease.session, {}));
  }
  lease.session = std::to_string(control.id());

  // This waits for the row lock of a dead process's last commit, so what is read afterwards is final.
  const std::string take = fmt::format(
      "SELECT 1 FROM rowcast.state LIMIT 0; "
      "INSERT INTO rowcast.checkpoint (channel, format, lease, sequence) VALUES ({0}, {1}, '{2}', 0) "
      "ON DUPLICATE KEY UPDATE lease = '{2}'; SELECT format, sequence FROM rowcast.checkpoint WHERE channel "
      "= {0}",
      hex_literal(channel_), format_version, lease_);
  std::vector<client::Reply> replies;
  try {
    try {
      replies = control.execute_all(take);
    } catch (const client::ServerError& error) {
      if (!is_missing(error)) throw;
      replies = control.execute_all(fmt::format("{}; {}", create_checkpoint, take));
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
                         std::span<const plan::StateWrite> writes) const {
  write(session, writes);
  update(
      session,
      fmt::format(
          "sequence = sequence + 1, progress = {}, intent = NULL, intent_place = NULL, intent_detail = NULL",
          hex_literal(progress.serialize())));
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
