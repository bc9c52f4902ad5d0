#pragma once

#include "log/event.hpp"
#include "log/inflate.hpp"
#include "log/table_map.hpp"
#include "log/transaction.hpp"

namespace rowcast::log {

[[nodiscard]] bool is_rows_event(EventType type);
[[nodiscard]] bool ends_statement(const Event& rows_event);

// Gathers the rows events of one transaction: in the caller's arena, or in a spool once they are many or the
// arena must be given back. Its methods throw Damage.
class RowCollector {
 public:
  explicit RowCollector(std::size_t most_arena_bytes) : most_arena_bytes_{most_arena_bytes} {}

  // Events go to this arena until `leave_arena` or `finish`.
  void use(Arena& arena);
  void leave_arena();

  // Drops whatever was gathered.
  void start(schema::ServerVersion version);
  void map_table(const Event& event);
  void add_rows(const Event& event, std::uint64_t offset);
  void set_savepoint(std::string name);
  void roll_back_to(std::string_view name);
  [[nodiscard]] bool empty() const { return size_ == 0; }

  // Gives the transaction its tables, and its events or spool.
  void finish(Transaction& transaction, bool always_spool);

 private:
  struct Mark {
    std::string name;
    std::size_t tables = 0;
    std::size_t events = 0;
    std::uint64_t size = 0;
    Arena::Mark arena;
  };
  struct MappedTable {
    std::uint64_t id;
    TableMapCache::Entry* entry;
  };

  [[nodiscard]] std::uint32_t index_of(std::uint64_t table_id);
  void keep(RowsEvent& event);
  void spill();
  void drop_from_arena();

  const std::size_t most_arena_bytes_;
  schema::ServerVersion version_;
  TableMapCache cache_;
  Inflater inflater_;
  Arena* arena_ = nullptr;
  Arena::Mark first_mark_;
  std::vector<MappedTable> mapped_;  // those of the present statement
  std::vector<std::shared_ptr<const TableMap>> tables_;
  std::vector<RowsEvent> events_;
  std::shared_ptr<Spool> spool_;
  std::uint64_t size_ = 0;  // that the events have, or would have, in a spool
  std::vector<Mark> savepoints_;
};

}  // namespace rowcast::log
