#include "plan/plan.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace rowcast::plan {

using Kind = Operation::Kind;

bool applies(const Computation& computation, Cells before, Cells after) {
  switch (computation.kind) {
    case Computation::Kind::default_value: return before.empty() && !after[computation.column].present();
    case Computation::Kind::generated: return !after[computation.column].present();
    case Computation::Kind::check: return before.empty() || changes_any(before, after, computation.inputs);
  }
  return false;
}

std::uint64_t hash_key(const ReplicaTable& table, const ContendedKey& key, Cells row) {
  std::size_t hash = key.salt;
  for (const std::size_t column : key.columns) {
    boost::hash_combine(hash,
                        std::hash<Bytes>{}(row[column].bytes().substr(table.widths[column].prefix_bytes)));
  }
  return hash;
}

Operation& Plan::start(const Origin& origin, Kind kind) {
  Operation& operation = operations_.emplace_back();
  operation.binding = origin.binding;
  operation.place = origin.place;
  operation.kind = kind;
  operation.foreign_key_checks = origin.foreign_key_checks || !origin.binding->replica->has_foreign_keys();
  operation.check_constraints = origin.check_constraints;
  operation.first_claim = claims_.size();
  return operation;
}

// A row that no key picks out could be any row, so its change claims the whole table.
void Plan::finish(Operation& operation) {
  const ReplicaTable& table = operation.table();
  const bool is_anonymous = operation.kind == Kind::insert
                                ? table.has_key() && !has_all(after_, table.row_key.columns)
                                : !table.has_key() || operation.lacks_key;
  const bool claims_table =
      is_anonymous || table.definition.system_versioned || operation.binding->assigns_auto_increment;
  claims_.push_back(claims_table ? Claim::exclusive(table.id) : Claim::shared(table.id));
  operation.claim_count = claims_.size() - operation.first_claim;
}

void Plan::add_change(const Origin& origin, Image before, Image after, const char* diff_columns) {
  const ReplicaTable& table = *origin.binding->replica;
  Operation& operation = start(origin, !before.exists() ? Kind::insert
                                       : after.exists() ? Kind::update
                                                        : Kind::erase);
  operation.diff_columns = diff_columns;
  split(before, table.widths, before_);
  split(after, table.widths, after_);

  if (before.exists()) operation.before = finding_image(table, operation, before);
  if (operation.kind == Kind::insert) operation.after = inserted_image(operation, after);
  if (operation.kind == Kind::update) operation.after = updated_image(operation);
  claim_changed_keys(table, operation);
  finish(operation);
}

void Plan::add_expectation(const Origin& origin, Kind kind, Image row) {
  const ReplicaTable& table = *origin.binding->replica;
  Operation& operation = start(origin, kind);
  operation.before = row;
  split(row, table.widths, before_);
  claim(table, table.row_key, before_, true);
  finish(operation);
}

Image Plan::finding_image(const ReplicaTable& table, Operation& operation, Image before) {
  operation.lacks_key = table.has_key() ? !has_all(before_, table.row_key.columns)
                                        : !table.server_matches_part && !is_whole(before_);
  // Without a key the server matches every column. 5.7 and MariaDB also need the old generated values, to
  // take them out of indexes.
  const bool needs_all = !table.has_key() || (!table.server_generates && !table.generated_columns.empty());
  if (needs_all || operation.lacks_key || table.definition.system_versioned) return before;
  trimmed_.assign(before_.size(), Cell{});
  for (const std::size_t column : table.row_key.columns) trimmed_[column] = before_[column];
  return store(trimmed_, arena_);
}

