#include "run/committer.hpp"

#include <thread>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "replica/errors.hpp"

namespace rowcast::run {

using plan::Batch;
using plan::Order;

const plan::ReplicaTable* non_transactional_table(const Batch& batch, Batch::Range range) {
  for (const plan::Binding* binding : batch.bindings_of(range)) {
    if (binding != nullptr && !binding->replica->is_transactional) return binding->replica.get();
  }
  return nullptr;
}

bool is_about_session(const Error& error) {
  const auto* from_server = dynamic_cast<const client::ServerError*>(&error);
  return (from_server != nullptr && replica::is_about_server(*from_server)) ||
         dynamic_cast<const replica::DefinitionChanged*>(&error) != nullptr ||
         dynamic_cast<const replica::LeaseLost*>(&error) != nullptr;
}

Committer::Committer(const Destination& destination, const Job& job, std::size_t lane,
                     std::function<void(bool)> watch)
    : destination_{destination},
      planner_{Budget{job}.plan_bytes, destination.loss_log.is_open()},
      writer_{destination.endpoint,
              destination.settings,
              job.writer,
              {std::move(watch), [&summary = destination.summary](std::string_view reason) {
                 summary.note_sql_writer(reason);
               }}} {
  destination.lease.enlist(writer_.connection(), lane + 1);
}

void Committer::begin(const Batch& batch, Batch::Range range, std::size_t alone_from) {
  writer_.begin(destination_.recorder.preamble(batch, range), alone_from);
}

void Committer::commit(const Batch& batch, Batch::Range range) {
  log::Progress progress = batch.progress_after(range);
  writer_.confirm(batch.tables_of(range));
  destination_.loss_log.append(planner_.loss_lines());
  destination_.recorder.commit(writer_.connection(), batch, range, progress);
  destination_.summary.add(planner_.tally(), std::move(progress), batch, range);
}

bool Committer::settle(const Batch& batch, Order first_try) {
  has_split_ = false;
  Batch::Range range{0, 0};
  for (; range.end < batch.transactions.size(); ++range.end) {
    const Batch::Range one{range.end, range.end + 1};
    const plan::ReplicaTable* table = non_transactional_table(batch, one);
    if (table == nullptr) continue;
    if (range.size() > 0) settle(batch, range, first_try);
    apply_non_transactional(batch, one, table->definition.name);
    range.begin = one.end;
  }
  if (range.size() > 0 || batch.transactions.empty()) settle(batch, range, first_try);
  return has_split_;
}

void Committer::settle(const Batch& batch, Batch::Range range, Order first_try) {
  if (first_try == Order::as_logged && range.size() <= 1) return apply_one(batch, range);
  try {
    return attempt(batch, range, first_try);
  } catch (const Error& error) {
    if (is_about_session(error)) throw;
  }
  if (first_try == Order::merged) return settle(batch, range, Order::as_logged);
  has_split_ = true;
  const std::size_t middle = range.begin + range.size() / 2;
  settle(batch, {range.begin, middle}, Order::as_logged);
  settle(batch, {middle, range.end}, Order::as_logged);
}

// The plain path: one transaction, in log order, and from the statement that fails one row at a time.
void Committer::apply_one(const Batch& batch, Batch::Range range) {
  try {
    try {
      attempt(batch, range, Order::as_logged);
    } catch (const replica::Rejection& rejection) {
      if (rejection.names_its_row()) throw;
      attempt(batch, range, Order::as_logged, rejection.sent_before());
    }
  } catch (const Stop&) {
    // The rows are not to blame if the table was altered, or if another process has applied them.
    writer_.confirm(batch.tables_of(range));
    destination_.recorder.checkpoint().require_held(writer_.connection());
    throw;
  }
}

void Committer::apply_non_transactional(const Batch& batch, Batch::Range range,
                                        const schema::TableName& table) {
  // The definitions are confirmed and every value converted beforehand, so that a refusal leaves the table
  // untouched.
  writer_.confirm(batch.tables_of(range));
  planner_.open(batch, range, Order::as_logged);
  while (planner_.has_more()) planner_.plan_next();

  const replica::Intent intent{replica::Intent::Kind::non_transactional,
                               to_string(batch.transactions[range.begin].place), schema::quote_name(table)};
  destination_.recorder.checkpoint().set_intent(writer_.connection(), intent);
  try {
    send_and_commit(batch, range, Order::as_logged, SIZE_MAX);
  } catch (const replica::Rejection& rejection) {
    writer_.rollback();
    if (!writer_.may_have_written(rejection))
      destination_.recorder.checkpoint().set_intent(writer_.connection(), std::nullopt);
    throw;
  }
}

void Committer::attempt(const Batch& batch, Batch::Range range, Order order, std::size_t alone_from) {
  constexpr unsigned most_tries = 12;
  for (unsigned tries = 1;; ++tries) {
    try {
      return send_and_commit(batch, range, order, alone_from);
    } catch (const client::ServerError& error) {
      if (error.is_disconnect()) throw;
      writer_.rollback();
      if (!replica::is_lock_conflict(error) || tries == most_tries || interrupted()) throw;
      if (error.code() == replica::code::lock_wait_timeout)
        warn(fmt::format("{}; trying again", error.what()));
    } catch (const Error&) {
      writer_.rollback();
      throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{1U << tries});
  }
}

void Committer::send_and_commit(const Batch& batch, Batch::Range range, Order order, std::size_t alone_from) {
  planner_.open(batch, range, order);
  begin(batch, range, alone_from);
  while (planner_.has_more()) {
    planner_.plan_next();
    writer_.send(planner_.plan().operations());
  }
  commit(batch, range);
  for (const plan::Binding* binding : batch.bindings_of(range)) {
    if (binding != nullptr && range.end == batch.transactions.size()) binding->suspect = false;
  }
}

}  // namespace rowcast::run
