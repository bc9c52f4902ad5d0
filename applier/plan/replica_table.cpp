#include "plan/replica_table.hpp"

#include <algorithm>

#include "typeconv/conversion_table.hpp"

namespace rowcast::plan {
namespace {

using schema::Table;

Columns find_columns(const Table& table, const std::vector<std::string>& names) {
  Columns columns;
  for (const std::string& name : names) {
    if (const std::optional<std::size_t> column = table.find_column(name)) columns.push_back(*column);
  }
  return columns;
}

std::vector<std::string> column_names(const schema::Key& key) {
  std::vector<std::string> names;
  names.reserve(key.parts.size());
  for (const schema::KeyPart& part : key.parts) names.push_back(part.column);
  return names;
}

std::uint64_t salt_of(const schema::TableName& table, const std::vector<std::string>& columns) {
  return std::hash<std::string>{}(fmt::format("{}({})", schema::quote_name(table), fmt::join(columns, ",")));
}

// Adds the columns, and those that generated ones among them are computed from.
void add_with_inputs(const Table& table, const Columns& columns, Columns& all) {
  for (const std::size_t column : columns) {
    if (std::ranges::find(all, column) != all.end()) continue;
    all.push_back(column);
    add_with_inputs(table, typeconv::columns_in(table.columns[column].generation, table), all);
  }
}

// name(database) name(table) packed(count) type-codes packed(length) metadata nullable-bitmap
std::string encode_table_map(const Table& table, std::size_t count) {
  typeconv::Buffer codes;
  typeconv::Buffer metadata;
  std::string dimensions;
  std::string nullable(typeconv::bitmap_bytes(count), '\0');
  for (std::size_t column = 0; column < count; ++column) {
    write_log_type(typeconv::log_type_of(table.columns[column].type), codes, metadata);
    if (table.columns[column].type.kind == schema::TypeKind::vector)
      dimensions += packed_count(table.columns[column].type.length);
    if (table.columns[column].nullable) typeconv::set_bit(nullable.data(), column);
  }
  std::string body;
  for (const std::string& name : {table.name.database, table.name.table}) {
    body += static_cast<char>(name.size()) + name + '\0';
  }
  body += packed_count(count);
  body += typeconv::view(codes);
  body += packed_count(metadata.size());
  body += typeconv::view(metadata);
  constexpr char dimensions_field = 13;  // the one optional field that a server insists on
  return body + nullable +
         (dimensions.empty() ? "" : dimensions_field + packed_count(dimensions.size()) + dimensions);
}

std::vector<TableId> sorted_ids(const std::set<schema::TableName>& names) {
  std::vector<TableId> ids(names.size());
  std::ranges::transform(names, ids.begin(), id_of);
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

std::string packed_count(std::size_t count) {
  constexpr std::size_t most_in_one_byte = 250;
  if (count <= most_in_one_byte) return {static_cast<char>(count)};
  return {'\xFC', static_cast<char>(count), static_cast<char>(count >> 8U)};
}

ReplicaTable::ReplicaTable(Table table, std::string create_statement, const ForeignKeyGraph& graph,
                           schema::ServerVersion version)
    : definition{std::move(table)},
      fingerprint{std::move(create_statement)},
      id{id_of(definition.name)},
      references{graph.references_to(definition.name)},
      server_generates{version.is_mysql_from(80000)},
      server_checks{!version.is_mariadb()},
      server_takes_diffs{version.is_mysql_from(80003)},
      server_matches_part{!version.is_mariadb()} {
  const schema::TableName& name = definition.name;
  for (schema::Column& column : definition.columns) {
    if (column.role == schema::ColumnRole::index_helper) {
      if (!typeconv::matches_on_hashes(definition, version)) break;
      column.type = {.length = 8, .is_unsigned = true};
    }
    if (column.auto_increment) auto_increment = widths.size();
    if (column.generated != schema::Generated::no && column.role == schema::ColumnRole::user) {
      generated_columns.push_back(widths.size());
    }
    widths.push_back(width_of(typeconv::log_type_of(column.type)));
  }
  table_map = encode_table_map(definition, widths.size());

  const auto contend = [&](const std::vector<std::string>& names) {
    ContendedKey key{find_columns(definition, names), salt_of(name, names)};
    const auto same = [&](const ContendedKey& other) { return other.salt == key.salt; };
    if (key.columns.size() == names.size() && !same(row_key) && std::ranges::none_of(other_keys, same)) {
      other_keys.push_back(std::move(key));
    }
  };
  if (const schema::Key* key = definition.row_key()) {
    row_key = {find_columns(definition, column_names(*key)), salt_of(name, column_names(*key))};
  }
  for (const schema::Key& key : definition.keys) {
    if (!key.is_unique()) continue;
    contend(column_names(key));
    add_with_inputs(definition, find_columns(definition, column_names(key)), unique_columns);
    for (const schema::KeyPart& part : key.parts) {
      add_with_inputs(definition, typeconv::columns_in(part.expression, definition), unique_columns);
    }
  }
  for (const Reference& reference : references) {
    contend(reference.key.parent_columns);
    add_with_inputs(definition, find_columns(definition, reference.key.parent_columns), referenced_columns);
  }
  std::set<schema::TableName> parents;
  for (const schema::ForeignKey& key : definition.foreign_keys) {
    parent_keys.push_back({find_columns(definition, key.columns), salt_of(key.parent, key.parent_columns)});
    parents.insert(key.parent);
  }

  const std::set<schema::TableName> ancestors = graph.ancestors(parents);
  const bool in_cycle = ancestors.contains(name);
  ancestor_count = ancestors.size() + (in_cycle ? 0 : 1);
  barrier_tables = sorted_ids(graph.ancestors(graph.descendants(name, false)));
  std::set<schema::TableName> reach = graph.descendants(name, true);
  if (!in_cycle) reach.erase(name);
  cascade_reach = sorted_ids(reach);
  is_transactional = definition.is_transactional();
  server_counts_rows = !definition.partitioned || version.is_mariadb() || version.is_mysql_from(80000);
  server_counts_updates = !definition.partitioned;
  stays_in_order = in_cycle || definition.system_versioned;
}

}  // namespace rowcast::plan
