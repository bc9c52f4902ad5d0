#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "typeconv/native_applier.hpp"

namespace rowcast::check {

using typeconv::Outcome;

// The side that a migration runs on first.
enum class Order : std::uint8_t { replica_first, source_first };

// The outcomes, with a step between the first two for hazards that harm no value.
enum class Severity : std::uint8_t { difference, hazard, loses, stops, refuses, corrupts, never };

struct Place {
  std::string file;  // empty if not known
  std::size_t line = 0;
};

struct Finding {
  std::string_view rule;  // what kind of finding, as an accept comment names it
  Outcome outcome = Outcome::exact;
  std::string message;
  std::string fix;
  std::string column;  // empty for the table as a whole
  bool is_hazard = false;
  typeconv::Example example;
  std::string source_type;  // empty where that side has no such column
  std::string replica_type;
  std::optional<typeconv::Verdict> verdict;
  schema::TableName table;
  Place place;
  std::optional<std::size_t> step;  // in Report::steps
  Order order = Order::replica_first;
  bool accepted = false;
  bool fails = false;  // decides the exit code

  [[nodiscard]] Severity severity() const {
    if (outcome == Outcome::exact) return is_hazard ? Severity::hazard : Severity::difference;
    return static_cast<Severity>(static_cast<int>(outcome) + 1);
  }
};

// What an order of one step needs, so that every value is stored as it was.
struct Safety {
  bool safe = false;
  typeconv::Policy mode;
  bool needs_ddl_skipped = false;  // the source's own copy of the step must not run on the replica
};

struct Step {
  std::string file;
  Safety replica_first;
  Safety source_first;
};

struct Report {
  std::size_t table_count = 0;
  std::vector<Step> steps;
  std::vector<Finding> findings;

  [[nodiscard]] bool ok() const {
    return std::ranges::none_of(findings, [](const Finding& finding) { return finding.fails; });
  }
};

// What is being foretold.
struct Applier {
  bool native = false;  // of target.version, else rowcast
  typeconv::Policy policy;
  typeconv::PairingRules pairing;
  typeconv::Target target;
  schema::ServerVersion source_version;
};

// database.table, or the table alone where files name no database.
[[nodiscard]] inline std::string display_name(const schema::TableName& name) {
  return name.database.empty() ? name.table : to_string(name);
}

}  // namespace rowcast::check
