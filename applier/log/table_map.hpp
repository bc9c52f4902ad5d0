#pragma once

#include <memory>
#include <unordered_map>

#include "log/transaction.hpp"

namespace rowcast::log {

// `logged` is the event's body after the table's id. Throws Damage.
[[nodiscard]] std::shared_ptr<const TableMap> parse_table_map(Bytes logged, schema::ServerVersion version);

// Every statement repeats its table maps, so each is parsed once and then known by its bytes.
class TableMapCache {
 public:
  struct Entry {
    std::shared_ptr<const TableMap> map;
    std::uint32_t index = 0;  // where it last stood in a transaction's tables
  };

  // The entry lasts until `trim`.
  [[nodiscard]] Entry& find(Bytes logged, schema::ServerVersion version);
  // Forgets everything if it has grown too large, or the server is another.
  void trim(schema::ServerVersion version);

 private:
  std::unordered_map<Bytes, Entry> entries_;  // a key borrows from its map
  schema::ServerVersion version_;
  std::size_t bytes_ = 0;
};

}  // namespace rowcast::log
