#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "plan/change_reader.hpp"
#include "plan/plan.hpp"

namespace rowcast::plan {

// Folds the changes to each row into one, and writes them to a plan in an order that the replica's
// constraints allow. The changes that a table has collected run as:
//   deletes, moves, updates, inserts
// A move is an update that changes a unique value. Moves keep their log order, and when one runs each row
// that exists has the unique values that it had at that point on the source, so no collation can make one
// fail. The other three are sorted by key.
//
// Tables run parents first. Nothing that removes a parent's key is ever collected: it is a barrier, which
// first writes out every table that it could concern.
class Merger {
 public:
  explicit Merger(Plan& plan) : plan_{plan} { reserve_ample(rows_); }

  void add(const Change& change);
  // Writes the change as it is, behind whatever it must follow.
  void add_in_order(const Change& change);
  // Whether the plan so far leaves the change's row as its before image has it.
  [[nodiscard]] bool is_settled(const Change& change);

  void flush_all();
  void clear();
  [[nodiscard]] std::size_t size_bytes() const;

 private:
  using Index = std::uint32_t;
  static constexpr Index none = ~Index{0};

  // One row of a keyed table, or all equal rows of a keyless one.
  struct Row {
    Origin origin;
    Bytes key;
    std::uint64_t source_key = 0;  // a hash, for keys that conversion could make equal
    Image original;                // before the first change; none for an inserted row
    Image first;                   // before the changes that are not in a move; none if there are none
    Image last;                    // after them; none for a deleted row
    Image source_last;
    Index last_move = none;
    Index moves_before = 0;  // of an inserted row: how many the table had by then
    Index deletes = 0;       // keyless
    Index inserts = 0;
    Index successor = none;  // the row that was inserted with this deleted row's key
    bool inserted = false;
    bool deleted = false;
    bool written = false;
  };
  struct Move {
    Origin origin;
    Image before;
    Image after;
    Index previous = none;  // of the same row
  };
  struct Pending {
    const ReplicaTable* table = nullptr;
    bool foreign_key_checks = true;
    std::vector<Index> rows;
    std::vector<Move> moves;
    // The insert with the highest AUTO_INCREMENT value.
    Index highest_row = none;
    Image highest_image;
    std::uint64_t highest_value = 0;
  };
  struct Sorted {
    std::uint64_t high;
    std::uint64_t low;
    Index row;
    auto operator<=>(const Sorted&) const = default;
  };

  Pending& pending_for(const ReplicaTable& table);
  [[nodiscard]] bool can_collect(const Change& change) const;
  bool collect_insert(Pending& pending, const Change& change);
  bool collect_change(Pending& pending, const Change& change);
  void collect_move(Pending& pending, Index index, const Change& change);
  void count_keyless(Pending& pending, const Change& change, Cells cells, Image image, bool is_insert);
  void note_auto_increment(Pending& pending, Index index, const Change& change);

  // Also leaves the key's bytes in key_ and the slot for it in slot_.
  Index find(const ReplicaTable& table, Cells cells);
  Index add_row(Pending& pending, const Change& change);
  [[nodiscard]] bool agrees(const Row& row, const Change& change);
  Image overlay(const ReplicaTable& table, Image earlier, const Change& change);

  void flush_around(const ReplicaTable& table);
  void flush(Pending& pending);
  void flush_keyed(Pending& pending);
  void flush_keyless(Pending& pending);
  void sort_rows(const Pending& pending);
  [[nodiscard]] bool can_replace(const ReplicaTable& table, const Row& deleted);

  Plan& plan_;
  std::vector<Row> rows_;
  boost::unordered_flat_map<std::uint64_t, Index> rows_by_key_;
  std::deque<Pending> tables_;
  boost::unordered_flat_map<TableId, Pending*> tables_by_id_;
  std::vector<Pending*> open_;  // those with rows
  std::size_t move_count_ = 0;
  std::string key_;
  Index* slot_ = nullptr;
  CellRow cells_;
  CellRow other_cells_;
  std::vector<Sorted> sorted_;
};

}  // namespace rowcast::plan
