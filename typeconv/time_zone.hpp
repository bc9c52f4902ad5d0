#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "schema/queries.hpp"

namespace rowcast::typeconv {

// Offsets from UTC over the range of TIMESTAMP. All times are in seconds from 1970.
class TimeZone {
 public:
  struct Transition {
    std::int64_t utc;
    std::int32_t offset;  // from then on
  };

  TimeZone() = default;  // UTC
  TimeZone(std::int32_t first_offset, std::vector<Transition> transitions_in_order);

  [[nodiscard]] std::int64_t to_local(std::int64_t utc) const;

  // As on the servers, a time that the clocks show twice is its first instant, and one that they skip is the
  // end of the gap.
  [[nodiscard]] std::int64_t to_utc(std::int64_t local) const;

  // An instant at which the clocks show a time for the second time, if they ever do.
  [[nodiscard]] std::optional<std::int64_t> repeated_instant() const;

 private:
  using Iterator = std::vector<Transition>::const_iterator;
  [[nodiscard]] std::int32_t offset_before(Iterator transition) const;

  std::int32_t first_offset_ = 0;
  std::vector<Transition> transitions_;
};

// The server's @@global.time_zone, as the server itself computes it.
[[nodiscard]] std::shared_ptr<const TimeZone> read_time_zone(schema::Queries& server);

}  // namespace rowcast::typeconv
