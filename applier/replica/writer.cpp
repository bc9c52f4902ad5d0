#include "replica/writer.hpp"

#include <algorithm>

#include "replica/errors.hpp"

namespace rowcast::replica {
namespace {

using plan::Operation;
using Kind = Operation::Kind;

// Large enough that a round trip is small beside it, and small enough that a slow one means a lock wait.
constexpr std::size_t statement_bytes = std::size_t{1} << 20U;
constexpr std::size_t statement_rows = 4096;
constexpr std::size_t query_rows = 256;

constexpr std::string_view counts_query =
    "SHOW SESSION STATUS WHERE Variable_name IN ('Handler_write', 'Handler_update', 'Handler_delete')";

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

// The operations at the front that can share a query with the first.
template <typename Alike>
std::span<const Operation> leading_run(std::span<const Operation> operations, std::size_t most_bytes,
                                       Alike alike) {
  const Operation& first = operations.front();
  std::size_t count = 1;
  std::size_t bytes = first.before.bytes.size() + first.after.bytes.size();
  for (; count < std::min(operations.size(), query_rows); ++count) {
    const Operation& next = operations[count];
    bytes += next.before.bytes.size() + next.after.bytes.size();
    if (next.binding != first.binding || next.kind != first.kind || bytes > most_bytes || !alike(next)) break;
  }
  return operations.first(count);
}

}  // namespace

Writer::Writer(const client::Endpoint& endpoint, const Settings& settings, Watch watch)
    : replica_{endpoint},
      packet_bytes_{settings.packet_bytes},
      watch_{std::move(watch)},
      statement_{settings.server_id} {
  // READ COMMITTED takes no gap locks, which would make lanes wait for each other's neighbouring rows.
  const bool mariadb = replica_.version().is_mariadb();
  try {
    replica_.execute_all(fmt::format(
        "{}; SET {}; SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", statement_.format_description(),
        mariadb ? "max_statement_time = 0"
                : "gtid_next = AUTOMATIC, rbr_exec_mode = STRICT, max_execution_time = 0"));
  } catch (const client::ServerError& error) {
    throw with_advice(error, "the replica takes no row events from this account");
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

void Writer::begin(std::size_t alone_from) {
  if (!expected_) expected_ = read_counts(replica_.query(counts_query));
  alone_from_ = alone_from;
  sent_ = 0;
  replica_.execute("BEGIN");
}

template <typename Work>
void Writer::watched(const Operation& first, std::size_t rows, Work work) {
  watch_(true);
  try {
    work();
  } catch (const client::ServerError& error) {
    if (!is_about_server(error)) throw Rejection{first, rows, sent_, error};
    throw with_advice(error, plan::locate(*first.place, first.table().definition.name, "cannot write"));
  }
  watch_(false);
}

void Writer::send(std::span<const Operation> operations) {
  while (!operations.empty()) operations = operations.subspan(send_run(operations));
  flush();
}

std::size_t Writer::send_run(std::span<const Operation> operations) {
  const Operation& first = operations.front();
  if (first.writes()) {
    if (first.lacks_key || first.lacks_values || (first.diff_columns != nullptr && !takes_diffs(first))) {
      return send_completed(operations);
    }
    write(first);
    return 1;
  }
  flush();
  if (first.kind == Kind::expect_equal) {
    watched(first, 1, [&] { queries_.expect_equal(first); });
    return 1;
  }
  const auto run = leading_run(operations, packet_bytes_ / 8, [](const Operation&) { return true; });
  watched(first, run.size(), [&] { queries_.expect_absent(run); });
  return run.size();
}

std::size_t Writer::send_completed(std::span<const Operation> operations) {
  const auto stands_alone = [](const Operation& operation) {
    return !operation.lacks_values || operation.lacks_key || operation.diff_columns != nullptr ||
           (operation.kind == Kind::update && Evaluator::reads_table(operation));
  };
  const Operation& first = operations.front();
  const bool alone = stands_alone(first) || sent_ + statement_.rows() >= alone_from_;
  const auto run = leading_run(operations, packet_bytes_ / 8,
                               [&](const Operation& next) { return !alone && !stands_alone(next); });
  if (alone || Evaluator::reads_table(first)) flush();

  arena_.clear(Arena::slab_bytes);
  completed_.assign(run.begin(), run.end());
  watched(first, run.size(), [&] {
    if (first.lacks_key) queries_.look_up_key(completed_.front(), arena_);
    if (first.diff_columns != nullptr && !takes_diffs(first))
      queries_.apply_diffs(completed_.front(), arena_);
    if (first.lacks_values) evaluator_.complete(completed_, arena_);
  });
  for (std::size_t index = 0; index < run.size(); ++index) {
    write(completed_[index]);
    // A message must not borrow from the arena, which the next run clears.
    if (statement_.rows() == 1) first_in_statement_ = run[index];
  }
  return run.size();
}

void Writer::write(const Operation& operation) {
  if (!statement_.can_take(operation) || statement_.rows() == statement_rows || sent_ >= alone_from_ ||
      sent_ + statement_.rows() == alone_from_ ||
      statement_.length_with(operation) > std::min(statement_bytes, packet_bytes_)) {
    flush();
  }
  if (!replica_.version().is_mysql_from(80000)) refuse_rewrite(operation);
  if (statement_.rows() == 0) {
    first_in_statement_ = operation;
    if (const std::size_t length = statement_.length_with(operation); length > packet_bytes_) {
      throw Failure{
          plan::locate(
              *operation.place, operation.table().definition.name,
              fmt::format("a row needs a statement of {} bytes, and the replica's max_allowed_packet is {}",
                          length, packet_bytes_)),
          "raise max_allowed_packet on the replica, and run again"};
    }
  }
  statement_.add(operation);
  if (expected_ && operation.table().server_counts_rows)
    ++expected_->at(static_cast<std::size_t>(operation.kind));
}

void Writer::flush() {
  const std::size_t rows = statement_.rows();
  if (rows == 0) return;
  watched(first_in_statement_, rows, [&] {
    if (replica_.execute(statement_.finish()).warnings == 0) return;
    for (const schema::ResultRow& warning : replica_.query("SHOW WARNINGS")) {
      if (warning.at(0) == "Note") continue;
      throw client::ServerError{static_cast<unsigned>(std::stoul(warning.at(1).value_or("0"))),
                                fmt::format("the replica warns: {}", warning.at(2).value_or(""))};
    }
  });
  sent_ += rows;
}

// 5.7 and MariaDB run row events through replicate-rewrite-db, and 5.7 has no variable that shows it. A row
// for a table that does not exist does: the error names the database that the server looked in.
void Writer::refuse_rewrite(const Operation& operation) {
  const std::string& database = operation.table().definition.name.database;
  if (probed_databases_.contains(database)) return;
  flush();
  const std::string table = "rowcast has no such table";
  std::string answer;
  try {
    replica_.execute(statement_.probe({database, table}));
  } catch (const client::ServerError& error) {
    if (error.is_disconnect()) throw;
    answer = error.what();
  }
  if (answer.find(fmt::format("'{}.{}'", database, table)) == std::string::npos &&
      answer.find(schema::quote_name({database, table})) == std::string::npos) {
    throw Failure{
        fmt::format("the replica's replicate-rewrite-db would send the rows of {} to another database ({})",
                    schema::quote_name(database), answer),
        "turn that setting off on the replica"};
  }
  probed_databases_.insert(database);
}

void Writer::confirm(std::span<const plan::ReplicaTable* const> tables) {
  std::string sql{counts_query};
  for (const plan::ReplicaTable* table : tables) sql += "; " + fingerprint_query(table->definition.name);
  std::vector<client::Reply> replies;
  try {
    replies = replica_.execute_all(sql);
  } catch (const client::ServerError& error) {
    if (!is_missing(error)) throw;
    throw DefinitionChanged{tables.front()->definition.name};
  }
  for (std::size_t index = 0; index < tables.size(); ++index) {
    if (fingerprint_of(replies.at(index + 1).rows) != tables[index]->fingerprint) {
      throw DefinitionChanged{tables[index]->definition.name};
    }
  }
  // The counts may be higher: the server's own temporary tables and history rows are in them.
  const Counts counts = read_counts(replies.at(0).rows);
  if (expected_ && !std::ranges::equal(counts, *expected_, std::greater_equal{})) {
    throw Failure{"the replica answered OK, but its handler counts show that it did not apply every row",
                  "look for a replication filter or an error-skipping setting on the replica"};
  }
  expected_ = counts;
}

void Writer::commit() { replica_.execute("COMMIT"); }

void Writer::rollback() {
  statement_.clear();
  expected_.reset();
  watch_(false);
  replica_.execute_all("ROLLBACK; SET time_zone = '+00:00'");
}

}  // namespace rowcast::replica
