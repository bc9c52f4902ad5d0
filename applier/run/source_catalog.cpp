#include "run/source_catalog.hpp"

#include <algorithm>
#include <utility>

#include "replica/encoding.hpp"

namespace rowcast::run {
namespace {

using schema::StatementKind;
using schema::Table;
using schema::TableName;
using typeconv::Refusal;

constexpr std::string_view database_kind = "database";
constexpr std::string_view digest_kind = "schema digest";
constexpr std::string_view fix_schema = "give --source-schema the definitions as they were at this position";

bool is_helper(const schema::Column& column) { return column.role == schema::ColumnRole::index_helper; }

// The stored text is the version of the server that it describes, and on the next line its CREATE TABLE.
void restore_table(const plan::StateWrite& entry, schema::Catalog& catalog) {
  const std::string& text = entry.text.value();
  const std::size_t end = text.find('\n');
  catalog.version = schema::parse_server_version(text.substr(0, end)).value_or(catalog.version);
  try {
    schema::Statement{text.substr(end + 1), {catalog.version}}.apply(catalog);
  } catch (const schema::SqlError& error) {
    throw Failure{fmt::format("cannot read the stored definition of {}: {}", entry.name, error.what()),
                  "delete its rows from rowcast.state on the replica, and give --source-schema"};
  }
}

// A type that SQL can spell, for a column whose values are not used.
schema::ColumnType logged_type(const typeconv::SourceColumn& column) {
  schema::ColumnType type = known_type(column);
  if (type.charset == nullptr && (type.is_string() || type.has_labels()))
    type.charset = schema::binary_charset();
  if (type.has_labels() && type.labels.empty()) type.labels = {"unknown"};
  return type;
}

// The source's columns in the source's order, each under the name of its partner, with what keys still fit.
Table as_paired(const plan::Binding& binding) {
  const Table& replica = binding.replica->definition;
  Table table{replica.name,      {},
              replica.keys,      replica.foreign_keys,
              replica.checks,    replica.engine,
              replica.collation, replica.partitioned};
  table.name = binding.source.name;
  const typeconv::Pairing& pairing = binding.conversion.pairing();
  for (std::size_t index = 0; index < binding.source.columns.size(); ++index) {
    const typeconv::SourceColumn& source = binding.source.columns[index];
    const auto partner = static_cast<std::size_t>(std::ranges::find(pairing, index) - pairing.begin());
    const bool has_partner = partner < pairing.size();
    if (has_partner ? is_helper(replica.columns[partner]) : is_index_helper(source)) continue;
    schema::Column column{has_partner ? replica.columns[partner].name : binding.source.column_name(index),
                          logged_type(source), source.nullable};
    if (has_partner && binding.conversion.columns()[partner].source) {
      const schema::ColumnType& type = binding.conversion.columns()[partner].source_type;
      const schema::Column& twin = replica.columns[partner];
      const bool is_same = binding.conversion.columns()[partner].verdict == typeconv::Verdict::identical &&
                           typeconv::log_type_of(twin.type) == source.log_type;
      column = is_same ? twin : schema::Column{twin.name, type, source.nullable};
      table.system_versioned |= column.role == schema::ColumnRole::row_end;
    }
    if (column.default_value.kind == schema::ColumnDefault::Kind::null && !column.nullable) {
      column.default_value.kind = schema::ColumnDefault::Kind::none;
    }
    table.columns.push_back(std::move(column));
  }
  // DDL may name any key, but only its name matters here.
  const auto is_gone = [&](const std::string& name) { return !table.find_column(name); };
  for (schema::Key& key : table.keys) {
    std::erase_if(key.parts, [&](const schema::KeyPart& part) { return is_gone(part.column); });
    if (key.parts.empty() && !table.columns.empty()) key.parts = {{table.columns.front().name}};
    if (key.kind != schema::KeyKind::primary) key.kind = schema::KeyKind::plain;
    key.hashed = false;
  }
  std::erase_if(table.foreign_keys,
                [&](const schema::ForeignKey& key) { return std::ranges::any_of(key.columns, is_gone); });
  return table;
}

bool has_same_names(const Table& paired, const Table& replica) {
  const auto names = [](const Table& table) {
    std::vector<std::string> all;
    for (const schema::Column& column : table.columns) {
      if (!is_helper(column)) all.push_back(column.name);
    }
    return all;
  };
  return names(paired) == names(replica);
}

}  // namespace

SourceCatalog::SourceCatalog(const Job& job, const std::vector<plan::StateWrite>& stored) : job_{job} {
  if (job.input.source) live_.emplace(*job.input.source);
  for (const plan::StateWrite& entry : stored) {
    if (entry.kind == digest_kind) schema_digest_ = entry.text.value_or("");
    if (entry.kind == database_kind)
      stated_.catalog.database_collations[entry.name] = entry.text.value_or("");
    for (Shelf* shelf : {&stated_, &created_, &paired_}) {
      if (entry.kind == shelf->kind) restore_table(entry, shelf->catalog);
    }
  }
}

// The schema that an earlier run was given has followed the log since, so only another one replaces anything.
void SourceCatalog::read_schema(const TableName& wanted, const log::Place& place) {
  if (job_.source_schema && !std::exchange(has_read_schema_, true)) {
    schema_ = job_.source_schema(place.file->version);
    std::string text;
    for (const auto& [name, table] : schema_->tables) text += to_sql(table);
    const std::string digest = replica::digest(text);
    if (std::exchange(schema_digest_, digest) == digest) schema_.reset();
  }
  if (!schema_) return;
  settle_database(*schema_, wanted);
  const bool is_settled = schema_->tables.empty() || !schema_->tables.begin()->first.database.empty();
  if (is_settled || schema_->find(wanted) != nullptr) adopt(*std::exchange(schema_, std::nullopt));
}

void SourceCatalog::adopt(const schema::Catalog& schema) {
  other_writes_.push_back({std::string{digest_kind}, "", schema_digest_});
  stated_.catalog.version = schema.version;
  for (const auto& [database, collation] : schema.database_collations) {
    stated_.catalog.database_collations[database] = collation;
    other_writes_.push_back({std::string{database_kind}, database, collation});
  }
  for (const auto& [name, table] : schema.tables) {
    stated_.catalog.tables[name] = table;
    stated_.changed.insert(name);
    if (paired_.catalog.tables.erase(name) > 0) paired_.changed.insert(name);
  }
  has_writes_ = true;
}

const Table* SourceCatalog::stated(const TableName& name, const log::Place& place) {
  read_schema(name, place);
  if (live_ && stated_.catalog.find(name) == nullptr) {
    if (std::optional<Table> table = live_->find(name, place)) {
      stated_.catalog.version = place.file->version;
      stated_.catalog.tables[name] = std::move(*table);
      stated_.changed.insert(name);
      has_writes_ = true;
    }
  }
  return stated_.catalog.find(name);
}

std::vector<Table> SourceCatalog::children(const TableName& parent, const log::Place& place) {
  std::vector<Table> found = live_ ? live_->children(parent, place) : std::vector<Table>{};
  std::erase_if(found, [&](const Table& child) { return stated_.catalog.find(child.name) != nullptr; });
  for (const auto& [name, table] : stated_.catalog.tables) {
    if (std::ranges::find(table.foreign_keys, parent, &schema::ForeignKey::parent) !=
        table.foreign_keys.end()) {
      found.push_back(table);
    }
  }
  return found;
}

const Table* SourceCatalog::types_of(const TableName& name) const {
  const Table* paired = paired_.catalog.find(name);
  return paired != nullptr ? paired : stated_.catalog.find(name);
}

bool SourceCatalog::was_created_by_log(const TableName& name) const {
  return created_.catalog.find(name) != nullptr;
}

std::pair<typeconv::SourceTable, typeconv::PairingRules> SourceCatalog::resolve(const log::TableMap& map,
                                                                                const log::Place& place) {
  typeconv::SourceTable table = map.table;
  if (const Table* definition = stated(table.name, place)) {
    if (const std::optional<std::string> misfit = add_definition(table, *definition)) {
      throw Refusal{"the source's definition does not fit the log: " + *misfit, std::string{fix_schema}};
    }
  } else {
    add_created(table);
  }
  typeconv::PairingRules rules = job_.pairing;
  if (!pairs_by_name(table, rules) && add_kept_names(table)) {
    rules.names_assumed = !std::exchange(rules.by_position, false);
  }
  return {std::move(table), std::move(rules)};
}

// Its character sets were worked out from a guess at the database's, so they are left to the log and the
// replica.
void SourceCatalog::add_created(typeconv::SourceTable& table) const {
  const Table* created = created_.catalog.find(table.name);
  if (created == nullptr) return;
  const auto count =
      static_cast<std::size_t>(std::ranges::find_if(created->columns, is_helper) - created->columns.begin());
  if (table.columns.size() != count && table.columns.size() != created->columns.size()) return;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const schema::Column& definition = created->columns[index];
    typeconv::SourceColumn& column = table.columns[index];
    typeconv::SourceTable one{table.name, {column}};
    if (!definition.type.is_string() && !add_definition(one, {table.name, {definition}}))
      column = one.columns.front();
    if (!column.name) column.name = definition.name;
  }
}

