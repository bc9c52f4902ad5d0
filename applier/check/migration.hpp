#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/finding.hpp"
#include "schema/script.hpp"

namespace rowcast::check {

// One file of a migration, which is rolled out as a whole.
struct MigrationStep {
  std::string file;
  std::vector<std::pair<schema::Statement, schema::ScriptText>> statements;
};

[[nodiscard]] std::vector<MigrationStep> read_migration(const std::vector<std::string>& files,
                                                        const schema::SqlSession& session);

// The index of the file that `name` stands for: its path, its name, or the start of that, such as V7. Throws
// Failure.
[[nodiscard]] std::size_t find_step(const std::vector<std::string>& files, const std::string& name);

// Throws SqlError, with the statement's place.
void run_step(const MigrationStep& step, schema::Catalog& catalog);

struct Rollout {
  std::optional<Order> order;  // unset where either will do
  bool ddl_skipped = false;    // the source's own copy of a step never runs on the replica
  Severity fail_on = Severity::stops;
};

// Runs a step on both catalogs, and reports on the time in between, in both orders.
void judge_step(const MigrationStep& step, schema::Catalog& source, schema::Catalog& replica,
                const Applier& applier, const Rollout& rollout, Report& report);

}  // namespace rowcast::check
