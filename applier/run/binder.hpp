#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "run/replica_catalog.hpp"
#include "run/source_catalog.hpp"
#include "run/summary.hpp"

namespace rowcast::run {

// Joins table maps to the replica's tables, once for each pair of them.
class Binder {
 public:
  Binder(SourceCatalog& source, ReplicaCatalog& replica, typeconv::Policy policy, Summary& summary)
      : source_{source}, replica_{replica}, policy_{policy}, summary_{summary} {}

  // Null for a table whose rows are never applied. Throws Stop.
  [[nodiscard]] const plan::Binding* bind(const std::shared_ptr<const log::TableMap>& map,
                                          const log::Place& place);

  // Bindings last until they are forgotten, which must wait until no batch uses them.
  void forget(const std::vector<schema::TableName>& tables);
  void forget_all();

 private:
  std::unique_ptr<plan::Binding> make(const std::shared_ptr<const log::TableMap>& map,
                                      const log::Place& place);
  void compare_cascades(plan::Binding& binding, const log::Place& place);

  SourceCatalog& source_;
  ReplicaCatalog& replica_;
  typeconv::Policy policy_;
  Summary& summary_;
  std::map<std::string, std::unique_ptr<plan::Binding>, std::less<>> bindings_;  // by the table map's bytes
  // The quick way to them. Each entry keeps its table map alive, so no other can have its address.
  struct Entry {
    std::shared_ptr<const log::TableMap> map;
    const plan::Binding* binding;
  };
  boost::unordered_flat_map<const log::TableMap*, Entry> by_address_;
};

}  // namespace rowcast::run
