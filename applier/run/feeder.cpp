#include "run/feeder.hpp"

#include <algorithm>
#include <utility>

#include "base/interrupt.hpp"
#include "run/ddl_guard.hpp"

namespace rowcast::run {
namespace {

using namespace std::chrono_literals;
using schema::StatementKind;

constexpr auto idle_patience = 200ms;  // how soon an idle run notices a signal or a lane's error

std::string skip_option(const log::Place& place) {
  return fmt::format("--skip-position {}:{}", place.file->name, place.start);
}

bool is_own(const schema::Statement& statement) {
  const auto is_own_table = [](const schema::TableName& name) {
    return name.database == replica::own_database;
  };
  return statement.database() == replica::own_database ||
         std::ranges::any_of(statement.tables(), is_own_table);
}

}  // namespace

Feeder::Feeder(const Job& job, const replica::Stored& stored, ReplicaCatalog& replica,
               typeconv::Policy policy, Sink& sink, replica::StatementRunner* statements, Summary& summary)
    : job_{job},
      budget_{job},
      replica_{replica},
      source_{job, stored.state},
      binder_{source_, replica, policy, summary},
      policy_{policy},
      sink_{sink},
      statements_{statements},
      summary_{summary},
      batch_{sink.empty_batch()},
      submitted_progress_{stored.progress.value_or(log::Progress{}).serialize()} {
  for (const plan::StateWrite& entry : stored.state) {
    if (entry.kind == plan::prepared_kind) prepared_[entry.name] = entry.spool;
  }
  summary_.prepared_transactions = prepared_.size();
}

void Feeder::run(log::Reader& reader) {
  try {
    while (!interrupted()) {
      const log::Reader::Result result =
          reader.next(transaction_, batch_->arena, batch_->transactions.empty() ? idle_patience : 0ms);
      if (result == log::Reader::Result::end) break;
      if (result == log::Reader::Result::transaction) {
        take(reader.progress());
      } else {
        sink_.throw_if_stopped();
        finish(reader.progress());
      }
      if (batch_->transactions.empty()) replica_.confirm_foreign_keys();
    }
    finish(reader.progress());
  } catch (...) {
    // An error that a lane meets in an earlier transaction comes first. Either way the lanes end before the
    // bindings.
    if (batch_ && !batch_->transactions.empty()) submit();
    sink_.drain();
    throw;
  }
  sink_.drain();
}

void Feeder::take(const log::Progress& progress) {
  writes_.clear();
  const bool has_statement = transaction_.statement.has_value();
  if (is_skipped()) {
    summary_.skipped_transactions.push_back(to_string(transaction_.place));
    if (transaction_.statement) follow_skipped(*transaction_.statement);
    if (transaction_.xa == log::XaStep::prepare) transaction_.spool = std::make_shared<log::Spool>();
    if (transaction_.xa != log::XaStep::prepare && prepared_.contains(transaction_.xid))
      transaction_.xa = log::XaStep::rollback;
    if (transaction_.xa == log::XaStep::commit) transaction_.xa = log::XaStep::none;
    if (transaction_.xa != log::XaStep::none) take_xa_step();
    drop_rows();
  } else if (transaction_.statement) {
    take_statement(*transaction_.statement);
  } else if (transaction_.xa != log::XaStep::none) {
    take_xa_step();
  }
  append(progress);
  if (has_statement || sink_.is_full(*batch_)) submit();
}

bool Feeder::is_skipped() const {
  const log::Place& place = transaction_.place;
  return (!job_.skip_gtids.empty() && job_.skip_gtids.contains(place.gtid)) ||
         (!job_.skip_positions.empty() &&
          std::ranges::count(job_.skip_positions, fmt::format("{}:{}", place.file->name, place.start)) > 0);
}

void Feeder::drop_rows() {
  transaction_.tables.clear();
  transaction_.events.clear();
  transaction_.spool.reset();
}

void Feeder::take_xa_step() {
  const std::string& xid = transaction_.xid;
  plan::StateWrite write{std::string{plan::prepared_kind}, xid};
  if (transaction_.xa == log::XaStep::prepare) {
    write.spool = prepared_[xid] = transaction_.spool;
    drop_rows();
  } else if (const auto prepared = prepared_.extract(xid); transaction_.xa == log::XaStep::commit) {
    if (prepared.empty()) {
      throw Stop{fmt::format("at {}: XA COMMIT {} of a transaction whose XA PREPARE came before the input",
                             to_string(transaction_.place), xid),
                 fmt::format("start before the XA PREPARE; or, if the replica has its rows, add {}",
                             skip_option(transaction_.place))};
    }
    log::restore_prepared(prepared.mapped(), budget_.transaction_bytes, batch_->arena, transaction_);
  }
  writes_.push_back(std::move(write));
  summary_.prepared_transactions = prepared_.size();
}

void Feeder::take_statement(const log::LoggedStatement& logged) {
  const log::Place& place = transaction_.place;
  StatementKind kind = StatementKind::account;  // until it is known, quote it as if it held a password
  try {
    const schema::Statement statement = logged.parse();
    kind = statement.kind();
    if (kind == StatementKind::temporary || is_own(statement)) return;
    if (job_.ddl == DdlMode::stop) {
      throw typeconv::Refusal{
          "--ddl is stop", fmt::format("run again with --ddl apply; or do what is needed by hand, and add {}",
                                       skip_option(place))};
    }
    prepare_for(statement);
    // TRUNCATE is a change to rows, whatever its spelling.
    if (job_.ddl == DdlMode::apply || kind == StatementKind::truncate_table)
      return run_statement(logged, statement);
    follow(statement);
    ++summary_.statements_skipped;
  } catch (const schema::SqlError& error) {
    throw Stop{fmt::format("at {}: {}: {}", to_string(place), replica::excerpt(logged, kind), error.what()),
               fmt::format("do what is needed on the replica by hand, and add {}", skip_option(place))};
  } catch (const typeconv::Refusal& refusal) {
    throw Stop{fmt::format("at {}: {}: {}", to_string(place), replica::excerpt(logged, kind), refusal.what()),
               refusal.advice()};
  }
}

void Feeder::prepare_for(const schema::Statement& statement) {
  submit_earlier();
  for (const schema::TableName& name : statement.tables()) source_.read_schema(name, transaction_.place);
  if (std::ranges::any_of(statement.tables(),
                          [&](const schema::TableName& name) { return replica_.is_stale(name); })) {
    binder_.forget_all();
    replica_.forget();
  }
}

void Feeder::run_statement(const log::LoggedStatement& logged, const schema::Statement& statement) {
  const bool has_run = statements_ != nullptr && statements_->has_run(logged, statement, transaction_.place);
  const std::optional<schema::Catalog> expected = has_run ? std::nullopt : replica_.preview(statement);
  if (expected)
    refuse_undoing(statement, *expected, source_, replica_, policy_, skip_option(transaction_.place));
  source_.follow(
      statement, transaction_.place,
      {.find = [&](const schema::TableName& name) { return replica_.find(name); }, .has_run = has_run});
  if (statements_ != nullptr && !has_run) statements_->run(logged, statement, transaction_.place, expected);
  const bool reaches_further =
      statements_ != nullptr ? replica_.reload(statement) : replica_.simulate(statement);
  reaches_further ? binder_.forget_all() : binder_.forget(statement.tables());
  ++summary_.statements_run;
}

// The replica may be altered by hand in the statement's place, before or after.
void Feeder::follow(const schema::Statement& statement) {
  source_.follow(
      statement, transaction_.place,
      {.find = [&](const schema::TableName& name) { return replica_.find(name); }, .is_skipped = true});
  binder_.forget_all();
}

void Feeder::follow_skipped(const log::LoggedStatement& logged) {
  submit_earlier();
  try {
    const schema::Statement statement = logged.parse();
    prepare_for(statement);
    follow(statement);
  } catch (const schema::SqlError&) {
    // Not being understood is one reason to skip it. A table map that no longer fits will stop the run.
    binder_.forget_all();
  }
}

void Feeder::append(const log::Progress& progress) {
  plan::Batch& batch = *batch_;

  const std::size_t first_binding = batch.bindings.size();
  try {
    for (const auto& table : transaction_.tables)
      batch.bindings.push_back(binder_.bind(table, transaction_.place));
  } catch (...) {
    batch.bindings.resize(first_binding);
    throw;
  }
  batch.transactions.push_back(
      {transaction_.place, batch.events.size(), first_binding, batch.writes.size(), transaction_.spool});
  batch.events.insert(batch.events.end(), transaction_.events.begin(), transaction_.events.end());
  if (transaction_.spool) batch.spooled_bytes += transaction_.spool->size();
  for (const plan::StateWrite& write : writes_) batch.spooled_bytes += write.spool ? write.spool->size() : 0;
  std::ranges::move(writes_, std::back_inserter(batch.writes));
  source_.take_writes(batch.writes);
  if (batch.transactions.size() == 1) batch.first_progress = progress;
  batch.last_progress.reset();
}

// The present transaction's rows, if it has any, are in the batch's arena, and move to the next.
void Feeder::submit_earlier() {
  if (!batch_->transactions.empty()) {
    std::unique_ptr<plan::Batch> next = sink_.empty_batch();
    for (log::RowsEvent& event : transaction_.events) {
      const std::size_t size = typeconv::bitmap_bytes(transaction_.tables[event.table]->widths.size());
      for (const char** bitmap : {&event.before_columns, &event.after_columns}) {
        if (*bitmap != nullptr) *bitmap = next->arena.copy({*bitmap, size}).data();
      }
      event.rows = next->arena.copy(event.rows);
    }
    submitted_progress_.clear();
    sink_.submit(std::exchange(batch_, std::move(next)));
  }
  sink_.drain();
}

void Feeder::submit() {
  submitted_progress_.clear();
  sink_.submit(std::move(batch_));
  batch_ = sink_.empty_batch();
}

// The reader can have moved on without a transaction, as into the next file.
void Feeder::finish(const log::Progress& progress) {
  std::string text = progress.serialize();
  if (batch_->transactions.empty() && text == submitted_progress_) return;
  batch_->last_progress = progress;
  submit();
  submitted_progress_ = std::move(text);
}

}  // namespace rowcast::run