bool SourceCatalog::add_kept_names(typeconv::SourceTable& table) const {
  const Table* paired = paired_.catalog.find(table.name);
  if (paired == nullptr) return false;
  const auto count =
      static_cast<std::size_t>(std::ranges::find_if(paired->columns, is_helper) - paired->columns.begin());
  if (table.columns.size() < count) return false;
  // If DDL went past rowcast, the types may tell. Columns behind the known ones can only be hidden ones.
  for (std::size_t index = 0; index < count; ++index) {
    const schema::ColumnType& type = paired->columns[index].type;
    if (known_type(table.columns[index]).kind !=
            typeconv::column_type_of(typeconv::log_type_of(type), schema::binary_charset()).kind &&
        known_type(table.columns[index]).kind != type.kind) {
      return false;
    }
  }
  if (table.columns.size() - count > (table.may_log_helpers ? paired->keys.size() : 0)) return false;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    table.columns[index].name = index < count ? paired->columns[index].name : "!hidden!";
  }
  return true;
}

void SourceCatalog::remember(const plan::Binding& binding) {
  const TableName& name = binding.source.name;
  Table paired = as_paired(binding);
  const Table* known = paired_.catalog.find(name);
  if (known != nullptr && *known == paired) return;
  paired_.changed.insert(name);
  has_writes_ = true;
  paired_.catalog.tables[name] = std::move(paired);
}

