#include "plan/planner.hpp"

#include <algorithm>

namespace rowcast::plan {

void Planner::open(const Batch& batch, Batch::Range range, Order order) {
  reader_.open(batch, range);
  comparisons_.clear();
  order_ = order;
}

void Planner::plan_next() {
  merger_.clear();
  plan_.clear_operations();
  plan_.arena().clear(budget_bytes_);

  while (const Change* change = reader_.next(plan_.arena(), size_bytes() >= budget_bytes_)) {
    if (change->kind != log::ChangeKind::insert) compare_before_image(*change);
    order_ == Order::merged ? merger_.add(*change) : merger_.add_in_order(*change);
  }
  merger_.flush_all();
  reader_.tally().written_rows += std::ranges::count_if(plan_.operations(), &Operation::writes);
}

// What was assumed of the source is tested on the first few rows that can show it wrong.
void Planner::compare_before_image(const Change& change) {
  const Binding& binding = *change.binding;
  const bool suspect = binding.suspect.load(std::memory_order_relaxed);
  if (!suspect && binding.comparisons_made.load(std::memory_order_relaxed) >= Binding::comparisons_wanted)
    return;

  const Columns& key = binding.replica->row_key.columns;
  const auto tells = [&](std::size_t column) {
    return change.before[column].present() && std::ranges::find(key, column) == key.end();
  };
  if (key.empty() || !has_all(change.before, key) || std::ranges::none_of(binding.comparable_columns, tells))
    return;
  int& planned = comparisons_[&binding];
  if ((!suspect && planned == Binding::comparisons_wanted) || !merger_.is_settled(change)) return;
  ++planned;
  plan_.add_expectation({&binding, change.place}, Operation::Kind::expect_equal, change.before_image);
}

std::vector<Claim> table_claims(const Batch& batch) {
  std::vector<Claim> claims;
  for (const ReplicaTable* table : batch.tables_of(batch.whole())) {
    for (const TableId id : table->barrier_tables) claims.push_back(Claim::exclusive(id));
  }
  return claims;
}

}  // namespace rowcast::plan
