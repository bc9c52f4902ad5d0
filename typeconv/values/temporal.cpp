// The layouts, big-endian unless they say otherwise:
//              since MySQL 5.6.4                      before, little-endian   MariaDB 5.3, with a fraction
//   DATE       year:15 month:4 day:5, little-endian
//   TIME       hour:12 minute:6 second:6, fraction    HHMMSS                  units from -839 hours
//   DATETIME   1, year*13+month:17 day:5 and a TIME   YYYYMMDDHHMMSS          units, with 13 months of 32
//   days TIMESTAMP  seconds:32, fraction                   seconds                 seconds:32, units
// A fraction has a byte for every two digits. A unit is the column's last digit.
#include "typeconv/values/temporal.hpp"

#include <chrono>

#include "typeconv/byte_order.hpp"
#include "typeconv/log_type.hpp"
#include "typeconv/time_zone.hpp"
#include "typeconv/values/ascii.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::ServerVersion;
using schema::TypeKind;

constexpr std::uint32_t microseconds_per_second = 1'000'000;
constexpr std::uint32_t last_year = 9999;
constexpr std::uint32_t last_hour = 838;  // of a TIME
constexpr std::int64_t old_time_bias = (last_hour + 1) * 3600;
constexpr std::uint64_t datetime_bias = std::uint64_t{1} << 39;

std::size_t fraction_bytes(const ColumnType& type) { return (type.scale + 1) / 2; }

// The microseconds in the last digit that the type shows, and in the last that it stores.
std::uint32_t shown_unit(const ColumnType& type) { return power_of_ten(microsecond_digits - type.scale); }
std::uint32_t stored_unit(const ColumnType& type) {
  return type.old_temporal ? shown_unit(type) : power_of_ten(microsecond_digits - (type.scale + 1) / 2 * 2);
}

// Takes the last digit off a number in any base.
std::uint32_t take_last(std::uint64_t& number, std::uint64_t base) {
  const std::uint64_t digit = number % base;
  number /= base;
  return static_cast<std::uint32_t>(digit);
}

std::chrono::year_month_day date_of(const Moment& moment) {
  return {std::chrono::year{static_cast<int>(moment.year)}, std::chrono::month{moment.month},
          std::chrono::day{moment.day}};
}

std::int64_t clock_seconds(const Moment& moment) {
  return std::int64_t{moment.hour} * 3600 + moment.minute * 60 + moment.second;
}

void set_clock(Moment& moment, std::uint64_t seconds) {
  moment.second = take_last(seconds, 60);
  moment.minute = take_last(seconds, 60);
  moment.hour = static_cast<std::uint32_t>(seconds);
}

std::uint64_t clock_bits(const Moment& moment) {
  return moment.hour << 12 | moment.minute << 6 | moment.second;
}
std::uint64_t clock_digits(const Moment& moment) {
  return moment.hour * 10000 + moment.minute * 100 + moment.second;
}

Moment read_time(const ColumnType& type, Bytes value) {
  const bool is_decimal = type.old_temporal && type.scale == 0;
  const std::int64_t bias = type.old_temporal ? old_time_bias * power_of_ten(type.scale)
                                              : std::int64_t{1} << (8 * value.size() - 1);
  const std::int64_t number = is_decimal
                                  ? extend_sign(load_little(value.data(), 3), 3)
                                  : static_cast<std::int64_t>(load_big(value.data(), value.size())) - bias;
  std::uint64_t rest = std::abs(number);
  Moment moment;
  if (is_decimal) {
    moment.second = take_last(rest, 100);
    moment.minute = take_last(rest, 100);
    moment.hour = rest;
  } else if (type.old_temporal) {
    moment.microsecond = take_last(rest, power_of_ten(type.scale)) * stored_unit(type);
    set_clock(moment, rest);
  } else {
    const std::uint32_t fraction = take_last(rest, 1U << (8 * fraction_bytes(type)));
    moment = unpack_time(rest);
    moment.microsecond = fraction * stored_unit(type);
  }
  moment.negative = number < 0;
  return moment;
}

void write_time(const ColumnType& type, const Moment& moment, Buffer& out) {
  const std::int64_t sign = moment.negative ? -1 : 1;
  const std::uint64_t fraction = moment.microsecond / stored_unit(type);
  if (!type.old_temporal) {
    const std::size_t bytes = 3 + fraction_bytes(type);
    const std::uint64_t magnitude = clock_bits(moment) << (8 * fraction_bytes(type)) | fraction;
    append_big((std::uint64_t{1} << (8 * bytes - 1)) + sign * magnitude, bytes, out);
  } else if (type.scale == 0) {
    append_little(sign * clock_digits(moment), 3, out);
  } else {
    const std::int64_t units = power_of_ten(type.scale);
    append_big(old_time_bias * units + sign * (clock_seconds(moment) * units + fraction),
               width_of(log_type_of(type)).fixed_bytes, out);
  }
}

