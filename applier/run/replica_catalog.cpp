#include "run/replica_catalog.hpp"

#include <algorithm>

#include "replica/errors.hpp"
#include "replica/settings.hpp"
#include "schema/server_catalog.hpp"
#include "typeconv/pairing.hpp"
#include "typeconv/time_zone.hpp"

namespace rowcast::run {

using schema::TableName;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds least_confirmation_pause{500};

ReplicaCatalog::ReplicaCatalog(client::Connection& server) : server_{&server}, catalog_{server.version()} {
  target_ = {server.version(),
             [&server, zone = std::make_shared<std::shared_ptr<const typeconv::TimeZone>>()] {
               if (!*zone) *zone = typeconv::read_time_zone(server);
               return *zone;
             }};
}

ReplicaCatalog::ReplicaCatalog(schema::Catalog schema)
    : catalog_{std::move(schema)}, target_{catalog_.version} {}

const schema::Table* ReplicaCatalog::find(const TableName& name) {
  if (server_ != nullptr && !fingerprints_.contains(name)) {
    // The fingerprint comes first: if the table is altered in between, it is the one that is out of date.
    const bool exists = !(fingerprints_[name] = replica::read_fingerprint(*server_, name)).empty();
    if (std::optional<schema::Table> table = exists ? schema::read_table(*server_, name) : std::nullopt) {
      catalog_.tables[name] = std::move(*table);
    }
  }
  if (server_ == nullptr && settle_database(catalog_, name)) graph_.reset();
  return catalog_.find(name);
}

bool ReplicaCatalog::is_stale(const TableName& name) {
  const auto known = fingerprints_.find(name);
  return !is_simulated_ && known != fingerprints_.end() &&
         known->second != replica::read_fingerprint(*server_, name);
}

void ReplicaCatalog::read_foreign_keys() {
  if (server_ != nullptr) {
    for (const TableName& child : schema::read_child_tables(*server_)) std::ignore = find(child);
  }
  graph_.emplace();
  for (const auto& [name, table] : catalog_.tables) graph_->set(table.name, table.foreign_keys);
  next_confirmation_ = Clock::now() + least_confirmation_pause;
}

void ReplicaCatalog::confirm_foreign_keys() {
  const Clock::time_point start = Clock::now();
  if (server_ == nullptr || is_simulated_ || !graph_ || start < next_confirmation_) return;
  std::vector<TableName> children = schema::read_child_tables(*server_);
  for (const auto& [name, table] : catalog_.tables) {
    if (!table.foreign_keys.empty() && std::ranges::find(children, table.name) == children.end())
      children.push_back(name);
  }
  for (const TableName& child : children) {
    if (!fingerprints_.contains(child) || is_stale(child)) throw replica::DefinitionChanged{child};
  }
  // On a server with very many tables this is slow, and is held to a fiftieth of the time.
  next_confirmation_ =
      start + std::max<Clock::duration>(least_confirmation_pause, 50 * (Clock::now() - start));
}

std::shared_ptr<const plan::ReplicaTable> ReplicaCatalog::table(const TableName& name) {
  if (const auto known = tables_.find(name); known != tables_.end()) return known->second;
  const schema::Table* definition = find(name);
  if (definition == nullptr) {
    throw typeconv::Refusal{"the replica has no such table",
                            "create it on the replica, with its rows, and run again"};
  }
  if (!graph_) read_foreign_keys();
  const std::string fingerprint = server_ != nullptr ? fingerprints_[name] : std::string{};
  return tables_[name] = std::make_shared<const plan::ReplicaTable>(*definition, fingerprint, graph_.value(),
                                                                    catalog_.version);
}

void ReplicaCatalog::load(const schema::Statement& statement) {
  std::vector<TableName> names = statement.tables();
  if (const std::optional<TableName>& like = statement.like()) names.push_back(*like);
  for (const TableName& name : names) {
    std::ignore = find(name);
    if (server_ == nullptr || catalog_.database_collations.contains(name.database)) continue;
    const schema::ResultRows rows =
        server_->query("SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = " +
                       schema::quote_text(name.database));
    if (!rows.empty()) catalog_.database_collations[name.database] = rows[0].at(0).value_or("");
  }
}

std::optional<schema::Catalog> ReplicaCatalog::preview(const schema::Statement& statement) {
  load(statement);
  schema::Catalog scratch{catalog_.version, catalog_.database_collations};
  for (const TableName& name : statement.tables()) {
    if (const schema::Table* table = catalog_.find(name)) scratch.tables[name] = *table;
  }
  if (const schema::Table* like = statement.like() ? catalog_.find(statement.like().value()) : nullptr) {
    scratch.tables[like->name] = *like;
  }
  try {
    statement.apply(scratch);
  } catch (const schema::SqlError&) {
    return std::nullopt;  // the replica will refuse it in its own words
  }
  return scratch;
}

// Dropping a database takes tables with it, and a rename changes the foreign keys of children.
bool ReplicaCatalog::reaches_further(const schema::Statement& statement) const {
  const auto has_children = [&](const TableName& name) {
    return graph_ && !graph_->references_to(name).empty();
  };
  const bool renames = !statement.renamed_tables().empty() || !statement.renamed_columns().empty();
  return statement.kind() == schema::StatementKind::database ||
         (renames && std::ranges::any_of(statement.tables(), has_children));
}

bool ReplicaCatalog::update_foreign_keys(const schema::Statement& statement) {
  bool changed = false;
  for (const TableName& name : statement.tables()) {
    tables_.erase(name);
    if (!graph_) continue;
    const schema::Table* table = find(name);
    changed |= graph_->set(name, table != nullptr ? table->foreign_keys : std::vector<schema::ForeignKey>{});
  }
  if (changed) tables_.clear();
  return changed;
}

bool ReplicaCatalog::reload(const schema::Statement& statement) {
  if (reaches_further(statement)) {
    forget();
    return true;
  }
  for (const TableName& name : statement.tables()) {
    catalog_.tables.erase(name);
    fingerprints_.erase(name);
  }
  return update_foreign_keys(statement);
}

bool ReplicaCatalog::simulate(const schema::Statement& statement) {
  load(statement);
  if (!graph_) read_foreign_keys();
  is_simulated_ = true;
  const bool further = reaches_further(statement);
  statement.apply(catalog_);
  if (!further) return update_foreign_keys(statement);
  tables_.clear();
  graph_.reset();
  return true;
}

}  // namespace rowcast::run