void SourceCatalog::apply(Shelf& shelf, const schema::Statement& statement, bool learns_new_table) {
  schema::Catalog& catalog = shelf.catalog;
  const std::vector<TableName>& names = statement.tables();
  const auto is_known = [&](const TableName& name) { return catalog.find(name) != nullptr; };
  for (const auto& [name, table] : catalog.tables) {
    const auto is_renamed = [&](const schema::ForeignKey& key) {
      return std::ranges::find(names, key.parent) != names.end();
    };
    if (name.database == statement.database() || std::ranges::any_of(table.foreign_keys, is_renamed))
      shelf.changed.insert(name);
  }
  for (const TableName& name : names) {
    if (is_known(name)) shelf.changed.insert(name);
  }

  const bool defines = statement.kind() == StatementKind::create_table && !is_known(names.front());
  if (defines && (statement.like() ? !is_known(statement.like().value()) : !learns_new_table)) return;
  defines&& learns_new_table ? statement.apply(catalog) : statement.follow(catalog);
  for (const TableName& name : names) {
    if (is_known(name)) shelf.changed.insert(name);
  }
}

void SourceCatalog::follow(const schema::Statement& statement, const log::Place& place,
                           const OnReplica& on_replica) {
  has_writes_ = true;
  const std::vector<TableName>& names = statement.tables();
  read_schema(statement.like().value_or(TableName{}), place);
  // CREATE TABLE IF NOT EXISTS is logged even when it did nothing, so it teaches only if the table is new.
  const bool is_new = statement.kind() == StatementKind::create_table &&
                      (on_replica.has_run || on_replica.find(names.front()) == nullptr);
  const bool knows_database = is_new && stated_.catalog.database_collations.contains(names.front().database);
  const Table* paired = names.empty() ? nullptr : paired_.catalog.find(names.front());
  const Table* replica = paired != nullptr ? on_replica.find(names.front()) : nullptr;
  const bool pairing_matters = replica != nullptr && !has_same_names(*paired, *replica) &&
                               !on_replica.is_skipped && !on_replica.has_run;

  for (Shelf* shelf : {&stated_, &created_, &paired_}) {
    try {
      shelf->catalog.version = place.file->version;
      apply(*shelf, statement, is_new && shelf == (knows_database ? &stated_ : &created_));
    } catch (const schema::SqlError& error) {
      // The log shows that the source took the statement, so for a database it is what was known that is
      // wanting.
      const bool matters = shelf == &stated_ || (shelf == &paired_ && pairing_matters);
      if (matters && statement.kind() != StatementKind::database) {
        throw Refusal{fmt::format("it does not fit what is known of the source: {}", error.what()),
                      std::string{fix_schema}};
      }
      for (const TableName& name : names) shelf->catalog.tables.erase(name);
    }
  }
  if (statement.kind() == StatementKind::database) {
    const auto known = stated_.catalog.database_collations.find(statement.database());
    const bool exists = known != stated_.catalog.database_collations.end();
    other_writes_.push_back({std::string{database_kind}, statement.database(),
                             exists ? std::optional{known->second} : std::nullopt});
  }
}

void SourceCatalog::take_writes(std::vector<plan::StateWrite>& writes) {
  if (!std::exchange(has_writes_, false)) return;
  std::ranges::move(std::exchange(other_writes_, {}), std::back_inserter(writes));
  for (Shelf* shelf : {&stated_, &created_, &paired_}) {
    for (const TableName& name : std::exchange(shelf->changed, {})) {
      plan::StateWrite& write =
          writes.emplace_back(plan::StateWrite{std::string{shelf->kind}, schema::quote_name(name)});
      if (const Table* table = shelf->catalog.find(name))
        write.text = to_string(shelf->catalog.version) + "\n" + to_sql(*table);
    }
  }
}

}  // namespace rowcast::run
