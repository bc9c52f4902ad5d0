#pragma once

#include <cstdint>

#include "schema/column_type.hpp"
#include "schema/server_version.hpp"
#include "typeconv/bytes.hpp"
#include "typeconv/loss.hpp"

// DATE, TIME, DATETIME and TIMESTAMP.
namespace rowcast::typeconv {

class TimeZone;

constexpr std::int64_t seconds_per_day = 86'400;
constexpr int microsecond_digits = 6;

// What a clock and a calendar show. The servers allow zeros in a date, and days that a month lacks.
// A TIME has no date, and may have a sign and more than 23 hours.
struct Moment {
  std::uint32_t year = 0;
  std::uint32_t month = 0;
  std::uint32_t day = 0;
  std::uint32_t hour = 0;
  std::uint32_t minute = 0;
  std::uint32_t second = 0;
  std::uint32_t microsecond = 0;
  bool negative = false;

  [[nodiscard]] bool is_on_calendar() const;
  // These two count from 1970, and need a date that is on the calendar.
  [[nodiscard]] std::int64_t seconds() const;
  [[nodiscard]] static Moment at(std::int64_t seconds, std::uint32_t microsecond);
  bool operator==(const Moment&) const = default;
};

[[nodiscard]] std::int64_t last_timestamp(schema::ServerVersion version);

// A TIMESTAMP is read and written in UTC. Only a moment that the type can hold may be written.
[[nodiscard]] Moment read_moment(const schema::ColumnType& type, Bytes value);
void write_moment(const schema::ColumnType& type, const Moment& moment, Buffer& out);

// The fields in the bits of a DATETIME or TIME, which binary JSON shares.
[[nodiscard]] Moment unpack_datetime(std::uint64_t bits);
[[nodiscard]] Moment unpack_time(std::uint64_t bits);

// Moves a TIMESTAMP's moment from UTC into the zone. It is lost if the clocks show that time for the second
// time.
Loss move_to_zone(Moment& moment, const TimeZone& zone);

// Appends what ALTER TABLE stores for a moment in `zone`: MySQL rounds a fraction, and MariaDB cuts it.
Loss store_moment(const schema::ColumnType& type, Moment moment, schema::ServerVersion version,
                  const TimeZone& zone, Buffer& out);

}  // namespace rowcast::typeconv