Image Plan::inserted_image(Operation& operation, Image after) {
  const Binding& binding = *operation.binding;
  const ReplicaTable& table = operation.table();
  const bool drops_generated = table.server_generates && !table.generated_columns.empty();
  const auto is_left_out = [&](const auto& constant) { return !after_[constant.first].present(); };
  operation.lacks_values = binding.assigns_auto_increment ||
                           std::ranges::any_of(binding.computations, [&](const Computation& wanted) {
                             return applies(wanted, {}, after_);
                           });
  if (!drops_generated && !after.bytes.empty() &&
      std::ranges::none_of(binding.constant_defaults, is_left_out)) {
    return after;
  }

  trimmed_ = after_;
  for (const auto& constant : binding.constant_defaults) {
    if (is_left_out(constant)) trimmed_[constant.first] = Cell::of(constant.second);
  }
  if (drops_generated) {
    for (const std::size_t column : table.generated_columns) trimmed_[column] = {};
  }
  return store(trimmed_, arena_);
}

Image Plan::updated_image(Operation& operation) {
  const ReplicaTable& table = operation.table();
  operation.lacks_values =
      std::ranges::any_of(operation.binding->computations,
                          [&](const Computation& wanted) { return applies(wanted, before_, after_); });
  trimmed_ = after_;
  if (table.server_generates) {
    for (const std::size_t column : table.generated_columns) trimmed_[column] = {};
  }
  const bool needs_all = operation.lacks_values || operation.diff_columns != nullptr ||
                         table.definition.system_versioned ||
                         (!table.server_generates && !table.generated_columns.empty());
  if (!needs_all) {
    for (std::size_t column = 0; column < trimmed_.size(); ++column) {
      if (trimmed_[column] == before_[column]) trimmed_[column] = {};
    }
  }
  // An update that changes nothing still shows that its row exists, by setting the key to what it is.
  if (std::ranges::none_of(trimmed_, &Cell::present)) return operation.before;
  return store(trimmed_, arena_);
}

void Plan::claim_changed_keys(const ReplicaTable& table, const Operation& operation) {
  const bool is_update = operation.kind == Kind::update;
  const auto claim_if_changed = [&](const ContendedKey& key, bool exclusive) {
    if (is_update && !changes_any(before_, after_, key.columns)) return;
    claim(table, key, before_, exclusive);
    claim(table, key, is_update ? trimmed_ : after_, exclusive);
  };
  if (is_update) {
    trimmed_ = after_;
    for (std::size_t column = 0; column < trimmed_.size(); ++column) {
      if (!trimmed_[column].present()) trimmed_[column] = before_[column];
    }
    if (!changes_any(before_, after_, table.row_key.columns)) claim(table, table.row_key, before_, true);
  }
  claim_if_changed(table.row_key, true);
  for (const ContendedKey& key : table.other_keys) claim_if_changed(key, true);
  for (const ContendedKey& key : table.parent_keys) claim_if_changed(key, false);

  if (operation.kind == Kind::erase ||
      (is_update && changes_any(before_, after_, table.referenced_columns))) {
    for (const TableId reached : table.cascade_reach) claims_.push_back(Claim::exclusive(reached));
  }
}

// A value that the image lacks, or that only a collation makes equal, goes unclaimed. The server then answers
// with an error or a lock wait, never a wrong row, and the batch is run again in its turn.
void Plan::claim(const ReplicaTable& table, const ContendedKey& key, Cells row, bool exclusive) {
  if (row.empty() || key.columns.empty()) return;
  if (!std::ranges::all_of(key.columns, [&](std::size_t column) { return row[column].has_value(); })) return;
  const std::uint64_t hash = hash_key(table, key, row);
  claims_.push_back(exclusive ? Claim::exclusive(hash) : Claim::shared(hash));
}

void Plan::group_updates_by_columns(std::size_t first) {
  if (operations_.size() - first < 3) return;
  const std::size_t size = typeconv::bitmap_bytes(operations_[first].table().widths.size());
  std::stable_sort(operations_.begin() + static_cast<std::ptrdiff_t>(first), operations_.end(),
                   [&](const Operation& a, const Operation& b) {
                     return Bytes{a.after.present, size} < Bytes{b.after.present, size};
                   });
}

void Plan::clear_operations() {
  operations_.clear();
  claims_.clear();
}

}  // namespace rowcast::plan
