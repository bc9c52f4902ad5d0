#include "plan/batch.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace rowcast::plan {
namespace {

template <typename Item>
std::span<const Item> run_of(const Batch& batch, const std::vector<Item>& items, Batch::Range range,
                             std::size_t Batch::Transaction::*first) {
  if (range.size() == 0) return {};
  const std::size_t begin = batch.transactions[range.begin].*first;
  const std::size_t end =
      range.end < batch.transactions.size() ? batch.transactions[range.end].*first : items.size();
  return std::span{items}.subspan(begin, end - begin);
}

}  // namespace

std::span<const log::RowsEvent> Batch::events_of(Range range) const {
  return run_of(*this, events, range, &Transaction::first_event);
}

std::span<const Binding* const> Batch::bindings_of(Range range) const {
  return run_of(*this, bindings, range, &Transaction::first_binding);
}

std::span<const StateWrite> Batch::writes_of(Range range) const {
  return run_of(*this, writes, range, &Transaction::first_write);
}

log::Progress Batch::progress_after(Range range) const {
  if (range.end == transactions.size() && last_progress) return *last_progress;
  log::Progress progress = first_progress;
  for (std::size_t index = 1; index < range.end; ++index) progress.advance(transactions[index].place);
  return progress;
}

std::vector<const ReplicaTable*> Batch::tables_of(Range range) const {
  boost::unordered_flat_set<const ReplicaTable*> seen;
  std::vector<const ReplicaTable*> tables;
  for (const Binding* binding : bindings_of(range)) {
    if (binding != nullptr && seen.insert(binding->replica.get()).second)
      tables.push_back(binding->replica.get());
  }
  return tables;
}

void Batch::clear(std::size_t keep_bytes) {
  arena.clear(keep_bytes);
  transactions.clear();
  events.clear();
  bindings.clear();
  writes.clear();
  spooled_bytes = 0;
  last_progress.reset();
}

}  // namespace rowcast::plan
