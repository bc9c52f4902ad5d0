#pragma once

#include "plan/footprint.hpp"
#include "plan/operation.hpp"

namespace rowcast::plan {

// Where a net change comes from.
struct Origin {
  const Binding* binding = nullptr;
  const log::Place* place = nullptr;
  bool foreign_key_checks = true;
  bool check_constraints = true;
};

// Operations in the order that they must run, each with images cut down to what the server needs.
class Plan {
 public:
  Plan() { reserve_ample(operations_); }

  [[nodiscard]] Arena& arena() { return arena_; }
  [[nodiscard]] std::span<Operation> operations() { return operations_; }
  [[nodiscard]] std::span<const Claim> claims() const { return claims_; }
  [[nodiscard]] std::span<const Claim> claims_of(const Operation& operation) const {
    return claims().subspan(operation.first_claim, operation.claim_count);
  }
  [[nodiscard]] std::size_t size_bytes() const {
    return arena_.size() + operations_.size() * sizeof(Operation) + claims_.size() * sizeof(Claim);
  }

  // An insert has no `before`, and a delete no `after`.
  void add_change(const Origin& origin, Image before, Image after, const char* diff_columns = nullptr);
  void add_expectation(const Origin& origin, Operation::Kind kind, Image row);

  // Updates that set the same columns can share an event. These must be free to run in any order.
  void group_updates_by_columns(std::size_t first);

  void clear_operations();

 private:
  Operation& start(const Origin& origin, Operation::Kind kind);
  void finish(Operation& operation);
  void claim_changed_keys(const ReplicaTable& table, const Operation& operation);
  void claim(const ReplicaTable& table, const ContendedKey& key, Cells row, bool exclusive);
  Image finding_image(const ReplicaTable& table, Operation& operation, Image before);
  Image inserted_image(Operation& operation, Image after);
  Image updated_image(Operation& operation);

  Arena arena_;
  std::vector<Operation> operations_;
  std::vector<Claim> claims_;
  CellRow before_;
  CellRow after_;
  CellRow trimmed_;
};

// The hash of a key's values, without their length prefixes, which can differ between parent and child.
[[nodiscard]] std::uint64_t hash_key(const ReplicaTable& table, const ContendedKey& key, Cells row);

}  // namespace rowcast::plan
