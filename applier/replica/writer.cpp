#include "replica/writer.hpp"

#include <algorithm>

#include "replica/errors.hpp"

namespace rowcast::replica {
namespace {

using plan::Operation;
using Kind = Operation::Kind;

constexpr std::size_t query_rows = 256;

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

Writer::Writer(const client::Endpoint& endpoint, const Settings& settings, WriterChoice choice,
               Observer observer)
    : replica_{endpoint},
      packet_bytes_{settings.packet_bytes},
      choice_{choice},
      observer_{std::move(observer)} {
  // READ COMMITTED takes no gap locks, which would make lanes wait for each other's neighbouring rows.
  replica_.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  if (choice == WriterChoice::sql) return;
  try {
    events_.emplace(replica_, settings);
  } catch (const Failure& failure) {
    const auto* from_server = dynamic_cast<const client::ServerError*>(&failure);
    if (choice == WriterChoice::events ||
        (from_server != nullptr && (from_server->is_disconnect() || is_unwritable(*from_server))))
      throw;
    observer_.turned_to_sql(failure.what());
  }
}

void Writer::begin(const std::string& preamble, std::size_t alone_from) {
  if (events_) events_->start_counting();
  if (sql_) sql_->end_transaction();
  alone_from_ = alone_from;
  sent_ = 0;
  was_warned_ = false;
  had_preamble_ = !preamble.empty();
  replica_.execute_all(had_preamble_ ? preamble + "; BEGIN" : "BEGIN");
}

template <typename Work>
void Writer::explained(const Operation& first, std::size_t rows, Work work) {
  try {
    work();
  } catch (const client::ServerError& error) {
    was_warned_ = dynamic_cast<const Warning*>(&error) != nullptr;
    if (!is_about_server(error)) throw Rejection{first, rows, sent_, error};
    throw with_advice(error, plan::locate(*first.place, first.table().definition.name, "cannot write"));
  }
}

template <typename Work>
void Writer::watched(const Operation& first, std::size_t rows, Work work) {
  observer_.watch(true);
  explained(first, rows, work);
  observer_.watch(false);
}

void Writer::send(std::span<const Operation> operations) {
  while (!operations.empty()) operations = operations.subspan(send_run(operations));
  flush();
}

std::size_t Writer::send_run(std::span<const Operation> operations) {
  const Operation& first = operations.front();
  if (first.writes()) {
    if (first.lacks_key || first.lacks_values || needs_document(first)) {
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
  const bool alone = stands_alone(first) || sent_ + unsent_rows() >= alone_from_;
  const auto run = leading_run(operations, packet_bytes_ / 8,
                               [&](const Operation& next) { return !alone && !stands_alone(next); });
  if (alone || Evaluator::reads_table(first)) flush();

  arena_.clear(Arena::slab_bytes);
  completed_.assign(run.begin(), run.end());
  watched(first, run.size(), [&] {
    if (first.lacks_key) queries_.look_up_key(completed_.front(), arena_);
    if (needs_document(first)) queries_.apply_diffs(completed_.front(), arena_);
    if (first.lacks_values) evaluator_.complete(completed_, arena_);
  });
  for (std::size_t index = 0; index < run.size(); ++index) {
    write(completed_[index]);
    // A message must not borrow from the arena, which the next run clears.
    if (unsent_rows() == 1) first_in_statement_ = run[index];
  }
  return run.size();
}

// Whether it has JSON diffs that the server cannot be given as they are.
bool Writer::needs_document(const Operation& operation) {
  return operation.diff_columns != nullptr &&
         !takes_diffs(operation, !events_ || events_->objection_to(operation));
}

Sender& Writer::sender_for(const Operation& operation) {
  if (events_) {
    const std::optional<Failure> objection = events_->objection_to(operation);
    if (!objection) return *events_;
    if (choice_ == WriterChoice::events) {
      throw Failure{fmt::format("at {}: {}", to_string(*operation.place), objection->what()),
                    objection->advice() + ", or leave out --writer"};
    }
    observer_.turned_to_sql(objection->what());
  }
  return sql_ ? *sql_ : sql_.emplace(replica_, packet_bytes_);
}

void Writer::write(const Operation& operation) {
  Sender& sender = sender_for(operation);
  if (&sender != sender_ || !sender.has_room_for(operation) || sender.rows() == Sender::most_rows ||
      sent_ >= alone_from_ || sent_ + sender.rows() == alone_from_) {
    flush();
  }
  sender_ = &sender;
  if (sender.rows() == 0) first_in_statement_ = operation;
  explained(operation, 1, [&] { sender.add(operation); });
}

void Writer::flush() {
  const std::size_t rows = unsent_rows();
  if (rows == 0) return;
  watched(first_in_statement_, rows, [&] { sender_->send(); });
  sent_ += rows;
}

void Writer::confirm(std::span<const plan::ReplicaTable* const> tables) {
  if (tables.empty()) return;
  std::string sql{events_ ? EventSender::counts_query : "DO 0"};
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
  if (events_) events_->confirm_counts(replies.at(0).rows);
}

void Writer::rollback() {
  if (sender_ != nullptr) sender_->end_transaction();
  if (events_) events_->lose_count();
  observer_.watch(false);
  // After a transaction under a given GTID, MySQL takes no other until it is told under which.
  replica_.execute_all(
      fmt::format("ROLLBACK; SET time_zone = '+00:00'{}",
                  had_preamble_ && !replica_.version().is_mariadb() ? "; SET gtid_next = AUTOMATIC" : ""));
}

std::size_t Writer::held_bytes() const {
  return arena_.size() + (events_ ? events_->held_bytes() : 0) + (sql_ ? sql_->held_bytes() : 0);
}

}  // namespace rowcast::replica
