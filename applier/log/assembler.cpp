#include "log/assembler.hpp"

#include <utility>

#include "schema/text.hpp"

namespace rowcast::log {
namespace {

constexpr std::size_t most_quoted_bytes = 120;

// MySQL 5.1 logs these statements as they were typed.
bool take_prefix(Bytes& text, std::string_view prefix) {
  if (!schema::equal_ignoring_case(text.substr(0, prefix.size()), prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// The quotes depend on sql_mode and sql_quote_show_create, which may change within a transaction.
std::string savepoint_name(Bytes text) {
  if (text.size() < 2 || (text.front() != '`' && text.front() != '"')) return std::string{text};
  std::string name;
  for (std::size_t index = 1; index + 1 < text.size(); index += text[index] == text.front() ? 2 : 1) {
    name += text[index];
  }
  return name;
}

// Servers log it as X'hex',X'hex',number.
std::string xid_of(Bytes text) {
  if (text.find_first_not_of("xX',-0123456789abcdefABCDEF") != Bytes::npos)
    throw Damage{"an XA identifier is malformed"};
  return schema::to_lower(text);
}

std::optional<schema::StatementKind> kind_of(const LoggedStatement& statement) {
  try {
    return statement.parse().kind();
  } catch (const schema::SqlError&) {
    return std::nullopt;  // DDL that is not understood: whoever runs it decides
  }
}

}  // namespace

bool is_gtid_event(EventType type) {
  return type == EventType::gtid || type == EventType::anonymous_gtid || type == EventType::tagged_gtid ||
         type == EventType::mariadb_gtid;
}

bool is_remark(const Event& event) {
  switch (event.type) {
    case EventType::ignorable:
    case EventType::rows_query:
    case EventType::annotate_rows:
    case EventType::transaction_context:
    case EventType::view_change: return true;
    default:
      // MySQL sets the flag on GTIDs too, for the sake of older replicas.
      return event.has(Event::ignorable_flag) && event.type > EventType::tagged_gtid &&
             (event.type < EventType::annotate_rows || event.type > EventType::compressed_delete_rows);
  }
}

void Assembler::open(const Place& place, const GtidEvent& first, bool done) {
  place_ = place;
  open_ = true;
  begun_ = first.begins;
  done_ = done;
  no_effect_ = first.no_effect;
  has_variables_ = false;
  statement_.reset();
  xa_ = XaStep::none;
  xid_.clear();
  objection_.reset();
  rows_.start(place.file->version);
}

void Assembler::discard() {
  if (std::exchange(open_, false)) rows_.start(place_.file->version);
}

bool Assembler::add(const LocatedEvent& event) {
  place_.end = event.end;
  const bool ends = event.type == EventType::transaction_payload ? add_payload(event, event.start)
                                                                 : add_event(event, event.start);
  if (!ends) return false;
  place_.timestamp = event.timestamp;
  place_.origin_id = event.server_id;
  place_.seal = {event.size, event.crc()};
  return true;
}

bool Assembler::add_payload(const Event& event, std::uint64_t offset) {
  if (done_) return true;
  payload_.open(event.body);
  bool ended = false;
  while (const std::optional<Event> inner = payload_.next()) {
    if (ended || is_gtid_event(inner->type)) throw Damage{"a compressed transaction goes on after its end"};
    ended = add_event(*inner, offset);
  }
  if (!ended) throw Damage{"a compressed transaction has no end"};
  return true;
}

bool Assembler::add_event(const Event& event, std::uint64_t offset) {
  if (is_rows_event(event.type)) {
    if (!done_) rows_.add_rows(event, offset);
    return !begun_ && ends_statement(event);  // MySQL 5.1 has no BEGIN for a table without transactions
  }
  switch (event.type) {
    case EventType::table_map:
      if (!done_) rows_.map_table(event);
      return false;
    case EventType::xid: return true;
    case EventType::query:
    case EventType::compressed_query: return add_query(event);
    case EventType::xa_prepare:
      if (Cursor{event.body}.byte() == 0) xa_ = XaStep::prepare;  // else it commits in one phase
      if (xid_.empty() && !done_) throw Damage{"an XA PREPARE has no XA END"};
      return true;
    case EventType::intvar:
    case EventType::rand:
    case EventType::user_var: has_variables_ = true; return false;
    case EventType::begin_load_query:
    case EventType::append_block: return false;
    case EventType::delete_file: return !begun_;
    case EventType::execute_load_query: object_to_statement_format("LOAD DATA"); return !begun_;
    case EventType::incident: {
      Cursor cursor{event.body};
      cursor.take(2);
      object(fmt::format("the source logged an incident, so changes may be missing from its log: {}",
                         cursor.at_end() ? "" : cursor.take(cursor.byte())),
             "bring the replica level with the source by other means");
      return true;
    }
    default:
      if (is_gtid_event(event.type) || is_remark(event)) return false;
      throw Damage{fmt::format("an event has the unknown type {}, and may not be passed over",
                               fmt::underlying(event.type))};
  }
}

bool Assembler::add_query(const Event& event) {
  QueryEvent query = QueryEvent::parse(event);
  if (event.type == EventType::compressed_query) query.sql = inflater_.inflate(query.sql);
  Bytes sql = query.sql;
  if (sql == "BEGIN" || sql.starts_with("XA START ")) {
    begun_ = true;
    return false;
  }
  if (sql == "COMMIT") return true;
  if (sql == "ROLLBACK") {
    rows_.start(place_.file->version);
    statement_.reset();
    return true;
  }
  if (done_ || no_effect_) return !begun_;

  if (take_prefix(sql, "XA END ")) {
    xid_ = xid_of(sql);
  } else if (const bool commits = take_prefix(sql, "XA COMMIT ");
             commits || take_prefix(sql, "XA ROLLBACK ")) {
    xa_ = commits ? XaStep::commit : XaStep::rollback;
    xid_ = xid_of(sql);
  } else if (take_prefix(sql, "SAVEPOINT ")) {
    rows_.set_savepoint(savepoint_name(sql));
  } else if (take_prefix(sql, "ROLLBACK TO ")) {
    rows_.roll_back_to(savepoint_name(sql));
  } else {
    add_statement(query);
  }
  return !begun_;
}

void Assembler::add_statement(const QueryEvent& query) {
  if (objection_) return;
  LoggedStatement statement = query.to_statement(place_.file->version);
  if (constexpr std::string_view suffix = " START TRANSACTION"; begun_ && statement.sql.ends_with(suffix)) {
    statement.sql.resize(statement.sql.size() - suffix.size());
  }
  const std::optional<schema::StatementKind> kind = kind_of(statement);
  if (begun_ && kind == schema::StatementKind::temporary) return;
  if (kind == schema::StatementKind::data_change || has_variables_ || statement_ || !rows_.empty()) {
    return object_to_statement_format(query.sql);
  }
  statement_ = std::move(statement);
}

void Assembler::object(std::string_view what, std::string_view advice) {
  if (!done_ && !objection_)
    objection_.emplace(fmt::format("at {}: {}", to_string(place_), what),
                       fmt::format("{}, and add {}", advice, skip_option(place_)));
}

void Assembler::object_to_statement_format(std::string_view sql) {
  object(fmt::format("a change is logged as a statement, not as rows: {}{}", sql.substr(0, most_quoted_bytes),
                     sql.size() > most_quoted_bytes ? "..." : ""),
         "set binlog_format = ROW for every session of the source, make this change on the replica by hand");
}

void Assembler::finish(Transaction& transaction) {
  open_ = false;
  transaction.place = place_;
  transaction.statement = std::exchange(statement_, std::nullopt);
  transaction.xa = xa_;
  transaction.xid = xa_ == XaStep::none ? std::string_view{} : std::string_view{xid_};
  rows_.finish(transaction, xa_ == XaStep::prepare);
}

}  // namespace rowcast::log
