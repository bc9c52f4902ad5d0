#include "replica/sql_sender.hpp"

#include <algorithm>

#include "replica/errors.hpp"

namespace rowcast::replica {
namespace {

using plan::Operation;

[[noreturn]] void refuse_trigger(const Operation& operation, const std::string& which) {
  throw Rejection{
      operation,
      fmt::format(
          "it goes as SQL, so {} would fire on the replica, though the log has what it did on the source",
          which),
      "drop the table's triggers on the replica, or let rowcast write row events"};
}

}  // namespace

SqlSender::SqlSender(client::Connection& replica, std::size_t packet_bytes)
    : replica_{replica}, packet_bytes_{packet_bytes}, script_{replica, packet_bytes} {
  // Strict mode would refuse values that a table can hold. Any that the server changes gives a warning.
  replica_.execute("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', sql_notes = 0");
}

bool SqlSender::has_room_for(const Operation& operation) const {
  return !traced_ && uses_.contains({&operation.table(), operation.kind}) &&
         script_.length() + SqlScript::length_of(operation) <= std::min(most_bytes, packet_bytes_) / 4;
}

void SqlSender::add(const Operation& operation) {
  if (!uses_.contains({&operation.table(), operation.kind})) {
    const auto next = uses_.lower_bound({&operation.table(), Operation::Kind::insert});
    if (next == uses_.end() || next->first != &operation.table()) refuse_listed_triggers(operation);
    uses_.insert({&operation.table(), operation.kind});
    // MySQL lists triggers only to an account that may make them. Any account can see in its own trace that a
    // statement has run something that it may not see.
    if (!replica_.version().is_mariadb()) traced_ = operation;
  }
  script_.add(operation);
  ++rows_;
}

// The first statement takes the metadata lock, which keeps new triggers out until the commit.
void SqlSender::refuse_listed_triggers(const Operation& operation) {
  const schema::TableName& name = operation.table().definition.name;
  const schema::ResultRows triggers =
      replica_
          .execute_all(fmt::format(
              "SELECT 1 FROM {} LIMIT 0; SELECT trigger_name FROM information_schema.triggers "
              "WHERE event_object_schema = {} AND event_object_table = {}",
              schema::quote_name(name), schema::quote_text(name.database), schema::quote_text(name.table)))
          .back()
          .rows;
  if (!triggers.empty())
    refuse_trigger(operation, "trigger " + schema::quote_name(triggers[0].at(0).value_or("")));
}

void SqlSender::send() {
  rows_ = 0;
  const std::optional<Operation> traced = std::exchange(traced_, std::nullopt);
  const std::string_view sql = script_.finish();
  if (sql.size() >= packet_bytes_) {
    throw client::ServerError{
        code::packet_too_large,
        fmt::format("a row needs a statement of {} bytes, and the replica's max_allowed_packet is {}",
                    sql.size(), packet_bytes_),
        "raise max_allowed_packet on the replica, and run again"};
  }
  if (traced)
    replica_.execute(
        "SET optimizer_trace = 'enabled=on', optimizer_trace_max_mem_size = 0, optimizer_trace_offset = 0, "
        "optimizer_trace_limit = 8");
  confirm(replica_.execute_all(sql), script_.expectations());
  script_.clear();
  if (!traced) return;
  const std::vector<client::Reply> trace = replica_.execute_all(
      "SET optimizer_trace = 'enabled=off'; SELECT 1 FROM information_schema.optimizer_trace WHERE "
      "insufficient_privileges");
  if (!trace.back().rows.empty()) refuse_trigger(*traced, "a trigger that this account may not see");
}

void SqlSender::confirm(const std::vector<client::Reply>& replies,
                        const std::vector<SqlScript::Expectation>& expected) {
  for (std::size_t index = 0; index < replies.size(); ++index) {
    if (expected.at(index).rows.value_or(replies[index].matched_rows) != replies[index].matched_rows)
      throw client::ServerError{code::no_such_row, "a statement did not find all of its rows"};
    if (replies[index].warnings == expected[index].warnings) continue;
    if (index + 1 == replies.size()) refuse_warnings(replica_);
    throw Warning{0, "the replica warns of a statement"};
  }
}

void SqlSender::end_transaction() {
  script_.clear();
  rows_ = 0;
  uses_.clear();
  traced_.reset();
}

}  // namespace rowcast::replica
