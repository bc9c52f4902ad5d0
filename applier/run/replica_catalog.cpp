#include "run/replica_catalog.hpp"

#include <algorithm>

#include "replica/errors.hpp"
#include "replica/settings.hpp"
#include "schema/server_catalog.hpp"
#include "typeconv/pairing.hpp"
#include "typeconv/time_zone.hpp"

namespace rowcast::run {

using schema::TableName;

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
    std::string& fingerprint = fingerprints_[name];
    try {
      fingerprint = replica::fingerprint_of(server_->query(replica::fingerprint_query(name)));
      if (std::optional<schema::Table> table = schema::read_table(*server_, name))
        catalog_.tables[name] = std::move(*table);
    } catch (const client::ServerError& error) {
      if (error.code() != replica::code::no_such_table && error.code() != replica::code::no_such_database) {
        throw replica::with_advice(error,
                                   fmt::format("cannot read the definition of {}", schema::quote_name(name)));
      }
    }
  }
  return catalog_.find(name);
}

void ReplicaCatalog::read_foreign_keys() {
  if (server_ != nullptr) {
    for (const TableName& child : schema::read_child_tables(*server_)) std::ignore = find(child);
  }
  graph_.emplace();
  for (const auto& [name, table] : catalog_.tables) graph_->set(table.name, table.foreign_keys);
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

schema::Catalog ReplicaCatalog::preview(const schema::Statement& statement) {
  load(statement);
  schema::Catalog scratch{catalog_.version, catalog_.database_collations};
  for (const TableName& name : statement.tables()) {
    if (const schema::Table* table = catalog_.find(name)) scratch.tables[name] = *table;
  }
  if (const schema::Table* like = statement.like() ? catalog_.find(statement.like().value()) : nullptr) {
    scratch.tables[like->name] = *like;
  }
  statement.apply(scratch);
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
    *this = ReplicaCatalog{*server_};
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
  const bool further = reaches_further(statement);
  statement.apply(catalog_);
  if (!further) return update_foreign_keys(statement);
  tables_.clear();
  graph_.reset();
  return true;
}

}  // namespace rowcast::run
