#include "run/binder.hpp"

#include <algorithm>

#include "replica/checkpoint.hpp"
#include "replica/errors.hpp"

namespace rowcast::run {
namespace {

using schema::ForeignKey;
using schema::quote_name;
using schema::ReferenceAction;

// The action of the child's foreign key that is the counterpart of `other`, if it has one.
std::optional<ReferenceAction> action_like(const schema::Table& child, const ForeignKey& other,
                                           ReferenceAction ForeignKey::*action) {
  for (const ForeignKey& key : child.foreign_keys) {
    if (key.parent == other.parent &&
        std::ranges::equal(key.columns, other.columns, schema::same_column_name))
      return key.*action;
  }
  return std::nullopt;
}

// MariaDB logs the fractional times of its 5.3 format like whole ones, though they are longer.
void refuse_unmeasurable(const typeconv::SourceTable& source, const schema::Table& replica,
                         const typeconv::Pairing& pairing) {
  for (std::size_t index = 0; index < pairing.size(); ++index) {
    const std::optional<std::size_t> partner = pairing[index];
    if (!partner) continue;
    const schema::ColumnType type = known_type(source.columns[*partner]);
    if (type.old_temporal &&
        (source.columns[*partner].definition ? type : replica.columns[index].type).scale > 0) {
      throw typeconv::Refusal{
          fmt::format("column {} is logged in MariaDB's old temporal format, which does not say how long "
                      "a value with fractional seconds is",
                      quote_name(replica.columns[index].name)),
          "rebuild the source's table with mysql56_temporal_format on; if its column has no fraction, "
          "say so with --source-schema"};
    }
  }
}

// A column is described in the source's catalog, its pairing, the replica's catalog and thrice in the
// binding.
std::size_t size_of(const plan::Binding& binding) {
  constexpr std::size_t copies = 6;
  return sizeof binding + 2 * binding.replica->fingerprint.size() +
         binding.source.columns.size() * copies * sizeof(schema::Column);
}

}  // namespace

const plan::Binding* Binder::bind(const std::shared_ptr<const log::TableMap>& map, const log::Place& place) {
  if (const auto known = by_address_.find(map.get()); known != by_address_.end())
    return known->second.binding;
  const schema::TableName name = filter_.rewritten(map->table.name);
  if (name.database == replica::own_database || map->table.name.database == replica::own_database)
    return nullptr;
  const std::string key = map->logged + to_string(map->version);
  auto known = bindings_.find(key);
  try {
    if (known == bindings_.end()) known = bindings_.emplace(key, make(map, place)).first;
  } catch (const typeconv::Refusal& refusal) {
    if (replica_.is_stale(name)) throw replica::DefinitionChanged{name};
    throw Stop{plan::locate(place, name, refusal.what()), plan::or_skip(refusal.advice(), place)};
  } catch (const typeconv::DamagedValue& damage) {
    throw Stop{plan::locate(place, name, damage.what())};
  }
  // Each XA transaction brings table maps of its own.
  if (by_address_.size() > 2 * bindings_.size()) by_address_.clear();
  by_address_.emplace(map.get(), Entry{map, known->second.get()});
  return known->second.get();
}

std::unique_ptr<plan::Binding> Binder::make(const std::shared_ptr<const log::TableMap>& map,
                                            const log::Place& place) {
  if (!filter_.keeps(map->table.name)) {
    summary_.filtered_tables.insert(to_string(map->table.name));
    return nullptr;
  }
  for (const replica::NativeChannel& rival : rivals_) {
    if (rival.filter().keeps(map->table.name)) refuse_rival(rival, place);
  }
  std::shared_ptr<const plan::ReplicaTable> table = replica_.table(filter_.rewritten(map->table.name));
  auto [source, rules] = source_.resolve(*map, place);
  typeconv::ConversionTable conversion{source, table->definition, rules, policy_, replica_.target()};
  if (map->version.is_mariadb()) refuse_unmeasurable(source, table->definition, conversion.pairing());
  auto binding =
      std::make_unique<plan::Binding>(map, std::move(source), std::move(table), std::move(conversion));
  compare_cascades(*binding, place);
  source_.remember(*binding);
  summary_.note(*binding);
  bytes_ += size_of(*binding);
  return binding;
}

// The log omits what a cascade did, so the replica must do exactly the same.
void Binder::compare_cascades(plan::Binding& binding, const log::Place& place) {
  const plan::ReplicaTable& parent = *binding.replica;
  const auto add = [&](const schema::TableName& child, const ForeignKey& key, bool on_delete,
                       bool source_cascades) {
    plan::Binding::CascadeMismatch mismatch{
        fmt::format(
            "the {} would cascade this {} to {} through foreign key {}, and the {} would not do the same",
            source_cascades ? "source" : "replica", on_delete ? "delete" : "update", quote_name(child),
            quote_name(key.name), source_cascades ? "replica" : "source"),
        source_cascades};
    for (const std::string& name : on_delete ? std::vector<std::string>{} : key.parent_columns) {
      if (const std::optional<std::size_t> column = parent.definition.find_column(name))
        mismatch.columns.push_back(*column);
    }
    if (on_delete || !mismatch.columns.empty()) binding.cascade_mismatches.push_back(std::move(mismatch));
  };

  // Both sides' keys are compared under the replica's names.
  const auto renamed = [this](schema::Table table) {
    table.name = filter_.rewritten(table.name);
    for (ForeignKey& key : table.foreign_keys) key.parent = filter_.rewritten(key.parent);
    return table;
  };
  std::vector<schema::Table> source_children;
  for (schema::Table& child : source_.children(binding.source.name, place)) {
    if (filter_.keeps(child.name)) source_children.push_back(renamed(std::move(child)));
  }
  for (const auto action : {&ForeignKey::on_delete, &ForeignKey::on_update}) {
    const bool on_delete = action == &ForeignKey::on_delete;
    for (const schema::Table& child : source_children) {
      const schema::Table* twin = replica_.find(child.name);
      for (const ForeignKey& key : child.foreign_keys) {
        if (twin == nullptr || key.parent != parent.definition.name ||
            key.*action == ReferenceAction::restrict)
          continue;
        if (action_like(*twin, key, action) != key.*action) add(child.name, key, on_delete, true);
      }
    }
    // Where the source restricts, the parent has no children to lose.
    for (const auto& [child, key] : parent.references) {
      const bool is_beside = child.database == parent.definition.name.database;
      const schema::TableName name{is_beside ? binding.source.name.database : child.database, child.table};
      const schema::Table* twin =
          key.*action == ReferenceAction::restrict ? nullptr : source_.stated(name, place);
      if (twin != nullptr && !action_like(renamed(*twin), key, action)) add(child, key, on_delete, false);
    }
  }
}

void Binder::forget(const std::vector<schema::TableName>& replica_tables) {
  // A binding also depends on the foreign keys of the source's children.
  std::erase_if(bindings_, [&](const auto& entry) {
    const plan::Binding* const binding = entry.second.get();
    const bool goes =
        binding != nullptr && (!binding->cascade_mismatches.empty() ||
                               std::ranges::count(replica_tables, binding->replica->definition.name) > 0);
    if (goes) bytes_ -= size_of(*binding);
    return goes;
  });
  by_address_.clear();
}

void Binder::forget_all() {
  bindings_.clear();
  by_address_.clear();
  bytes_ = 0;
}

void refuse_rival(const replica::NativeChannel& rival, const log::Place& place) {
  if (!rival.may_receive(place)) return;
  throw Failure{fmt::format("the replica's own replication channel '{}', from {}:{}, would apply the "
                            "transaction at {} a second time",
                            rival.name(), rival["Source_Host"], rival["Source_Port"], to_string(place)),
                "to take over from that channel and hand back to it, use rowcast catch-up; to replace it, "
                "RESET REPLICA ALL"};
}

}  // namespace rowcast::run
