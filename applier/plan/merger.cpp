// Collecting changes. merger_flush.cpp writes them out.
#include "plan/merger.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace rowcast::plan {
namespace {

using log::ChangeKind;

Origin origin_of(const Change& change) {
  return {change.binding, change.place, change.foreign_key_checks, change.check_constraints};
}

std::uint64_t hash_source_key(const Binding& binding, Cells cells, Cells fallback = {}) {
  std::size_t hash = 0;
  for (const std::size_t column : binding.converted_key) {
    const Cell cell = cells[column].present() || fallback.empty() ? cells[column] : fallback[column];
    boost::hash_combine(hash, std::hash<Bytes>{}(cell.bytes()));
  }
  return hash;
}

}  // namespace

Merger::Pending& Merger::pending_for(const ReplicaTable& table) {
  Pending*& pending = tables_by_id_[table.id];
  if (pending == nullptr) {
    if (tables_.size() < tables_by_id_.size()) tables_.emplace_back();
    pending = &tables_[tables_by_id_.size() - 1];
  }
  pending->table = &table;
  return *pending;
}

bool Merger::can_collect(const Change& change) const {
  const ReplicaTable& table = *change.binding->replica;
  if (table.stays_in_order || !change.check_constraints || change.diff_columns != nullptr ||
      change.binding->assigns_auto_increment)
    return false;
  if (change.kind == ChangeKind::erase && !table.references.empty()) return false;
  if (change.kind == ChangeKind::update &&
      changes_any(change.before, change.after, table.referenced_columns)) {
    return false;
  }
  if (table.has_key()) {
    // A generated key can change without the after image showing it.
    const auto is_generated = [&](std::size_t column) {
      return table.column(column).generated != schema::Generated::no;
    };
    if (!table.generated_columns.empty() && std::ranges::any_of(table.row_key.columns, is_generated))
      return false;
    return has_all(change.kind == ChangeKind::insert ? change.after : change.before, table.row_key.columns);
  }
  // A keyless update becomes a delete and an insert, which must lose nothing and upset no child.
  return table.references.empty() && !table.auto_increment && is_whole(change.before) &&
         is_whole(change.after);
}

void Merger::add(const Change& change) {
  if (!can_collect(change)) return add_in_order(change);
  const ReplicaTable& table = *change.binding->replica;
  Pending& pending = pending_for(table);
  if (table.has_foreign_keys() && pending.foreign_key_checks != change.foreign_key_checks) {
    flush_around(table);
    pending.foreign_key_checks = change.foreign_key_checks;
  }
  if (!table.has_key()) {
    if (change.kind != ChangeKind::insert)
      count_keyless(pending, change, change.before, change.before_image, false);
    if (change.kind != ChangeKind::erase)
      count_keyless(pending, change, change.after, change.after_image, true);
    return;
  }
  const auto collect = change.kind == ChangeKind::insert ? &Merger::collect_insert : &Merger::collect_change;
  if ((this->*collect)(pending, change)) return;
  // The change does not follow from the collected ones, so the server must see both and judge.
  flush_around(table);
  if (!(this->*collect)(pending, change)) add_in_order(change);
}

void Merger::add_in_order(const Change& change) {
  flush_around(*change.binding->replica);
  plan_.add_change(origin_of(change), change.before_image, change.after_image, change.diff_columns);
}

bool Merger::is_settled(const Change& change) {
  const ReplicaTable& table = *change.binding->replica;
  return pending_for(table).moves.empty() && find(table, change.before) == none;
}

Merger::Index Merger::find(const ReplicaTable& table, Cells cells) {
  key_.assign(reinterpret_cast<const char*>(&table.id), sizeof table.id);
  if (table.has_key()) {
    for (const std::size_t column : table.row_key.columns) key_ += cells[column].bytes();
  } else {
    for (const Cell& cell : cells) (key_ += static_cast<char>(cell.state)) += cell.bytes();
  }
  // Two keys with one hash get the next free ones.
  for (std::uint64_t hash = std::hash<std::string>{}(key_);; ++hash) {
    slot_ = &rows_by_key_.try_emplace(hash, none).first->second;
    if (*slot_ == none) return none;
    if (rows_[*slot_].key == key_) return rows_[*slot_].written ? none : *slot_;
  }
}

// Takes the slot of the last find().
Merger::Index Merger::add_row(Pending& pending, const Change& change) {
  if (pending.rows.empty()) open_.push_back(&pending);
  *slot_ = rows_.size();
  pending.rows.push_back(*slot_);
  rows_.push_back({.origin = origin_of(change), .key = plan_.arena().copy(key_)});
  return *slot_;
}

void Merger::count_keyless(Pending& pending, const Change& change, Cells cells, Image image, bool is_insert) {
  Index index = find(*pending.table, cells);
  if (index == none) index = add_row(pending, change);
  Row& row = rows_[index];
  row.last = image;
  if (is_insert) {
    ++row.inserts;
  } else if (row.inserts > 0) {
    --row.inserts;
  } else {
    ++row.deletes;
  }
}

