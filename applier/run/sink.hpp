#pragma once

#include <memory>

#include "plan/batch.hpp"

namespace rowcast::run {

// Where batches go: to the replica, or in a dry run nowhere.
class Sink {
 public:
  virtual ~Sink() = default;

  [[nodiscard]] virtual std::unique_ptr<plan::Batch> empty_batch() = 0;
  [[nodiscard]] virtual bool is_full(const plan::Batch& batch) const = 0;
  // Before the first batch: how much input is known to be waiting.
  virtual void expect(std::uint64_t /*backlog_bytes*/) {}
  // Both throw the error that a batch has met. Nothing after it is then applied.
  virtual void submit(std::unique_ptr<plan::Batch> batch) = 0;
  virtual void drain() = 0;
  // Without waiting.
  virtual void throw_if_stopped() = 0;
};

}  // namespace rowcast::run
