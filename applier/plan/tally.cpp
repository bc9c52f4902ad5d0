#include "plan/tally.hpp"

namespace rowcast::plan {

void Tally::add(const Tally& later) {
  transactions += later.transactions;
  inserts += later.inserts;
  updates += later.updates;
  deletes += later.deletes;
  converted_rows += later.converted_rows;
  written_rows += later.written_rows;
  for (const auto& [key, more] : later.losses) {
    const auto [entry, is_new] = losses.try_emplace(key, more);
    if (!is_new) entry->second.count += more.count;
  }
}

}  // namespace rowcast::plan