Moment read_old_datetime(const ColumnType& type, Bytes value) {
  const bool is_decimal = type.scale == 0;
  std::uint64_t rest = is_decimal ? load_little(value.data(), 8) : load_big(value.data(), value.size());
  Moment moment;
  moment.microsecond = take_last(rest, power_of_ten(type.scale)) * stored_unit(type);
  moment.second = take_last(rest, is_decimal ? 100 : 60);
  moment.minute = take_last(rest, is_decimal ? 100 : 60);
  moment.hour = take_last(rest, is_decimal ? 100 : 24);
  moment.day = take_last(rest, is_decimal ? 100 : 32);
  moment.month = take_last(rest, is_decimal ? 100 : 13);
  moment.year = rest;
  return moment;
}

void write_datetime(const ColumnType& type, const Moment& moment, Buffer& out) {
  const std::uint64_t days = (moment.year * 13 + moment.month) * 32 + moment.day;
  const std::uint64_t fraction = moment.microsecond / stored_unit(type);
  if (!type.old_temporal) {
    append_big(datetime_bias | days << 17 | clock_bits(moment), 5, out);
    append_big(fraction, fraction_bytes(type), out);
  } else if (type.scale == 0) {
    const std::uint64_t date_digits = moment.year * 10000 + moment.month * 100 + moment.day;
    append_little(date_digits * 1'000'000 + clock_digits(moment), 8, out);
  } else {
    append_big((days * seconds_per_day + clock_seconds(moment)) * power_of_ten(type.scale) + fraction,
               width_of(log_type_of(type)).fixed_bytes, out);
  }
}

std::uint32_t read_fraction(const ColumnType& type, Bytes value) {
  const std::size_t bytes = fraction_bytes(type);
  return load_big(value.data() + value.size() - bytes, bytes) * stored_unit(type);
}

Moment read_timestamp(const ColumnType& type, Bytes value) {
  const std::uint64_t seconds =
      type.old_temporal && type.scale == 0 ? load_little(value.data(), 4) : load_big(value.data(), 4);
  const std::uint32_t microsecond = read_fraction(type, value);
  return seconds == 0 && microsecond == 0 ? Moment{}
                                          : Moment::at(static_cast<std::int64_t>(seconds), microsecond);
}

void write_timestamp(const ColumnType& type, const Moment& moment, Buffer& out) {
  const std::int64_t seconds = moment.month == 0 ? 0 : moment.seconds();
  if (type.old_temporal && type.scale == 0) return append_little(seconds, 4, out);
  append_big(seconds, 4, out);
  append_big(moment.microsecond / stored_unit(type), fraction_bytes(type), out);
}

Moment read_unchecked(const ColumnType& type, Bytes value) {
  switch (type.kind) {
    case TypeKind::date: {
      const auto bits = static_cast<std::uint32_t>(load_little(value.data(), 3));
      return {.year = bits >> 9, .month = bits >> 5 & 15, .day = bits & 31};
    }
    case TypeKind::time: return read_time(type, value);
    case TypeKind::timestamp: return read_timestamp(type, value);
    default: {
      if (type.old_temporal) return read_old_datetime(type, value);
      Moment moment = unpack_datetime(load_big(value.data(), 5) ^ datetime_bias);
      moment.microsecond = read_fraction(type, value);
      return moment;
    }
  }
}

// Leaves the fraction with the type's digits. Returns false if a date has no next second to round to.
bool fit_fraction(const ColumnType& type, Moment& moment, ServerVersion version) {
  const std::uint32_t unit = shown_unit(type);
  if (!version.is_mariadb()) moment.microsecond += unit / 2;
  moment.microsecond -= moment.microsecond % unit;
  if (moment.microsecond < microseconds_per_second) return true;
  moment.microsecond = 0;
  if (type.kind == TypeKind::time) {
    set_clock(moment, clock_seconds(moment) + 1);
    return true;
  }
  if (!moment.is_on_calendar()) return false;
  moment = Moment::at(moment.seconds() + 1, 0);
  return moment.year <= last_year;
}

Loss fit_time(const ColumnType& type, Moment& moment, ServerVersion version) {
  const bool had_date = moment.year != 0 || moment.month != 0 || moment.day != 0;
  moment.year = moment.month = moment.day = 0;
  if (clock_seconds(moment) == 0 && moment.microsecond == 0) moment.negative = false;
  const std::uint32_t last_fraction = version.is_mariadb() ? microseconds_per_second - shown_unit(type) : 0;
  const Moment last{0, 0, 0, last_hour, 59, 59, last_fraction, moment.negative};
  if (moment.hour > last_hour ||
      (clock_seconds(moment) == clock_seconds(last) && moment.microsecond > last_fraction)) {
    moment = last;
    return Loss::clamped;
  }
  return had_date ? Loss::cut : Loss::none;
}

