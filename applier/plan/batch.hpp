#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plan/binding.hpp"

namespace rowcast::plan {

inline constexpr std::string_view prepared_kind = "xa";  // the one kind of state that is a spool
inline constexpr std::string_view skipped_kind = "skipped";

// A change to what rowcast keeps beside its position. With neither `text` nor `spool` the entry is removed.
struct StateWrite {
  std::string kind;
  std::string name;
  std::optional<std::string> text;
  std::shared_ptr<const log::Spool> spool;
};

// Consecutive whole transactions of the source, which one transaction of the replica will hold.
struct Batch {
  struct Transaction {
    log::Place place;
    // Each of its three runs ends where the next transaction's begins.
    std::size_t first_event = 0;
    std::size_t first_binding = 0;  // RowsEvent::table counts from here
    std::size_t first_write = 0;
    std::shared_ptr<const log::Spool> spool;
  };

  Batch() {
    reserve_ample(transactions);
    reserve_ample(events);
  }

  Arena arena;
  std::vector<Transaction> transactions;
  std::vector<log::RowsEvent> events;
  std::vector<const Binding*> bindings;  // null for a table whose rows are never applied
  std::vector<StateWrite> writes;
  std::uint64_t spooled_bytes = 0;
  std::optional<std::uint64_t> unread_bytes;   // of the input, after it
  log::Progress first_progress;                // after the first transaction
  std::optional<log::Progress> last_progress;  // if the reader has gone on past the last

  [[nodiscard]] std::size_t size_bytes() const {
    return arena.size() + spooled_bytes + events.size() * sizeof(log::RowsEvent) +
           transactions.size() * sizeof(Transaction);
  }

  // Transactions from `begin` to just before `end`.
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
    [[nodiscard]] std::size_t size() const { return end - begin; }
  };
  [[nodiscard]] Range whole() const { return {0, transactions.size()}; }
  [[nodiscard]] std::span<const log::RowsEvent> events_of(Range range) const;
  [[nodiscard]] std::span<const Binding* const> bindings_of(Range range) const;
  [[nodiscard]] std::span<const StateWrite> writes_of(Range range) const;
  [[nodiscard]] log::Progress progress_after(Range range) const;
  [[nodiscard]] std::uint32_t source_time(Range range) const {
    return range.size() == 0 ? 0 : transactions[range.end - 1].place.timestamp;
  }
  // Each table once.
  [[nodiscard]] std::vector<const ReplicaTable*> tables_of(Range range) const;

  void clear(std::size_t keep_bytes);
};

}  // namespace rowcast::plan
