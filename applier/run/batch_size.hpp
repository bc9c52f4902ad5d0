#pragma once

#include <atomic>
#include <chrono>

#include "plan/batch.hpp"

namespace rowcast::run {

// How large a batch should be. A larger one merges more and commits less often, but holds its locks for
// longer.
class BatchSize {
 public:
  BatchSize(std::size_t most_bytes, std::size_t lanes);

  [[nodiscard]] bool is_reached(const plan::Batch& batch) const { return batch.size_bytes() >= bytes_; }

  void expect(std::uint64_t backlog_bytes);
  void submitted(const plan::Batch& batch);

  // Any lane may call these.
  void planned(const plan::Batch& batch, std::size_t plan_bytes, std::size_t most_plan_bytes);
  void refused(const plan::Batch& batch);  // for its size
  void committed(const plan::Batch& batch, std::chrono::steady_clock::duration busy);

 private:
  void set(double bytes);

  std::size_t even_batches_;  // those still to come before the size may grow
  std::atomic<std::size_t> most_bytes_;
  std::atomic<std::size_t> bytes_;
  std::atomic<std::size_t> most_by_plan_;
  std::atomic<std::size_t> most_by_time_;
};

}  // namespace rowcast::run
