#pragma once

#include <atomic>

#include "plan/filter.hpp"
#include "verify/report.hpp"

// Compares a source's rows, converted as `apply` would convert them, with a replica's. It never writes.
namespace rowcast::verify {

struct Job {
  BySide<client::Endpoint> servers;
  plan::Filter filter;
  typeconv::PairingRules pairing;
  std::size_t workers = 2;
  std::size_t most_listed = 100;      // for each table
  std::chrono::seconds patience{60};  // with a replica that is behind
};

// Any thread may read these during the run.
struct Counters {
  std::atomic<std::uint64_t> rows{0};
  std::atomic<std::uint64_t> estimated_rows{0};
};

[[nodiscard]] Report verify(Job job, Counters& counters);

}  // namespace rowcast::verify
