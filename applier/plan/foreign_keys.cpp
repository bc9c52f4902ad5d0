#include "plan/foreign_keys.hpp"

namespace rowcast::plan {

using schema::TableName;

TableId id_of(const TableName& name) { return std::hash<std::string>{}(schema::quote_name(name)); }

bool ForeignKeyGraph::set(const TableName& child, const std::vector<schema::ForeignKey>& keys) {
  const auto known = keys_.find(child);
  if (known == keys_.end() ? keys.empty() : known->second == keys) return false;
  if (known != keys_.end()) {
    std::erase_if(references_, [&](const auto& entry) { return entry.second.child == child; });
    keys_.erase(known);
  }
  if (!keys.empty()) keys_.emplace(child, keys);
  for (const schema::ForeignKey& key : keys) references_.emplace(key.parent, Reference{child, key});
  return true;
}

std::vector<Reference> ForeignKeyGraph::references_to(const TableName& parent) const {
  std::vector<Reference> references;
  for (auto [entry, end] = references_.equal_range(parent); entry != end; ++entry) {
    references.push_back(entry->second);
  }
  return references;
}

std::set<TableName> ForeignKeyGraph::descendants(const TableName& table, bool cascades_only) const {
  std::set<TableName> found{table};
  for (std::vector<TableName> open{table}; !open.empty();) {
    const std::vector<Reference> references = references_to(open.back());
    open.pop_back();
    for (const auto& [child, key] : references) {
      const bool cascades = key.on_delete != schema::ReferenceAction::restrict ||
                            key.on_update != schema::ReferenceAction::restrict;
      if ((cascades || !cascades_only) && found.insert(child).second) open.push_back(child);
    }
  }
  return found;
}

std::set<TableName> ForeignKeyGraph::ancestors(std::set<TableName> tables) const {
  for (std::vector<TableName> open{tables.begin(), tables.end()}; !open.empty();) {
    const auto child = keys_.find(open.back());
    open.pop_back();
    if (child == keys_.end()) continue;
    for (const schema::ForeignKey& key : child->second) {
      if (tables.insert(key.parent).second) open.push_back(key.parent);
    }
  }
  return tables;
}

}  // namespace rowcast::plan
