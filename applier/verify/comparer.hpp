#pragma once

#include <functional>
#include <map>

#include "verify/replica_clock.hpp"
#include "verify/table_pair.hpp"

namespace rowcast::verify {

// The rows that each side has under one key. Without a key, or where a conversion merges keys, there can be
// several.
using Rows = BySide<std::vector<Row>>;

struct Verdicts {
  std::function<void(const Rows&)> differs;
  std::function<void(const Rows&)> is_unsettled;  // it kept changing
};

// Compares parts of tables, through one session on each side.
class Comparer {
 public:
  Comparer(const BySide<client::Endpoint>& endpoints, std::chrono::seconds patience);

  [[nodiscard]] client::Connection& server(Side side) { return *servers_[side]; }
  // Returns the number of the source's rows that meet the condition.
  std::uint64_t compare(const TablePair& table, const BySide<std::string>& conditions,
                        const Verdicts& verdicts);
  // Whether it has reported rows of a replica that is behind and that nothing is applying to.
  [[nodiscard]] bool has_met_idle_replica() const { return has_met_idle_replica_; }

 private:
  using Suspects = std::map<Row, Rows>;  // by the identifying columns

  void on_both(const std::function<void(Side)>& work);
  void scan(Side side, const std::string& condition, const std::function<void(Row)>& take);
  void narrow(BySide<std::string>& conditions);
  std::uint64_t compare_rows(const BySide<std::string>& conditions);
  void settle(Suspects suspects);
  [[nodiscard]] Suspects read_again(Side side, const Suspects& suspects, std::string_view locking = {});
  [[nodiscard]] std::optional<Rows> read_under_lock(const Suspects& one);
  [[nodiscard]] Row identity_of(const Row& row) const;

  BySide<std::unique_ptr<client::Connection>> servers_;
  std::chrono::seconds patience_;
  bool has_met_idle_replica_ = false;

  // The present part.
  const TablePair* table_ = nullptr;
  const Verdicts* verdicts_ = nullptr;
  BySide<std::string> conditions_;
};

}  // namespace rowcast::verify
