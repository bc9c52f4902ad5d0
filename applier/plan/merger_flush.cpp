// Writing collected changes to the plan.
#include <algorithm>
#include <array>

#include "plan/merger.hpp"

namespace rowcast::plan {
namespace {

using schema::TypeKind;

// The first bytes of a key, arranged so that they compare roughly as the index does. Only speed depends on
// it.
std::array<std::uint64_t, 2> sort_prefix(const ReplicaTable& table, Bytes key) {
  std::array<unsigned char, 16> prefix{};
  std::size_t used = 0;
  key.remove_prefix(sizeof(TableId));
  for (const std::size_t column : table.row_key.columns) {
    const typeconv::Width width = table.widths[column];
    const schema::ColumnType& type = table.column(column).type;
    const Bytes value =
        width.prefix_bytes > 0 ? key.substr(width.prefix_bytes) : key.substr(0, width.fixed_bytes);
    const bool little_endian =
        type.kind == TypeKind::integer || type.kind == TypeKind::date || type.has_labels();
    const std::size_t start = used;
    for (std::size_t byte = 0; byte < value.size() && used < prefix.size(); ++byte) {
      prefix[used++] = value[little_endian ? value.size() - 1 - byte : byte];
    }
    if (type.kind == TypeKind::integer && !type.is_unsigned && start < used) prefix[start] ^= 0x80U;
    if (width.prefix_bytes > 0) break;
    key.remove_prefix(value.size());
  }
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), prefix.data(), prefix.size());
  return {__builtin_bswap64(words[0]), __builtin_bswap64(words[1])};
}

}  // namespace

void Merger::flush_all() {
  std::ranges::stable_sort(open_, {}, [](const Pending* pending) { return pending->table->ancestor_count; });
  for (Pending* pending : open_) flush(*pending);
  open_.clear();
}

void Merger::flush_around(const ReplicaTable& table) {
  const auto concerned = std::partition(open_.begin(), open_.end(), [&](const Pending* pending) {
    return !std::ranges::binary_search(table.barrier_tables, pending->table->id);
  });
  std::sort(concerned, open_.end(), [](const Pending* a, const Pending* b) {
    return a->table->ancestor_count < b->table->ancestor_count;
  });
  std::for_each(concerned, open_.end(), [&](Pending* pending) { flush(*pending); });
  open_.erase(concerned, open_.end());
}

void Merger::flush(Pending& pending) {
  pending.table->has_key() ? flush_keyed(pending) : flush_keyless(pending);
  for (const Index index : pending.rows) rows_[index].written = true;
  pending.rows.clear();
  pending.moves.clear();
  pending.highest_row = none;
  pending.highest_value = 0;
}

void Merger::flush_keyless(Pending& pending) {
  for (const Index index : pending.rows) {
    const Row& row = rows_[index];
    for (Index count = 0; count < row.deletes; ++count) plan_.add_change(row.origin, row.last, {});
  }
  for (const Index index : pending.rows) {
    const Row& row = rows_[index];
    for (Index count = 0; count < row.inserts; ++count) plan_.add_change(row.origin, {}, row.last);
  }
}

void Merger::sort_rows(const Pending& pending) {
  sorted_.clear();
  for (const Index index : pending.rows) {
    if (rows_[index].origin.binding == nullptr) continue;  // a stand-in
    const auto [high, low] = sort_prefix(*pending.table, rows_[index].key);
    sorted_.push_back({high, low, index});
  }
  if (!std::ranges::is_sorted(sorted_)) std::ranges::sort(sorted_);
}

// A delete and an insert of one key are an update, if that sets every column and frees no unique value.
bool Merger::can_replace(const ReplicaTable& table, const Row& deleted) {
  if (deleted.successor == none || rows_[deleted.successor].deleted) return false;
  split(deleted.original, table.widths, other_cells_);
  split(rows_[deleted.successor].last, table.widths, cells_);
  return is_whole(cells_) && !changes_any(other_cells_, cells_, table.unique_columns);
}

void Merger::flush_keyed(Pending& pending) {
  const ReplicaTable& table = *pending.table;
  sort_rows(pending);

  // An insert that was undone has still used up its number, so the highest runs after all, at its place among
  // the moves, and is taken back.
  bool raises_counter = false;
  if (pending.highest_row != none) {
    const Row& row = rows_[pending.highest_row];
    split(pending.highest_image, table.widths, other_cells_);
    split(row.last, table.widths, cells_);
    raises_counter = row.deleted || changes_any(other_cells_, cells_, {table.auto_increment.value_or(0)});
  }
  const bool has_moves = raises_counter || !pending.moves.empty();

  for (const Sorted& entry : sorted_) {
    Row& row = rows_[entry.row];
    if (!row.deleted || row.inserted) continue;
    if (!has_moves && can_replace(table, row)) {
      rows_[row.successor].inserted = false;
      rows_[row.successor].first = row.original;
    } else {
      plan_.add_change(row.origin, row.original, {});
    }
  }

  const auto expect_absent = [&](const Row& row) {
    plan_.add_expectation(row.origin, Operation::Kind::expect_absent, row.last);
  };
  // Without moves, the key of an insert that was undone must be free now. With them, it may have been taken
  // since.
  std::vector<const Row*> undone;
  for (const Sorted& entry : sorted_) {
    const Row& row = rows_[entry.row];
    if (row.inserted && row.deleted) undone.push_back(&row);
  }
  std::ranges::stable_sort(undone, {}, &Row::moves_before);
  auto next_undone = undone.begin();
  for (std::size_t move = 0; move <= pending.moves.size(); ++move) {
    for (; next_undone != undone.end() && (*next_undone)->moves_before == move; ++next_undone) {
      expect_absent(**next_undone);
    }
    if (raises_counter && rows_[pending.highest_row].moves_before == move) {
      plan_.add_change(rows_[pending.highest_row].origin, {}, pending.highest_image);
      plan_.add_change(rows_[pending.highest_row].origin, pending.highest_image, {});
    }
    if (move < pending.moves.size() && pending.moves[move].before.exists()) {
      plan_.add_change(pending.moves[move].origin, pending.moves[move].before, pending.moves[move].after);
    }
  }

  const std::size_t first_update = plan_.operations().size();
  for (const Sorted& entry : sorted_) {
    const Row& row = rows_[entry.row];
    if (!row.deleted && row.first.exists()) plan_.add_change(row.origin, row.first, row.last);
  }
  plan_.group_updates_by_columns(first_update);

  for (const Sorted& entry : sorted_) {
    const Row& row = rows_[entry.row];
    if (row.inserted && !row.deleted) plan_.add_change(row.origin, {}, row.last);
  }
}

}  // namespace rowcast::plan
