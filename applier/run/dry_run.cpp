#include "run/dry_run.hpp"

namespace rowcast::run {

std::unique_ptr<plan::Batch> DryRun::empty_batch() {
  if (!spare_) return std::make_unique<plan::Batch>();
  spare_->clear(budget_.batch_bytes);
  return std::move(spare_);
}

bool DryRun::is_full(const plan::Batch& batch) const { return batch.size_bytes() >= Arena::slab_bytes; }

void DryRun::submit(std::unique_ptr<plan::Batch> batch) {
  try {
    convert(*batch, batch->whole());
  } catch (const Error&) {
    // The counts are to end just before the transaction at fault.
    for (std::size_t index = 0; index < batch->transactions.size(); ++index)
      convert(*batch, {index, index + 1});
    throw;
  }
  summary_.gauges.update([](Reading& reading) { --reading.batches_in_flight; });
  spare_ = std::move(batch);
}

void DryRun::convert(const plan::Batch& batch, plan::Batch::Range range) {
  reader_.open(batch, range);
  while (!reader_.at_end()) {
    arena_.clear();
    while (reader_.next(arena_, arena_.size() >= Arena::slab_bytes) != nullptr) {
    }
  }
  loss_log_.append(reader_.loss_lines());
  summary_.add(reader_.tally(), batch.progress_after(range), batch, range);
}

}  // namespace rowcast::run
