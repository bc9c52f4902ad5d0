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

}  // namespace

const plan::Binding* Binder::bind(const std::shared_ptr<const log::TableMap>& map, const log::Place& place) {
  if (const auto known = by_address_.find(map.get()); known != by_address_.end())
    return known->second.binding;
  if (map->table.name.database == replica::own_database) return nullptr;
  const std::string key = map->logged + to_string(map->version);
  auto known = bindings_.find(key);
  try {
    if (known == bindings_.end()) known = bindings_.emplace(key, make(map, place)).first;
  } catch (const typeconv::Refusal& refusal) {
    if (replica_.is_stale(map->table.name)) throw replica::DefinitionChanged{map->table.name};
    throw Stop{plan::locate(place, map->table.name, refusal.what()), refusal.advice()};
  } catch (const typeconv::DamagedValue& damage) {
    throw Stop{plan::locate(place, map->table.name, damage.what())};
  }
  // Each XA transaction brings table maps of its own.
  if (by_address_.size() > 2 * bindings_.size()) by_address_.clear();
  by_address_.emplace(map.get(), Entry{map, known->second.get()});
  return known->second.get();
}

std::unique_ptr<plan::Binding> Binder::make(const std::shared_ptr<const log::TableMap>& map,
                                            const log::Place& place) {
  std::shared_ptr<const plan::ReplicaTable> table = replica_.table(map->table.name);
  auto [source, rules] = source_.resolve(*map, place);
  typeconv::ConversionTable conversion{source, table->definition, rules, policy_, replica_.target()};
  if (map->version.is_mariadb()) refuse_unmeasurable(source, table->definition, conversion.pairing());
  auto binding =
      std::make_unique<plan::Binding>(map, std::move(source), std::move(table), std::move(conversion));
  compare_cascades(*binding, place);
  source_.remember(*binding);
  summary_.note(*binding);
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

  const std::vector<schema::Table> source_children = source_.children(binding.source.name, place);
  for (const auto action : {&ForeignKey::on_delete, &ForeignKey::on_update}) {
    const bool on_delete = action == &ForeignKey::on_delete;
    for (const schema::Table& child : source_children) {
      const schema::Table* twin = replica_.find(child.name);
      for (const ForeignKey& key : child.foreign_keys) {
        if (twin == nullptr || key.parent != binding.source.name || key.*action == ReferenceAction::restrict)
          continue;
        if (action_like(*twin, key, action) != key.*action) add(child.name, key, on_delete, true);
      }
    }
    // Where the source restricts, the parent has no children to lose.
    for (const auto& [child, key] : parent.references) {
      const schema::Table* twin =
          key.*action == ReferenceAction::restrict ? nullptr : source_.stated(child, place);
      if (twin != nullptr && !action_like(*twin, key, action)) add(child, key, on_delete, false);
    }
  }
}

void Binder::forget(const std::vector<schema::TableName>& tables) {
  // A binding also depends on the foreign keys of the source's children.
  std::erase_if(bindings_, [&](const auto& entry) {
    const plan::Binding& binding = *entry.second;
    return !binding.cascade_mismatches.empty() ||
           std::ranges::find(tables, binding.source.name) != tables.end();
  });
  by_address_.clear();
}

void Binder::forget_all() {
  bindings_.clear();
  by_address_.clear();
}

}  // namespace rowcast::run
