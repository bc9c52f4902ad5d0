#pragma once

#include "plan/merger.hpp"

namespace rowcast::plan {

enum class Order : std::uint8_t { merged, as_logged };

// Turns transactions into plans. They make one plan unless that would outgrow the budget.
class Planner {
 public:
  Planner(std::size_t budget_bytes, bool logs_losses) : budget_bytes_{budget_bytes}, reader_{logs_losses} {}

  void open(const Batch& batch, Batch::Range range, Order order);
  // Replaces the plan with the next. Throws as ChangeReader::next does.
  void plan_next();
  [[nodiscard]] bool has_more() const { return !reader_.at_end(); }

  [[nodiscard]] std::size_t size_bytes() const { return plan_.size_bytes() + merger_.size_bytes(); }
  [[nodiscard]] Plan& plan() { return plan_; }
  [[nodiscard]] const Tally& tally() { return reader_.tally(); }
  [[nodiscard]] const log::Spool* loss_lines() const { return reader_.loss_lines(); }

 private:
  void compare_before_image(const Change& change);

  std::size_t budget_bytes_;
  ChangeReader reader_;
  Plan plan_;
  Merger merger_{plan_};
  boost::unordered_flat_map<const Binding*, int> comparisons_;
  Order order_ = Order::merged;
};

// Claims that cover whatever the transactions may do, for when there is no one plan to take them from.
[[nodiscard]] std::vector<Claim> table_claims(const Batch& batch);

}  // namespace rowcast::plan
