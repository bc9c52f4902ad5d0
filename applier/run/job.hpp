#pragma once

#include <functional>
#include <optional>
#include <string>

#include "log/reader.hpp"
#include "schema/catalog.hpp"
#include "typeconv/pairing.hpp"
#include "typeconv/policy.hpp"

namespace rowcast::run {

enum class DdlMode : std::uint8_t { apply, skip, stop };

// What the operator asked of `rowcast apply`.
struct Job {
  log::Input input;
  log::Range range;
  std::optional<client::Endpoint> replica;
  std::optional<schema::Catalog> replica_schema;                        // in its place, for a dry run
  std::function<schema::Catalog(schema::ServerVersion)> source_schema;  // read as the log's server would
  std::optional<typeconv::Policy> policy;                               // unset for the replica's own
  typeconv::PairingRules pairing;
  DdlMode ddl = DdlMode::apply;
  log::GtidSet skip_gtids;
  std::vector<std::string> skip_positions;
  std::string channel = "default";
  std::string loss_log;
  std::size_t workers = 2;
  std::size_t memory_bytes = std::size_t{1} << 30U;
  bool plain = false;
  bool dry_run = false;
};

// How --memory is shared out. Each lane holds a batch and a plan, and the reader fills one more batch.
struct Budget {
  explicit Budget(const Job& job);

  std::size_t batch_bytes;        // a batch closes once it has this much
  std::size_t transaction_bytes;  // a larger transaction goes to a spool
  std::size_t plan_bytes;
};

}  // namespace rowcast::run
