#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace rowcast::run {

// How a run stands at one moment.
struct Reading {
  static constexpr std::array batch_bounds{0.001, 0.005, 0.025, 0.1,  0.25,
                                           0.5,   1.0,   2.5,   10.0, 60.0};  // seconds
  struct LaneBytes {
    std::size_t log = 0;
    std::size_t merge = 0;
    std::size_t outgoing = 0;
  };

  std::uint64_t transactions = 0;
  std::uint64_t rows = 0;
  std::uint64_t written_rows = 0;
  std::uint64_t lost_values = 0;
  std::uint64_t replayed_batches = 0;
  std::uint64_t reconnections = 0;
  std::array<std::uint64_t, batch_bounds.size() + 1> batches_by_time{};
  double batch_seconds = 0;
  std::vector<LaneBytes> lane_bytes;
  std::size_t catalog_bytes = 0;

  std::string position;
  std::string waiting_for;
  std::optional<std::uint64_t> first_unread_bytes;
  std::optional<std::uint64_t> unread_bytes;  // of the input, after the position
  std::uint32_t source_time = 0;              // of the transaction that the run has got to
  std::size_t batches_in_flight = 0;
  bool has_read_all = false;

  [[nodiscard]] bool is_idle() const { return has_read_all && batches_in_flight == 0; }
  [[nodiscard]] std::optional<double> lag_seconds() const {
    if (is_idle()) return 0;
    if (source_time == 0) return std::nullopt;
    return std::max(0.0, std::difftime(std::time(nullptr), source_time));
  }
};

// A reading that any thread may change or copy. It changes once a batch, never for each row.
class Gauges {
 public:
  void update(const auto& change) {
    const std::lock_guard lock{mutex_};
    change(reading_);
  }
  [[nodiscard]] Reading read() const {
    const std::lock_guard lock{mutex_};
    return reading_;
  }

 private:
  mutable std::mutex mutex_;
  Reading reading_;
};

}  // namespace rowcast::run
