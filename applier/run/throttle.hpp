#pragma once

#include "run/gauges.hpp"
#include "run/job.hpp"

namespace rowcast::run {

// Holds batches back, before they take any lock, to keep to the job's pace.
class Throttle {
 public:
  Throttle(const Pace& pace, Gauges& gauges);

  void count(const log::Transaction& transaction);
  // Whether the open batch is as large as one may be at this pace.
  [[nodiscard]] bool is_due() const { return rows_ >= most_rows_; }
  // Returns when the rows that were counted may go, or on a signal.
  void wait();

 private:
  using Clock = std::chrono::steady_clock;

  void count(const log::Transaction& transaction, std::span<const log::RowsEvent> events);
  [[nodiscard]] std::string find_laggard();

  const Pace& pace_;
  Gauges& gauges_;
  std::size_t most_rows_ = SIZE_MAX;
  std::size_t rows_ = 0;
  log::RowCursor cursor_;
  Clock::time_point due_ = Clock::now();
  Clock::time_point next_look_;
  std::vector<std::unique_ptr<client::Connection>> watched_;
};

}  // namespace rowcast::run
