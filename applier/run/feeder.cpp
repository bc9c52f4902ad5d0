#include "run/feeder.hpp"

#include <algorithm>
#include <utility>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "run/ddl_guard.hpp"

namespace rowcast::run {
namespace {

using namespace std::chrono_literals;
using schema::StatementKind;

constexpr auto idle_patience = 200ms;  // how soon an idle run notices a signal or a lane's error

bool is_own(const schema::Statement& statement) {
  const auto is_own_table = [](const schema::TableName& name) {
    return name.database == replica::own_database;
  };
  return statement.database() == replica::own_database ||
         std::ranges::any_of(statement.tables(), is_own_table);
}

}  // namespace

Feeder::Feeder(const Job& job, const replica::Stored& stored, ReplicaCatalog& replica,
               typeconv::Policy policy, Sink& sink, log::Reader& reader, Writing writing, Summary& summary)
    : job_{job},
      budget_{job},
      replica_{replica},
      source_{job, stored.state},
      binder_{source_, replica, policy, job.filter, writing.rivals, summary},
      policy_{policy},
      sink_{sink},
      reader_{reader},
      writing_{std::move(writing)},
      summary_{summary},
      throttle_{job.pace, summary.gauges},
      batch_{sink.empty_batch()},
      submitted_progress_{stored.progress.value_or(log::Progress{}).serialize()},
      awaits_intent_{stored.intent.has_value()} {
  for (const plan::StateWrite& entry : stored.state) {
    if (entry.kind == plan::prepared_kind) prepared_[entry.name] = entry.spool;
  }
  summary_.prepared_transactions = prepared_.size();
}

void Feeder::run() {
  try {
    while (!interrupted()) {
      const log::Reader::Result result =
          reader_.next(transaction_, batch_->arena, batch_->transactions.empty() ? idle_patience : 0ms);
      if (result == log::Reader::Result::end) break;
      if (result == log::Reader::Result::transaction) {
        take();
      } else {
        sink_.throw_if_stopped();
        finish();
      }
      if (batch_->transactions.empty()) replica_.confirm_foreign_keys();
    }
    finish();
  } catch (...) {
    // An error that a lane meets in an earlier transaction comes first. Either way the lanes end before the
    // bindings.
    if (batch_ && !batch_->transactions.empty()) submit();
    sink_.drain();
    throw;
  }
  sink_.drain();
}

void Feeder::take() {
  writes_.clear();
  const bool has_statement = transaction_.statement.has_value();
  if (writing_.recorder != nullptr && !batch_->transactions.empty() &&
      !writing_.recorder->may_share_commit(batch_->transactions.back().place, transaction_.place)) {
    start_new_batch();
  }
  awaits_intent_ = false;
  if (job_.is_done && job_.is_done(transaction_.place)) {
    if (transaction_.statement) follow_only(*transaction_.statement, {.has_run = true});
    drop_rows();
  } else if (job_.skips(transaction_.place)) {
    skip();
  } else {
    if (writing_.recorder != nullptr) writing_.recorder->admit(transaction_);
    if (transaction_.statement) take_statement(*transaction_.statement);
    if (transaction_.xa != log::XaStep::none) take_xa_step();
  }
  append();
  throttle_.count(transaction_);
  if (has_statement || sink_.is_full(*batch_) || throttle_.is_due()) submit();
}

void Feeder::skip() {
  const std::string place = summary_.skipped_transactions.emplace_back(to_string(transaction_.place));
  writes_.push_back({std::string{plan::skipped_kind}, place, utc_text(std::time(nullptr))});
  if (transaction_.statement) follow_only(*transaction_.statement, {.is_skipped = true});
  if (transaction_.xa == log::XaStep::prepare) transaction_.spool = std::make_shared<log::Spool>();
  if (transaction_.xa != log::XaStep::prepare && prepared_.contains(transaction_.xid))
    transaction_.xa = log::XaStep::rollback;
  if (transaction_.xa == log::XaStep::commit) transaction_.xa = log::XaStep::none;
  if (transaction_.xa != log::XaStep::none) take_xa_step();
  drop_rows();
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
  const std::string by_hand = "do what is needed on the replica by hand, and add " + skip_option(place);
  StatementKind kind = StatementKind::account;  // until it is known, quote it as if it held a password
  try {
    const Statement statement{logged, job_.filter};
    kind = statement.source.kind();
    if (kind == StatementKind::temporary || is_own(statement.source)) return;
    const plan::Filter::Share share = job_.filter.share_of(logged);
    if (share == plan::Filter::Share::none) return void(++summary_.statements_skipped);
    if (job_.ddl == DdlMode::stop)
      throw typeconv::Refusal{"--ddl is stop", "run again with --ddl apply; or " + by_hand};
    prepare_for(statement);
    // TRUNCATE is a change to rows, whatever its spelling.
    if (job_.ddl == DdlMode::skip && kind != StatementKind::truncate_table) {
      follow(statement, {.is_skipped = true});
      return void(++summary_.statements_skipped);
    }
    if (share == plan::Filter::Share::some)
      throw typeconv::Refusal{"it is about tables on both sides of the filters", by_hand};
    for (const replica::NativeChannel& rival : writing_.rivals) {
      if (rival.filter().share_of(logged) != plan::Filter::Share::none) refuse_rival(rival, place);
    }
    run_statement(statement);
  } catch (const schema::SqlError& error) {
    throw Stop{fmt::format("at {}: {}: {}", to_string(place), replica::excerpt(logged, kind), error.what()),
               by_hand};
  } catch (const typeconv::Refusal& refusal) {
    throw Stop{fmt::format("at {}: {}: {}", to_string(place), replica::excerpt(logged, kind), refusal.what()),
               refusal.advice()};
  }
}

void Feeder::prepare_for(const Statement& statement) {
  start_new_batch();
  sink_.drain();
  for (const schema::TableName& name : statement.source.tables())
    source_.read_schema(name, transaction_.place);
  if (std::ranges::any_of(statement.replica.tables(),
                          [&](const schema::TableName& name) { return replica_.is_stale(name); })) {
    binder_.forget_all();
    replica_.forget();
  }
}

void Feeder::run_statement(const Statement& statement) {
  const log::Place& place = transaction_.place;
  replica::StatementRunner* const runner = writing_.statements;
  const bool has_run = runner != nullptr && runner->has_run(statement.text, statement.replica, place);
  const std::optional<schema::Catalog> expected =
      has_run ? std::nullopt : replica_.preview(statement.replica);
  if (expected)
    refuse_undoing(statement.replica, statement.source.tables(), *expected, source_, replica_, policy_,
                   skip_option(place));
  follow(statement, {.has_run = has_run});
  if (runner != nullptr && !has_run) runner->run(statement.text, statement.replica, place, expected);
  const bool reaches_further =
      runner != nullptr ? replica_.reload(statement.replica) : replica_.simulate(statement.replica);
  reaches_further ? binder_.forget_all() : binder_.forget(statement.replica.tables());
  ++summary_.statements_run;
}

void Feeder::follow(const Statement& statement, SourceCatalog::OnReplica on_replica) {
  on_replica.find = [&](const schema::TableName& name) { return replica_.find(job_.filter.rewritten(name)); };
  source_.follow(statement.source, transaction_.place, on_replica);
  // The replica may be altered by hand in the statement's place, before or after.
  if (on_replica.is_skipped) binder_.forget_all();
}

void Feeder::follow_only(const log::LoggedStatement& logged, const SourceCatalog::OnReplica& on_replica) {
  start_new_batch();
  sink_.drain();
  try {
    const Statement statement{logged, job_.filter};
    prepare_for(statement);
    follow(statement, on_replica);
  } catch (const schema::SqlError&) {
    // Not being understood is one reason to skip it. A table map that no longer fits will stop the run.
  }
  binder_.forget_all();
  if (on_replica.has_run) replica_.forget();
}

void Feeder::append() {
  plan::Batch& batch = *batch_;
  const std::size_t first_binding = batch.bindings.size();
  try {
    for (const auto& table : transaction_.tables) {
      const plan::Binding* binding = batch.bindings.emplace_back(binder_.bind(table, transaction_.place));
      if (binding != nullptr && writing_.recorder != nullptr)
        writing_.recorder->admit(*binding->replica, transaction_.place);
    }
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
  batch.last_progress.reset();
  if (batch.transactions.size() > 1) return;
  batch.first_progress = reader_.progress();
  if (!std::exchange(has_begun_, true)) sink_.expect(reader_.unread_bytes().value_or(0));
  summary_.gauges.update([&](Reading& reading) {
    if (reading.batches_in_flight == 0) reading.source_time = transaction_.place.timestamp;
    if (!reading.first_unread_bytes)
      reading.unread_bytes = reading.first_unread_bytes = reader_.unread_bytes();
    reading.has_read_all = false;
  });
}

// The present transaction's rows, if it has any, are in the batch's arena, and move to the next.
void Feeder::start_new_batch() {
  if (batch_->transactions.empty()) return;
  std::unique_ptr<plan::Batch> next = sink_.empty_batch();
  for (log::RowsEvent& event : transaction_.events) {
    for (const char** bitmap : {&event.before_columns, &event.after_columns}) {
      if (*bitmap != nullptr) *bitmap = next->arena.copy({*bitmap, event.bitmap_bytes}).data();
    }
    event.rows = next->arena.copy(event.rows);
  }
  hand_over(std::exchange(batch_, std::move(next)));
}

void Feeder::submit() {
  hand_over(std::move(batch_));
  batch_ = sink_.empty_batch();
}

void Feeder::hand_over(std::unique_ptr<plan::Batch> batch) {
  submitted_progress_.clear();
  batch->unread_bytes = reader_.unread_bytes();
  summary_.gauges.update([&](Reading& reading) {
    ++reading.batches_in_flight;
    reading.catalog_bytes = binder_.size_bytes();
  });
  throttle_.wait();
  sink_.submit(std::move(batch));
}

// The reader can have moved on without a transaction, as into the next file.
void Feeder::finish() {
  std::string text = reader_.progress().serialize();
  if (!batch_->transactions.empty() || (text != submitted_progress_ && !awaits_intent_)) {
    batch_->last_progress = reader_.progress();
    submit();
    submitted_progress_ = std::move(text);
  }
  summary_.gauges.update(
      [&](Reading& reading) { reading.has_read_all = !reader_.is_cut_off() && !interrupted(); });
}

}  // namespace rowcast::run
