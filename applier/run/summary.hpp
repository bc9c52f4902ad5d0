#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "log/progress.hpp"
#include "plan/binding.hpp"
#include "plan/tally.hpp"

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

  std::set<std::string> conversions;
  std::set<std::string> dropped_columns;
  std::map<std::string, std::set<std::string>> assumptions;  // what was assumed, and of which tables

  void note(const plan::Binding& binding);
};

[[nodiscard]] std::string format_summary(const Summary& summary, std::chrono::duration<double> time,
                                         bool dry_run);

}  // namespace rowcast::run
