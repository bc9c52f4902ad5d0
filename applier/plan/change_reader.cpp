#include "plan/change_reader.hpp"

#include <algorithm>
#include <utility>

#include "typeconv/byte_order.hpp"
#include "typeconv/json_diff.hpp"
#include "typeconv/render.hpp"

namespace rowcast::plan {
namespace {

using log::ChangeKind;

// Spooled events are read a little at a time, so that a plan can end soon after it is full.
constexpr std::size_t spool_step_bytes = std::size_t{256} << 10U;

using typeconv::append;

void append_json(const schema::ColumnType& type, Cell cell, typeconv::Buffer& out) {
  if (!cell.has_value()) return append("null", out);
  typeconv::append_json(type, cell.bytes(), out);
}

}  // namespace

void ChangeReader::open(const Batch& batch, Batch::Range range) {
  batch_ = &batch;
  remaining_ = range;
  events_ = {};
  in_event_ = false;
  at_end_ = false;
  spooled_ = false;
  tally_ = {.transactions = range.size()};
  loss_lines_.reset();
}

// On MySQL 9.6 the delete inside a REPLACE leaves the children alone, so the replica must not cascade it
// either.
bool ChangeReader::is_uncascaded_replace() const {
  if (!event_->logs_cascades || event_->kind != ChangeKind::erase || event_->ends_statement) return false;
  return events_.empty() ||
         (events_.front().kind == ChangeKind::insert && events_.front().table == event_->table);
}

bool ChangeReader::open_next_event(Arena& arena) {
  while (events_.empty()) {
    if (spooled_ && spool_offset_ < transaction_->spool->size()) {
      spooled_events_.clear();
      spool_offset_ =
          transaction_->spool->read_events(spool_offset_, spool_step_bytes, arena, spooled_events_);
      events_ = spooled_events_;
      continue;
    }
    if (remaining_.size() == 0) return false;
    const std::size_t index = remaining_.begin++;
    transaction_ = &batch_->transactions[index];
    events_ = batch_->events_of({index, index + 1});
    spooled_ = transaction_->spool != nullptr;
    spool_offset_ = 0;
    deleted_rows_.clear();
  }
  event_ = &events_.front();
  if (event_->kind != ChangeKind::erase || !event_->logs_cascades) deleted_rows_.clear();
  events_ = events_.subspan(1);
  change_.binding = batch_->bindings[transaction_->first_binding + event_->table];
  change_.place = &transaction_->place;
  change_.kind = event_->kind;
  change_.foreign_key_checks = event_->foreign_key_checks && !is_uncascaded_replace();
  change_.check_constraints = event_->check_constraints;
  in_event_ = change_.binding != nullptr;
  if (in_event_) cursor_.open(*change_.binding->map, *event_);
  return true;
}

// Where rows point at each other in a ring, MySQL 9.6 logs the delete of the one that it started from twice.
bool ChangeReader::next_row() {
  const ReplicaTable& table = *change_.binding->replica;
  const bool may_repeat =
      event_->logs_cascades && event_->kind == ChangeKind::erase && table.stays_in_order && table.has_key();
  while (cursor_.next()) {
    if (!may_repeat || deleted_rows_.emplace(cursor_.before_image()).second) return true;
  }
  return false;
}

const Change* ChangeReader::next(Arena& arena, bool pause) {
  if (pause && !spooled_) return nullptr;
  try {
    while (!in_event_ || !next_row()) {
      in_event_ = false;
      if (pause && events_.empty()) return nullptr;
      at_end_ = !open_next_event(arena);
      if (at_end_) return nullptr;
    }
    convert(arena);
    if (!change_.binding->cascade_mismatches.empty()) refuse_mismatched_cascade();
  } catch (const typeconv::Refusal& refusal) {
    throw Stop{locate(*change_.place, change_.binding->source.name, refusal.what()),
               or_skip(refusal.advice(), *change_.place)};
  } catch (const typeconv::DamagedValue& damage) {
    throw Failure{locate(*change_.place, change_.binding->source.name,
                         fmt::format("the event at offset {} is damaged: {}", event_->offset, damage.what())),
                  "fetch the log from the source again"};
  }
  const ChangeKind kind = change_.kind;
  ++(kind == ChangeKind::insert   ? tally_.inserts
     : kind == ChangeKind::update ? tally_.updates
                                  : tally_.deletes);
  if (change_.binding->converts) ++tally_.converted_rows;
  return &change_;
}

void ChangeReader::convert(Arena& arena) {
  const Binding& binding = *change_.binding;
  change_.before = change_.source_before = cursor_.before();
  change_.after = change_.source_after = cursor_.after();
  change_.before_image = change_.source_before_image = {event_->before_columns, cursor_.before_image()};
  change_.after_image = change_.source_after_image = {event_->after_columns, cursor_.after_image()};
  change_.diff_columns = nullptr;
  kept_diffs_.clear();
  const bool has_diffs = event_->partial_json && !cursor_.diff_columns().empty();
  if (has_diffs) resolve_diffs(arena);

  const bool keeps_bytes = binding.conversion.keeps_bytes() && !has_diffs;
  const bool passes_through = keeps_bytes && binding.conversion.passes_through();
  const std::size_t count = binding.replica->widths.size();
  if (change_.kind != ChangeKind::insert && !passes_through) {
    binding.conversion.convert(change_.source_before, typeconv::ImageRole::before, before_);
    change_.before = Cells{before_.cells}.first(count);
    if (!keeps_bytes) change_.before_image = store(change_.before, arena);
  }
  if (change_.kind != ChangeKind::erase && !passes_through) {
    const bool is_insert = change_.kind == ChangeKind::insert;
    binding.conversion.convert(change_.source_after,
                               is_insert ? typeconv::ImageRole::inserted : typeconv::ImageRole::updated,
                               after_);
    for (const auto& [column, diffs] : kept_diffs_) after_.cells[column] = diffs;
    change_.after = Cells{after_.cells}.first(count);
    if (!keeps_bytes) change_.after_image = store(change_.after, arena);
    if (!after_.losses.empty()) count_losses();
  }
}

// Diffs become documents where the before image has the old one. The rest wait for the replica's own copy.
void ChangeReader::resolve_diffs(Arena& arena) {
  const Binding& binding = *change_.binding;
  const ReplicaTable& table = *binding.replica;
  resolved_.assign(change_.source_after.begin(), change_.source_after.end());
  change_.source_after = resolved_;
  change_.source_after_image = {};
  for (const std::size_t source : cursor_.diff_columns()) {
    const auto& pairs = binding.conversion.columns();
    const auto pair = std::ranges::find(pairs, source, &typeconv::ColumnConversion::source);
    const Cell diffs = std::exchange(resolved_[source], {});
    if (pair == pairs.end()) continue;
    // A keyless row is found by its bytes, and only the server lays a patched document out as the source did.
    const bool needs_layout =
        !table.has_key() && table.server_takes_diffs && pair->verdict == typeconv::Verdict::identical;
    if (change_.source_before[source].has_value() && !needs_layout) {
      text_.clear();
      typeconv::apply_json_diffs(change_.source_before[source].bytes(), diffs.bytes(), text_);
      resolved_[source] = Cell::of(arena.copy(typeconv::view(text_)));
      continue;
    }
    const schema::Column& column = table.column(pair - pairs.begin());
    if (pair->verdict != typeconv::Verdict::identical && pair->verdict != typeconv::Verdict::non_lossy) {
      throw typeconv::Refusal{
          fmt::format("column {}: the log has only a change to a JSON document, and the replica's "
                      "{} may not hold the whole of it",
                      schema::quote_name(column.name), to_sql(column.type)),
          "make the replica's column JSON or LONGTEXT, or log with binlog_row_image = FULL"};
    }
    kept_diffs_.emplace_back(pair - pairs.begin(), diffs);
  }
  if (kept_diffs_.empty()) return;
  const std::size_t size = typeconv::bitmap_bytes(table.widths.size());
  char* const bitmap = static_cast<char*>(std::memset(arena.allocate(size), 0, size));
  for (const auto& kept : kept_diffs_) typeconv::set_bit(bitmap, kept.first);
  change_.diff_columns = bitmap;
}

void ChangeReader::refuse_mismatched_cascade() const {
  if (change_.kind == ChangeKind::insert || !change_.foreign_key_checks) return;
  for (const Binding::CascadeMismatch& mismatch : change_.binding->cascade_mismatches) {
    if (mismatch.source_cascades && event_->logs_cascades) continue;
    const bool sets_off = change_.kind == ChangeKind::erase
                              ? mismatch.columns.empty()
                              : changes_any(change_.before, change_.after, mismatch.columns);
    if (sets_off) {
      throw typeconv::Refusal{
          fmt::format("row {}: {}", describe_row(*change_.binding->replica, change_.before), mismatch.what),
          "give the replica the same foreign key action as the source"};
    }
  }
}

void ChangeReader::count_losses() {
  const ReplicaTable& table = *change_.binding->replica;
  for (const typeconv::LostValue& lost : after_.losses) {
    const schema::Column& column = table.column(lost.column);
    auto entry = tally_.losses.find(std::tie(table.definition.name, column.name, lost.loss));
    if (entry == tally_.losses.end()) {
      const std::string example =
          fmt::format("{} became {} at {}",
                      display(change_.binding->conversion.columns()[lost.column].source_type, lost.original),
                      display(column.type, after_.cells[lost.column]), to_string(*change_.place));
      entry = tally_.losses
                  .try_emplace({table.definition.name, column.name, lost.loss}, Tally::Losses{0, example})
                  .first;
    }
    ++entry->second.count;
    if (logs_losses_) log_loss(lost);
  }
}

void ChangeReader::log_loss(const typeconv::LostValue& lost) {
  const ReplicaTable& table = *change_.binding->replica;
  const log::Place& place = *change_.place;
  text_.clear();
  const auto member = [&](std::string_view name, std::string_view value) {
    fmt::format_to(fmt::appender{text_}, "{}\"{}\":", text_.size() == 0 ? '{' : ',', name);
    value.empty() ? append("null", text_) : typeconv::append_json_string(value, text_);
  };
  member("position", fmt::format("{}:{}", place.file->name, place.start));
  member("gtid", place.gtid.empty() ? "" : to_string(place.gtid));
  member("database", table.definition.name.database);
  member("table", table.definition.name.table);
  member("column", table.column(lost.column).name);
  member("loss", to_string(lost.loss));

  append(",\"key\":{", text_);
  const std::size_t start = text_.size();
  for (std::size_t column = 0; column < change_.after.size(); ++column) {
    const Cell cell = change_.after[column].present() || change_.before.empty() ? change_.after[column]
                                                                                : change_.before[column];
    const Columns& key = table.row_key.columns;
    const bool shows_key = table.has_key() && change_.binding->conversion.columns()[key.front()].source;
    if (!cell.present() || (shows_key && std::ranges::find(key, column) == key.end())) continue;
    if (text_.size() > start) text_.push_back(',');
    typeconv::append_json_string(table.column(column).name, text_);
    text_.push_back(':');
    append_json(table.column(column).type, cell, text_);
  }
  append("},\"before\":", text_);
  append_json(change_.binding->conversion.columns()[lost.column].source_type, lost.original, text_);
  append(",\"after\":", text_);
  append_json(table.column(lost.column).type, after_.cells[lost.column], text_);
  append("}\n", text_);

  if (!loss_lines_) loss_lines_ = std::make_unique<log::Spool>();
  loss_lines_->append_raw(typeconv::view(text_));
}

}  // namespace rowcast::plan
