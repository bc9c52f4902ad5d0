#include "replica/event_sender.hpp"

#include <algorithm>

#include "replica/errors.hpp"

namespace rowcast::replica {
namespace {

using plan::Operation;
using Kind = Operation::Kind;

std::array<std::uint64_t, 3> read_counts(const schema::ResultRows& rows) {
  std::array<std::uint64_t, 3> counts{};
  for (const schema::ResultRow& row : rows) {
    const Kind kind = row.at(0) == "Handler_write" ? Kind::insert
                      : row[0] == "Handler_update" ? Kind::update
                                                   : Kind::erase;
    counts.at(static_cast<std::size_t>(kind)) = std::stoull(row.at(1).value_or(""));
  }
  return counts;
}

}  // namespace

EventSender::EventSender(client::Connection& replica, const Settings& settings)
    : replica_{replica},
      packet_bytes_{settings.packet_bytes},
      may_rewrite_{!replica.version().is_mysql_from(80000)},
      statement_{settings.server_id} {
  if (!settings.hazard.empty()) {
    throw Failure{
        fmt::format(
            "the replica has {}, under which it answers OK to row events that it did not apply as sent",
            settings.hazard),
        "turn that setting off on the replica"};
  }
  const bool mariadb = replica_.version().is_mariadb();
  try {
    replica_.execute_all(statement_.format_description() +
                         (mariadb ? "" : "; SET gtid_next = AUTOMATIC, rbr_exec_mode = STRICT"));
  } catch (const client::ServerError& error) {
    throw client::ServerError{
        error.code(), fmt::format("the replica takes no row events from this account: {}", error.what()),
        "grant it REPLICATION_APPLIER (MySQL 8.0 on), SUPER (5.7) or BINLOG REPLAY (MariaDB)"};
  }
  // Else the replica logs the base64 text beside the rows: a waste, but not worth a privilege to avoid.
  try {
    if (settings.logs_statements)
      replica_.execute(mariadb ? "SET binlog_annotate_row_events = 0"
                               : "SET binlog_rows_query_log_events = 0");
  } catch (const client::ServerError& error) {
    if (error.code() != code::privilege_needed) throw;
  }
}

std::optional<Failure> EventSender::objection_to(const Operation& operation) {
  const schema::TableName& name = operation.table().definition.name;
  if (may_rewrite_ && is_rewritten(name.database)) {
    return Failure{
        fmt::format("the replica's replicate-rewrite-db would send row events for {} to another database",
                    schema::quote_name(name.database)),
        "turn that setting off on the replica"};
  }
  if (EventStatement::length_of(operation) <= packet_bytes_) return std::nullopt;
  return Failure{
      fmt::format("a row of {} is too large for a row event under the replica's max_allowed_packet of {}",
                  schema::quote_name(name), packet_bytes_),
      "raise max_allowed_packet on the replica"};
}

// 5.7 and MariaDB run row events through replicate-rewrite-db, and 5.7 has no variable that shows it. A row
// for a table that does not exist does: the error names the database that the server looked in.
bool EventSender::is_rewritten(const std::string& database) {
  if (const auto known = rewritten_.find(database); known != rewritten_.end()) return known->second;
  const std::string table = "rowcast has no such table";
  std::string answer;
  try {
    replica_.execute(statement_.probe({database, table}));
  } catch (const client::ServerError& error) {
    if (error.is_disconnect() || is_unwritable(error)) throw;
    answer = error.what();
  }
  return rewritten_[database] = answer.find(fmt::format("'{}.{}'", database, table)) == std::string::npos &&
                                answer.find(schema::quote_name({database, table})) == std::string::npos;
}

bool EventSender::has_room_for(const Operation& operation) const {
  return statement_.can_take(operation) &&
         statement_.length() + EventStatement::length_of(operation) <= std::min(most_bytes, packet_bytes_);
}

void EventSender::add(const Operation& operation) {
  statement_.add(operation);
  const plan::ReplicaTable& table = operation.table();
  if (expected_ && (operation.kind == Kind::update ? table.server_counts_updates : table.server_counts_rows))
    ++expected_->at(static_cast<std::size_t>(operation.kind));
}

void EventSender::send() {
  if (replica_.execute(statement_.finish()).warnings > 0) refuse_warnings(replica_);
}

void EventSender::end_transaction() { statement_.clear(); }

void EventSender::start_counting() {
  if (!expected_) expected_ = read_counts(replica_.query(counts_query));
}

// The counts may be higher: the server's own temporary tables and history rows are in them.
void EventSender::confirm_counts(const schema::ResultRows& answer) {
  const Counts counts = read_counts(answer);
  if (expected_ && !std::ranges::equal(counts, *expected_, std::greater_equal{})) {
    throw Failure{"the replica answered OK, but its handler counts show that it did not apply every row",
                  "look for a replication filter or an error-skipping setting on the replica"};
  }
  expected_ = counts;
}

}  // namespace rowcast::replica
