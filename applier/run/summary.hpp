#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "base/json.hpp"
#include "log/progress.hpp"
#include "plan/batch.hpp"
#include "plan/tally.hpp"
#include "run/gauges.hpp"

namespace rowcast::run {

// What a run did, or in a dry run would do.
struct Summary {
  plan::Tally tally;
  std::optional<log::Progress> progress;
  std::uint64_t batches = 0;
  std::uint64_t replayed_batches = 0;  // rolled back, and run again by the referee
  std::uint64_t statements_run = 0;
  std::uint64_t statements_skipped = 0;
  std::vector<std::string> skipped_transactions;
  std::size_t prepared_transactions = 0;
  std::set<std::string> filtered_tables;
  Gauges gauges;

  std::set<std::string> conversions;
  std::set<std::string> dropped_columns;
  std::map<std::string, std::set<std::string>> assumptions;  // what was assumed, and of which tables

  void note(const plan::Binding& binding);
  // For transactions that are done, in log order.
  void add(const plan::Tally& done, log::Progress after, const plan::Batch& batch, plan::Batch::Range range);
  // Says so, the first time for each reason. Any thread may call it.
  void note_sql_writer(std::string_view reason);
  [[nodiscard]] const std::set<std::string>& reasons_for_sql() const { return reasons_for_sql_; }

 private:
  std::mutex mutex_;
  std::set<std::string> reasons_for_sql_;
};

[[nodiscard]] std::string format_summary(const Summary& summary, std::chrono::duration<double> time,
                                         bool dry_run);
[[nodiscard]] JsonObject summary_as_json(const Summary& summary, std::chrono::duration<double> time,
                                         bool dry_run);

}  // namespace rowcast::run
