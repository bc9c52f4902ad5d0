#include "log/range.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/words.hpp"
#include "log/event.hpp"
#include "log/log_list.hpp"

namespace rowcast::log {
namespace {

std::time_t parse_time(const std::string& typed) {
  std::string text{trim(typed)};
  std::ranges::replace(text, 'T', ' ');
  for (const char* format : {"%Y-%m-%d %H:%M:%S %z", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    std::tm time{};
    const char* const rest = strptime(text.c_str(), format, &time);
    if (rest == nullptr || *rest != '\0') continue;
    const std::tm as_typed = time;
    time.tm_isdst = -1;
    const bool has_zone = std::string_view{format}.ends_with('z');
    const std::time_t seconds = has_zone ? timegm(&time) - as_typed.tm_gmtoff : std::mktime(&time);
    if (time.tm_mday == as_typed.tm_mday && as_typed.tm_year >= 70) return seconds;
  }
  throw Failure{fmt::format("--stop-datetime: '{}' is not a date and time", typed),
                "write '2025-03-31 14:30:00' for this machine's time zone, or add Z or +02:00"};
}

}  // namespace

Progress parse_position(std::string_view option, std::string_view text, const std::string& usual_file) {
  const std::size_t colon = text.rfind(':');
  const bool named = colon != std::string_view::npos;
  const auto offset = parse_number<std::uint64_t>(trim(text.substr(colon + 1)));
  std::string file = named ? log_name(std::string{trim(text.substr(0, colon))}) : usual_file;
  if (!offset || file.empty()) {
    throw Failure{fmt::format("{}: '{}' is not a position", option, text),
                  "write FILE:OFFSET, as in binlog.000007:1234"};
  }
  return Progress::at(std::move(file), std::max<std::uint64_t>(*offset, log_magic.size()));
}

Limits::Limits(const Range& range, const std::string& last_file) : gtids_{GtidSet::parse(range.stop_gtids)} {
  if (!range.stop_position.empty())
    position_ = parse_position("--stop-position", range.stop_position, last_file);
  if (!range.stop_datetime.empty()) time_ = parse_time(range.stop_datetime);
}

bool Limits::is_past_position(const SourceFile& file, std::uint64_t offset) const {
  if (!position_) return false;
  const Progress::Relation relation = position_->relate(file);
  return relation == Progress::Relation::next || relation == Progress::Relation::later ||
         (relation == Progress::Relation::same && offset > position_->offset());
}

bool Limits::are_reached(const Progress& progress) const {
  return (progress.file() && is_past_position(*progress.file(), progress.offset() + 1)) ||
         (!gtids_.empty() && progress.gtids().contains(gtids_));
}

bool Limits::exclude(const Place& place) const {
  // To read on would apply the very transactions that the operator wants left out.
  if (position_ && position_->relate(*place.file) == Progress::Relation::unrelated) {
    throw Failure{fmt::format("--stop-position {} is not in the log that {} belongs to",
                              position_->position(), place.file->name),
                  "name the source's binary log, also when the input is a relay log"};
  }
  if (!gtids_.empty() &&
      (place.file->version.is_mariadb() ? gtids_.domains().empty()
                                        : place.gtid.empty() || !gtids_.domains().empty())) {
    throw Failure{fmt::format("--stop-gtids does not fit the transaction at {}", to_string(place)),
                  "use --stop-position"};
  }
  const bool past_domain =
      place.gtid.is_mariadb() && gtids_.domains().contains(place.gtid.domain) && !gtids_.contains(place.gtid);
  return past_domain || is_past_position(*place.file, place.end) || (time_ && place.timestamp >= *time_);
}

}  // namespace rowcast::log
