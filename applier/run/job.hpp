#pragma once

#include <functional>
#include <optional>
#include <string>

#include "log/reader.hpp"
#include "plan/filter.hpp"
#include "replica/settings.hpp"
#include "schema/catalog.hpp"
#include "typeconv/pairing.hpp"
#include "typeconv/policy.hpp"

namespace rowcast::run {

enum class DdlMode : std::uint8_t { apply, skip, stop };

// How fast the replica may be written to.
struct Pace {
  std::optional<std::size_t> rows_per_second;
  std::vector<client::Endpoint> watched;  // replicas further down
  std::size_t most_lag_seconds = 10;      // of those
};

// What the operator asked of `rowcast apply`.
struct Job {
  log::Input input;
  log::Range range;
  std::optional<client::Endpoint> replica;
  std::optional<schema::Catalog> replica_schema;                        // in its place, for a dry run
  std::function<schema::Catalog(schema::ServerVersion)> source_schema;  // read as the log's server would
  std::optional<typeconv::Policy> policy;                               // unset for the replica's own
  typeconv::PairingRules pairing;
  plan::Filter filter;
  Pace pace;
  DdlMode ddl = DdlMode::apply;
  replica::WriterChoice writer = replica::WriterChoice::events_where_safe;
  std::vector<log::GtidSet> skip_gtids;
  std::vector<std::string> skip_positions;
  std::string channel = "default";
  std::string loss_log;
  std::size_t workers = 2;
  std::size_t memory_bytes = std::size_t{1} << 30U;
  bool plain = false;
  bool dry_run = false;
  bool standby = false;
  std::optional<std::chrono::seconds> retry_time;

  // For `catch-up`: the transactions that the native channel has applied, or would pass over.
  std::function<bool(const log::Place&)> is_done;

  [[nodiscard]] bool skips(const log::Place& place) const;
};

// How --memory is shared out. Each lane holds a batch and a plan, and the reader fills one more batch.
struct Budget {
  explicit Budget(const Job& job);

  std::size_t batch_bytes;        // a batch closes once it has this much
  std::size_t transaction_bytes;  // a larger transaction goes to a spool
  std::size_t plan_bytes;
};

}  // namespace rowcast::run