// Moves the moment to UTC.
Loss fit_timestamp(Moment& moment, ServerVersion version, const TimeZone& zone) {
  if (moment == Moment{}) return Loss::none;
  if (moment.is_on_calendar()) {
    const std::int64_t local = moment.seconds();
    const std::int64_t utc = zone.to_utc(local);
    const bool in_first_second = utc == 0 && moment.microsecond > 0 && version.is_mariadb();
    if ((utc > 0 || in_first_second) && utc <= last_timestamp(version)) {
      moment = Moment::at(utc, moment.microsecond);
      return zone.to_local(utc) == local ? Loss::none : Loss::replaced;
    }
  }
  moment = {};
  return Loss::replaced;
}

}  // namespace

bool Moment::is_on_calendar() const { return date_of(*this).ok(); }

std::int64_t Moment::seconds() const {
  return std::chrono::sys_days{date_of(*this)}.time_since_epoch().count() * seconds_per_day +
         clock_seconds(*this);
}

Moment Moment::at(std::int64_t seconds, std::uint32_t microsecond) {
  const std::chrono::sys_seconds instant{std::chrono::seconds{seconds}};
  const auto midnight = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::year_month_day date{midnight};
  Moment moment{.year = static_cast<std::uint32_t>(int{date.year()}),
                .month = unsigned{date.month()},
                .day = unsigned{date.day()},
                .microsecond = microsecond};
  set_clock(moment, (instant - midnight).count());
  return moment;
}

std::int64_t last_timestamp(ServerVersion version) {
  return version.is_mariadb() && version.number >= 110500 ? std::numeric_limits<std::uint32_t>::max()
                                                          : std::numeric_limits<std::int32_t>::max();
}

Moment unpack_time(std::uint64_t bits) {
  Moment moment;
  moment.second = take_last(bits, 64);
  moment.minute = take_last(bits, 64);
  moment.hour = bits;
  return moment;
}

Moment unpack_datetime(std::uint64_t bits) {
  Moment moment = unpack_time(take_last(bits, 1 << 17));
  moment.day = take_last(bits, 32);
  moment.month = take_last(bits, 13);
  moment.year = bits;
  return moment;
}

Moment read_moment(const ColumnType& type, Bytes value) {
  const Moment moment = read_unchecked(type, value);
  if (moment.year > last_year || moment.month > 12 || moment.day > 31 ||
      moment.hour > (type.kind == TypeKind::time ? last_hour : 23) || moment.minute > 59 ||
      moment.second > 59 || moment.microsecond >= microseconds_per_second) {
    throw DamagedValue{"a date or time has a field out of range"};
  }
  return moment;
}

void write_moment(const ColumnType& type, const Moment& moment, Buffer& out) {
  switch (type.kind) {
    case TypeKind::date: return append_little(moment.year << 9 | moment.month << 5 | moment.day, 3, out);
    case TypeKind::time: return write_time(type, moment, out);
    case TypeKind::timestamp: return write_timestamp(type, moment, out);
    default: return write_datetime(type, moment, out);
  }
}

Loss move_to_zone(Moment& moment, const TimeZone& zone) {
  if (moment == Moment{}) return Loss::none;
  const std::int64_t utc = moment.seconds();
  const std::int64_t local = zone.to_local(utc);
  moment = Moment::at(local, moment.microsecond);
  return zone.to_utc(local) == utc ? Loss::none : Loss::replaced;
}

Loss store_moment(const ColumnType& type, Moment moment, ServerVersion version, const TimeZone& zone,
                  Buffer& out) {
  const bool rounded = moment.microsecond % shown_unit(type) != 0;
  Loss loss = Loss::none;
  if (type.kind == TypeKind::date && (rounded || clock_seconds(moment) != 0)) loss = Loss::cut;
  if ((rounded || moment.microsecond >= microseconds_per_second) && !fit_fraction(type, moment, version)) {
    moment = {};
    loss = Loss::replaced;
  }
  if (type.kind == TypeKind::time) loss = fit_time(type, moment, version);
  if (type.kind == TypeKind::timestamp) loss = first_of(loss, fit_timestamp(moment, version, zone));
  write_moment(type, moment, out);
  return first_of(loss, rounded ? Loss::rounded : Loss::none);
}

}  // namespace rowcast::typeconv
