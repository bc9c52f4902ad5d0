#include "log/row_collector.hpp"

#include <algorithm>
#include <array>

#include "schema/table.hpp"

namespace rowcast::log {
namespace {

constexpr std::size_t table_id_bytes = 6;
constexpr unsigned statement_end_flag = 1;
constexpr unsigned no_foreign_key_checks_flag = 2;
constexpr unsigned logs_cascades_flag = 0x10;         // MySQL's
constexpr unsigned no_check_constraints_flag = 0x80;  // MariaDB's

struct RowsFormat {
  bool is_rows = false;
  ChangeKind kind = ChangeKind::insert;
  bool has_extra_data = false;
  bool compressed = false;
};

// By event type. Each family numbers its insert, update and delete in a row.
constexpr std::array<RowsFormat, 256> rows_formats = [] {
  std::array<RowsFormat, 256> formats{};
  for (const ChangeKind kind : {ChangeKind::insert, ChangeKind::update, ChangeKind::erase}) {
    const auto after = [kind](EventType first) {
      return static_cast<std::size_t>(first) + static_cast<std::size_t>(kind);
    };
    formats[after(EventType::write_rows_v1)] = {true, kind, false, false};
    formats[after(EventType::write_rows)] = {true, kind, true, false};
    formats[after(EventType::compressed_write_rows_v1)] = {true, kind, false, true};
    formats[after(EventType::compressed_write_rows)] = {true, kind, true, true};
  }
  formats[static_cast<std::size_t>(EventType::partial_update_rows)] = {true, ChangeKind::update, true, false};
  return formats;
}();

const RowsFormat& rows_format(EventType type) { return rows_formats[static_cast<std::size_t>(type)]; }

bool names_no_column(const char* bitmap, std::size_t columns) {
  for (std::size_t column = 0; bitmap != nullptr && column < columns; ++column) {
    if (typeconv::test_bit(bitmap, column)) return false;
  }
  return true;
}

}  // namespace

bool is_rows_event(EventType type) { return rows_format(type).is_rows; }

bool ends_statement(const Event& rows_event) {
  Cursor cursor{rows_event.body};
  cursor.take(table_id_bytes);
  return (cursor.read<std::uint16_t>() & statement_end_flag) != 0;
}

void RowCollector::use(Arena& arena) {
  arena_ = &arena;
  first_mark_ = arena.mark();
}

void RowCollector::leave_arena() {
  if (!events_.empty()) spill();
  // What they point at is not in the next arena.
  for (Mark& savepoint : savepoints_) savepoint.events = 0;
}

void RowCollector::drop_from_arena() {
  if (!events_.empty()) arena_->rewind(first_mark_);
  events_.clear();
}

void RowCollector::spill() {
  spool_ = std::make_shared<Spool>();
  for (const RowsEvent& event : events_) spool_->append(event);
  drop_from_arena();
}

void RowCollector::start(schema::ServerVersion version) {
  drop_from_arena();
  version_ = version;
  mapped_.clear();
  cache_.trim(version);
  tables_.clear();
  spool_.reset();
  size_ = 0;
  savepoints_.clear();
}

void RowCollector::map_table(const Event& event) {
  Cursor cursor{event.body};
  const std::uint64_t id = cursor.number(table_id_bytes);
  mapped_.push_back({id, &cache_.find(cursor.rest(), version_)});
}

std::uint32_t RowCollector::index_of(std::uint64_t table_id) {
  const auto mapped = std::ranges::find(mapped_.rbegin(), mapped_.rend(), table_id, &MappedTable::id);
  if (mapped == mapped_.rend()) throw Damage{"a rows event has no table map"};
  TableMapCache::Entry& entry = *mapped->entry;
  if (entry.index >= tables_.size() || tables_[entry.index] != entry.map) {
    entry.index = static_cast<std::uint32_t>(tables_.size());
    tables_.push_back(entry.map);
  }
  return entry.index;
}

// body := table_id:6 flags:2 [size:2 extra_data] column_count bitmap [bitmap] rows
void RowCollector::add_rows(const Event& event, std::uint64_t offset) {
  const RowsFormat& format = rows_format(event.type);
  Cursor cursor{event.body};
  const std::uint64_t table_id = cursor.number(table_id_bytes);
  const unsigned flags = cursor.read<std::uint16_t>();
  if (format.has_extra_data) cursor.take(cursor.read<std::uint16_t>() - std::uint64_t{2});
  const std::uint64_t columns = cursor.packed();

  RowsEvent rows{.timestamp = event.timestamp,
                 .offset = offset,
                 .kind = format.kind,
                 .foreign_key_checks = (flags & no_foreign_key_checks_flag) == 0,
                 .check_constraints = !version_.is_mariadb() || (flags & no_check_constraints_flag) == 0,
                 .partial_json = event.type == EventType::partial_update_rows,
                 .logs_cascades = !version_.is_mariadb() && (flags & logs_cascades_flag) != 0,
                 .ends_statement = (flags & statement_end_flag) != 0,
                 .bitmap_bytes = static_cast<std::uint32_t>(typeconv::bitmap_bytes(columns))};
  if (columns > std::uint64_t{8} * event.body.size()) throw Damage{"a rows event has too many columns"};
  if (rows.kind != ChangeKind::insert) rows.before_columns = cursor.take(rows.bitmap_bytes).data();
  if (rows.kind != ChangeKind::erase) rows.after_columns = cursor.take(rows.bitmap_bytes).data();
  rows.rows = format.compressed ? inflater_.inflate(cursor.rest()) : cursor.rest();

  // An event with columns and no bytes is there only to end its statement.
  const bool has_row = !rows.rows.empty() || (columns != 0 && rows.kind == ChangeKind::insert &&
                                              names_no_column(rows.after_columns, columns));
  if (has_row) {
    rows.table = index_of(table_id);
    if (columns != tables_[rows.table]->widths.size()) {
      throw Damage{"a rows event and its table map differ in their number of columns"};
    }
    keep(rows);
  }
  if ((flags & statement_end_flag) != 0) mapped_.clear();
}

void RowCollector::keep(RowsEvent& event) {
  size_ += Spool::size_of(event);
  if (!spool_ && size_ > most_arena_bytes_) spill();
  if (spool_) return spool_->append(event);
  for (const char** columns : {&event.before_columns, &event.after_columns}) {
    if (*columns != nullptr) *columns = arena_->copy({*columns, event.bitmap_bytes}).data();
  }
  event.rows = arena_->copy(event.rows);
  events_.push_back(event);
}

// A name that is used again hides the older savepoint. With nothing between the two, it replaces it.
void RowCollector::set_savepoint(std::string name) {
  if (!savepoints_.empty() && savepoints_.back().name == name) savepoints_.pop_back();
  savepoints_.push_back({std::move(name), tables_.size(), events_.size(), size_, arena_->mark()});
}

void RowCollector::roll_back_to(std::string_view name) {
  const auto found = std::find_if(savepoints_.rbegin(), savepoints_.rend(), [name](const Mark& mark) {
    return schema::same_column_name(mark.name, name);
  });
  if (found == savepoints_.rend())
    throw Damage{"a transaction rolls back to a savepoint that it did not set"};
  size_ = found->size;
  tables_.resize(found->tables);
  if (spool_) {
    spool_->truncate(size_);
  } else {
    arena_->rewind(found->events == 0 ? first_mark_ : found->arena);
    events_.resize(found->events);
  }
  savepoints_.erase(found.base(), savepoints_.end());
}

void RowCollector::finish(Transaction& transaction, bool always_spool) {
  if (always_spool && !spool_) spill();
  if (spool_ && !always_spool && size_ <= most_arena_bytes_) {
    spool_->read_events(0, SIZE_MAX, *arena_, events_);
    spool_.reset();
  }
  if (spool_) {
    for (const auto& table : tables_) spool_->append(*table);
  }
  transaction.spool = std::move(spool_);
  // A swap hands each side the other's storage, so neither allocates.
  transaction.tables.swap(tables_);
  transaction.events.swap(events_);
  tables_.clear();
  events_.clear();
}

}  // namespace rowcast::log
