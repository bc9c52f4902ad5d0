#pragma once

#include "plan/change_reader.hpp"
#include "run/job.hpp"
#include "run/loss_log.hpp"
#include "run/sink.hpp"
#include "run/summary.hpp"

namespace rowcast::run {

// Converts every row as a real run would, and counts.
class DryRun final : public Sink {
 public:
  DryRun(const Budget& budget, LossLog& loss_log, Summary& summary)
      : budget_{budget}, loss_log_{loss_log}, summary_{summary}, reader_{loss_log.is_open()} {}

  [[nodiscard]] std::unique_ptr<plan::Batch> empty_batch() override;
  [[nodiscard]] bool is_full(const plan::Batch& batch) const override;
  void submit(std::unique_ptr<plan::Batch> batch) override;
  void drain() override {}
  void throw_if_stopped() override {}

 private:
  void convert(const plan::Batch& batch, plan::Batch::Range range);

  Budget budget_;
  LossLog& loss_log_;
  Summary& summary_;
  plan::ChangeReader reader_;
  Arena arena_;
  std::unique_ptr<plan::Batch> spare_;
};

}  // namespace rowcast::run
