#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "replica/native_channel.hpp"
#include "run/replica_catalog.hpp"
#include "run/source_catalog.hpp"
#include "run/summary.hpp"

namespace rowcast::run {

// Joins table maps to the replica's tables, once for each pair of them.
class Binder {
 public:
  Binder(SourceCatalog& source, ReplicaCatalog& replica, typeconv::Policy policy, const plan::Filter& filter,
         std::vector<replica::NativeChannel> rivals, Summary& summary)
      : source_{source},
        replica_{replica},
        policy_{policy},
        filter_{filter},
        rivals_{std::move(rivals)},
        summary_{summary} {}

  // Null for a table whose rows are never applied. Throws Stop.
  [[nodiscard]] const plan::Binding* bind(const std::shared_ptr<const log::TableMap>& map,
                                          const log::Place& place);

  // Bindings last until they are forgotten, which must wait until no batch uses them.
  void forget(const std::vector<schema::TableName>& replica_tables);
  void forget_all();

  // An estimate, with the definitions that the bindings are made from.
  [[nodiscard]] std::size_t size_bytes() const { return bytes_; }

 private:
  std::unique_ptr<plan::Binding> make(const std::shared_ptr<const log::TableMap>& map,
                                      const log::Place& place);
  void compare_cascades(plan::Binding& binding, const log::Place& place);

  SourceCatalog& source_;
  ReplicaCatalog& replica_;
  typeconv::Policy policy_;
  const plan::Filter& filter_;
  std::vector<replica::NativeChannel> rivals_;
  Summary& summary_;
  std::size_t bytes_ = 0;
  std::map<std::string, std::unique_ptr<plan::Binding>, std::less<>>
      bindings_;  // by the table map's bytes; may be null
  // The quick way to them. Each entry keeps its table map alive, so no other can have its address.
  struct Entry {
    std::shared_ptr<const log::TableMap> map;
    const plan::Binding* binding;
  };
  boost::unordered_flat_map<const log::TableMap*, Entry> by_address_;
};

// Throws Failure if the replica's own channel may apply the transaction too.
void refuse_rival(const replica::NativeChannel& rival, const log::Place& place);

}  // namespace rowcast::run