bool Merger::collect_insert(Pending& pending, const Change& change) {
  const Index earlier = find(*pending.table, change.after);
  if (earlier != none && !rows_[earlier].deleted) return false;
  const Index index = add_row(pending, change);
  if (earlier != none) rows_[earlier].successor = index;
  Row& row = rows_[index];
  row.inserted = true;
  row.last = change.after_image;
  row.source_last = change.source_after_image;
  row.source_key = hash_source_key(*change.binding, change.source_after);
  row.moves_before = pending.moves.size();
  if (pending.table->auto_increment) note_auto_increment(pending, index, change);
  return true;
}

void Merger::note_auto_increment(Pending& pending, Index index, const Change& change) {
  const std::size_t column = pending.table->auto_increment.value_or(0);
  const Bytes bytes = change.after[column].bytes();
  if (bytes.empty() ||
      (!pending.table->column(column).type.is_unsigned && static_cast<signed char>(bytes.back()) < 0)) {
    return;
  }
  std::uint64_t value = 0;  // the bits of a positive float are in the same order
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  if (value <= pending.highest_value) return;
  pending.highest_value = value;
  pending.highest_row = index;
  pending.highest_image = change.after_image;
}

bool Merger::collect_change(Pending& pending, const Change& change) {
  const ReplicaTable& table = *pending.table;
  const bool is_update = change.kind == ChangeKind::update;
  const bool moves_key = is_update && changes_any(change.before, change.after, table.row_key.columns);
  if (moves_key) {
    other_cells_.assign(change.before.begin(), change.before.end());
    for (const std::size_t column : table.row_key.columns) {
      if (change.after[column].present()) other_cells_[column] = change.after[column];
    }
    const Index occupant = find(table, other_cells_);
    if (occupant != none && !rows_[occupant].deleted) return false;
  }

  Index index = find(table, change.before);
  if (index != none && !agrees(rows_[index], change)) return false;
  // An inserted row that changes its key would never show that the first key was free.
  if (index != none && moves_key && rows_[index].inserted) return false;
  if (index == none) {
    index = add_row(pending, change);
    rows_[index].original = change.before_image;
  }
  Row& row = rows_[index];
  row.origin = origin_of(change);
  if (!is_update) {
    row.deleted = true;
    for (Index move = row.last_move; move != none; move = pending.moves[move].previous)
      pending.moves[move].before = {};
    return true;
  }

  if (!row.inserted && !row.first.exists()) row.first = change.before_image;
  row.last = row.last.exists() ? overlay(table, row.last, change) : change.after_image;
  row.source_last = change.source_after_image;
  row.source_key = hash_source_key(*change.binding, change.source_after, change.source_before);
  if (!row.inserted && changes_any(change.before, change.after, table.unique_columns))
    collect_move(pending, index, change);
  if (moves_key) {
    // The old key keeps its slot, with a stand-in that only says that the row is gone.
    const Bytes old_key = row.key;
    *slot_ = rows_.size();
    rows_.push_back({.key = old_key, .deleted = true});
    pending.rows.push_back(*slot_);
    find(table, other_cells_);
    *slot_ = index;
    rows_[index].key = plan_.arena().copy(key_);
  }
  return true;
}

void Merger::collect_move(Pending& pending, Index index, const Change& change) {
  Row& row = rows_[index];
  pending.moves.push_back({origin_of(change), row.first, row.last, row.last_move});
  ++move_count_;
  row.last_move = pending.moves.size() - 1;
  row.first = {};
  row.last = {};
}

// Equal keys on the replica do not make two changes one row's: 'abc1' and 'abc2' may both have been cut to
// 'abc'. Nor does a row that a cascade has changed in between follow from its last image.
bool Merger::agrees(const Row& row, const Change& change) {
  const Binding& binding = *change.binding;
  if (row.deleted || row.origin.binding != &binding || !row.source_last.exists()) return false;
  if (row.source_key != hash_source_key(binding, change.source_before)) return false;
  const std::size_t bitmap = typeconv::bitmap_bytes(binding.map->widths.size());
  if (row.source_last.bytes == change.source_before_image.bytes &&
      Bytes{row.source_last.present, bitmap} == Bytes{change.source_before_image.present, bitmap}) {
    return true;
  }
  split(row.source_last, binding.map->widths, cells_);
  return std::ranges::equal(cells_, change.source_before, [](const Cell& a, const Cell& b) {
    return !a.present() || !b.present() || a == b;
  });
}

Image Merger::overlay(const ReplicaTable& table, Image earlier, const Change& change) {
  if (is_whole(change.after)) return change.after_image;
  split(earlier, table.widths, cells_);
  for (const std::size_t column : table.generated_columns) cells_[column] = {};  // they may be out of date
  for (std::size_t column = 0; column < cells_.size(); ++column) {
    if (change.after[column].present()) cells_[column] = change.after[column];
  }
  return store(cells_, plan_.arena());
}

void Merger::clear() {
  for (Pending* pending : open_) *pending = {};
  open_.clear();
  rows_.clear();
  rows_by_key_.clear();
  tables_by_id_.clear();
  move_count_ = 0;
}

std::size_t Merger::size_bytes() const {
  constexpr std::size_t row_bytes = sizeof(Row) + sizeof(Sorted) + sizeof(Operation) + 64;
  return rows_.size() * row_bytes + move_count_ * (sizeof(Move) + sizeof(Operation));
}

}  // namespace rowcast::plan
