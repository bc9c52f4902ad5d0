#pragma once

#include <cstdint>
#include <optional>

namespace rowcast::catch_up {

// While rowcast applies a channel's log, the channel has a SOURCE_DELAY of more than 34 years. That holds its
// SQL thread through START REPLICA and through a restart, on every flavor. The number also says what to
// restore, so one statement both takes the channel and records how to give it back, with no table to write.
struct Guard {
  static constexpr std::uint64_t most_own_delay = (1U << 26U) - 1;

  std::uint64_t own_delay = 0;
  bool lifts_read_only = false;
  bool unlogged = false;
  bool was_fetching = true;
  bool was_applying = true;

  [[nodiscard]] std::uint64_t to_delay() const {
    return most_delay - (own_delay * 16 + (lifts_read_only ? 1 : 0) + (unlogged ? 2 : 0) +
                         (was_fetching ? 0 : 4) + (was_applying ? 0 : 8));
  }

  [[nodiscard]] static std::optional<Guard> of_delay(std::uint64_t delay) {
    if (delay <= most_delay / 2 || delay > most_delay) return std::nullopt;
    const std::uint64_t bits = most_delay - delay;
    return Guard{bits / 16, (bits & 1U) != 0, (bits & 2U) != 0, (bits & 4U) == 0, (bits & 8U) == 0};
  }

 private:
  static constexpr std::uint64_t most_delay = INT32_MAX;
};

}  // namespace rowcast::catch_up
