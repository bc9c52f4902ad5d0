#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "schema/table.hpp"

namespace rowcast::plan {

// Stands for a table in a plan, whether or not its definition has been read.
using TableId = std::uint64_t;
[[nodiscard]] TableId id_of(const schema::TableName& name);

// A foreign key, seen from its parent.
struct Reference {
  schema::TableName child;
  schema::ForeignKey key;
};

// Who points at whom on one server.
class ForeignKeyGraph {
 public:
  // Returns whether anything changed.
  bool set(const schema::TableName& child, const std::vector<schema::ForeignKey>& keys);

  [[nodiscard]] bool empty() const { return keys_.empty(); }
  [[nodiscard]] std::vector<Reference> references_to(const schema::TableName& parent) const;
  // Both include the tables that they start from.
  [[nodiscard]] std::set<schema::TableName> descendants(const schema::TableName& table,
                                                        bool cascades_only) const;
  [[nodiscard]] std::set<schema::TableName> ancestors(std::set<schema::TableName> tables) const;

 private:
  std::map<schema::TableName, std::vector<schema::ForeignKey>> keys_;
  std::multimap<schema::TableName, Reference> references_;
};

}  // namespace rowcast::plan
