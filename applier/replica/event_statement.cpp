// The events are those of MySQL 5.7 without checksums, which every supported server reads.
//   header     := timestamp(4) type(1) server-id(4) length(4) next-position(4) flags(2)
//   table map  := header table-number(6) flags(2) body
//   rows event := header table-number(6) flags(2) extra-length(2) packed(columns) bitmap [bitmap] image*
#include "replica/event_statement.hpp"

#include <algorithm>
#include <array>

#include "typeconv/byte_order.hpp"
#include "typeconv/values/base64.hpp"

namespace rowcast::replica {
namespace {

using plan::Operation;
using typeconv::Buffer;
using typeconv::Bytes;

enum EventType : std::uint8_t {
  format_description_event = 15,
  table_map_event = 19,
  write_rows_event = 30,
  update_rows_event = 31,
  delete_rows_event = 32,
  partial_update_rows_event = 39,
};

constexpr std::size_t header_bytes = 19;
constexpr std::size_t length_offset = 9;
constexpr std::size_t rows_flags_offset = header_bytes + 6;
constexpr std::uint8_t statement_end_flag = 1;
constexpr std::uint8_t no_foreign_key_checks_flag = 2;
constexpr std::size_t most_tables = 32;  // the server opens them all before the first row

using typeconv::append;
using typeconv::append_little;

void append_header(std::uint8_t type, std::uint32_t timestamp, std::uint32_t server_id, Buffer& out) {
  append_little(timestamp, 4, out);
  append_little(type, 1, out);
  append_little(server_id, 4, out);
  append_little(0, 8, out);
  append_little(0, 2, out);
}

void set_length(std::size_t start, Buffer& out) {
  const auto length = static_cast<std::uint32_t>(out.size() - start);
  std::memcpy(out.data() + start + length_offset, &length, sizeof length);
}

EventType type_of(const Operation& operation) {
  if (operation.kind == Operation::Kind::insert) return write_rows_event;
  if (operation.kind == Operation::Kind::erase) return delete_rows_event;
  return operation.diff_columns != nullptr ? partial_update_rows_event : update_rows_event;
}

Bytes bitmap_of(plan::Image image, const plan::ReplicaTable& table) {
  return image.exists() ? Bytes{image.present, typeconv::bitmap_bytes(table.widths.size())} : Bytes{};
}

void wrap(Bytes events, Buffer& sql) {
  sql.clear();
  append("BINLOG '", sql);
  typeconv::append_base64(events, sql);
  sql.push_back('\'');
}

}  // namespace

std::string EventStatement::format_description() const {
  std::array<char, 50> version{"5.7.44-rowcast"};
  std::array<char, partial_update_rows_event> post_header_bytes{};
  post_header_bytes[format_description_event - 1] = 2 + version.size() + 4 + 1 + post_header_bytes.size();
  post_header_bytes[table_map_event - 1] = 8;
  for (const EventType type :
       {write_rows_event, update_rows_event, delete_rows_event, partial_update_rows_event}) {
    post_header_bytes[type - 1] = 10;
  }
  Buffer event;
  append_header(format_description_event, 0, server_id_, event);
  append_little(4, 2, event);
  append({version.data(), version.size()}, event);
  append_little(0, 4, event);
  append_little(header_bytes, 1, event);
  append({post_header_bytes.data(), post_header_bytes.size()}, event);
  append_little(0, 5, event);  // no checksum algorithm, and no checksum
  set_length(0, event);
  Buffer sql;
  wrap(typeconv::view(event), sql);
  return fmt::to_string(sql);
}

std::size_t EventStatement::length_of(const Operation& operation) {
  constexpr std::size_t headers = 128;
  const plan::ReplicaTable& table = operation.table();
  const std::size_t added = headers + table.table_map.size() + table.widths.size() +
                            operation.before.bytes.size() + operation.after.bytes.size();
  return added / 3 * 4;
}

// The server takes the foreign key flag from a statement's first event, and with GTIDs refuses a mix of
// engines.
bool EventStatement::can_take(const Operation& operation) const {
  return rows_ == 0 ||
         (operation.foreign_key_checks == foreign_key_checks_ &&
          operation.table().is_transactional == table_->is_transactional && tables_.size() < most_tables);
}

bool EventStatement::continues_event(const Operation& operation) const {
  if (!takes_more_ || table_ != &operation.table() || kind_ != operation.kind ||
      operation.diff_columns != nullptr) {
    return false;
  }
  const Bytes before = bitmap_of(operation.before, *table_);
  const Bytes after = bitmap_of(operation.after, *table_);
  const char* const columns = events_.data() + columns_start_;
  return Bytes{columns, before.size()} == before && Bytes{columns + before.size(), after.size()} == after;
}

void EventStatement::add(const Operation& operation) {
  const bool is_empty = operation.before.bytes.empty() && operation.after.bytes.empty();
  if (is_empty || !continues_event(operation)) start_event(operation);
  append(operation.before.bytes, events_);
  if (operation.diff_columns != nullptr) append_diff_marks(operation);
  append(operation.after.bytes, events_);
  // A row of nothing but defaults has no bytes, so it can only be an event's one row.
  takes_more_ = !is_empty && operation.diff_columns == nullptr;
  ++rows_;
}

// An after image with diffs starts with the option for them, and one bit for each JSON column of the table.
void EventStatement::append_diff_marks(const Operation& operation) {
  std::string marks;
  std::size_t count = 0;
  for (std::size_t column = 0; column < table_->widths.size(); ++column) {
    if (table_->column(column).type.kind != schema::TypeKind::json) continue;
    marks.resize(typeconv::bitmap_bytes(++count));
    if (typeconv::test_bit(operation.diff_columns, column)) typeconv::set_bit(marks.data(), count - 1);
  }
  append_little(1, 1, events_);
  append(marks, events_);
}

std::uint64_t EventStatement::table_number(const Operation& operation) {
  const auto known = std::ranges::find(tables_, &operation.table());
  const std::uint64_t number = known - tables_.begin() + 1;
  if (known != tables_.end()) return number;
  tables_.push_back(&operation.table());
  append_table_map(number, operation.place->timestamp, operation.table().table_map, maps_);
  return number;
}

void EventStatement::append_table_map(std::uint64_t number, std::uint32_t timestamp, Bytes body,
                                      Buffer& out) const {
  const std::size_t start = out.size();
  append_header(table_map_event, timestamp, server_id_, out);
  append_little(number, 6, out);
  append_little(1, 2, out);  // BIT lengths are exact
  append(body, out);
  set_length(start, out);
}

void EventStatement::append_rows_header(std::uint8_t type, std::uint32_t timestamp, std::uint64_t table,
                                        std::uint8_t flags, Buffer& out) const {
  append_header(type, timestamp, server_id_, out);
  append_little(table, 6, out);
  append_little(flags, 2, out);
  append_little(2, 2, out);
}

std::string EventStatement::probe(const schema::TableName& name) const {
  const plan::ReplicaTable table{{name, {{.type{.length = 1}}}}, {}, {}, {}};
  Buffer events;
  append_table_map(1, 0, table.table_map, events);
  const std::size_t start = events.size();
  append_rows_header(write_rows_event, 0, 1, statement_end_flag, events);
  append("\x01\x01\x01", events);  // one column, which is present, and NULL
  set_length(start, events);
  Buffer sql;
  wrap(typeconv::view(events), sql);
  return fmt::to_string(sql);
}

void EventStatement::start_event(const Operation& operation) {
  end_event();
  table_ = &operation.table();
  kind_ = operation.kind;
  foreign_key_checks_ = operation.foreign_key_checks;
  event_start_ = events_.size();
  append_rows_header(type_of(operation), operation.place->timestamp, table_number(operation),
                     foreign_key_checks_ ? 0 : no_foreign_key_checks_flag, events_);
  append(plan::packed_count(table_->widths.size()), events_);
  columns_start_ = events_.size();
  append(bitmap_of(operation.before, *table_), events_);
  append(bitmap_of(operation.after, *table_), events_);
}

void EventStatement::end_event() {
  if (rows_ > 0) set_length(event_start_, events_);
}

std::string_view EventStatement::finish() {
  end_event();
  events_[event_start_ + rows_flags_offset] |= statement_end_flag;
  append(typeconv::view(events_), maps_);
  wrap(typeconv::view(maps_), sql_);
  clear();
  return typeconv::view(sql_);
}

void EventStatement::clear() {
  tables_.clear();
  maps_.clear();
  events_.clear();
  rows_ = 0;
  takes_more_ = false;
}

}  // namespace rowcast::replica
