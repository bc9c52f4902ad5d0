#include "typeconv/time_zone.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "typeconv/values/temporal.hpp"

namespace rowcast::typeconv {
namespace {

std::string offset_at(std::string_view utc) {
  return fmt::format(
      "TIMESTAMPDIFF(SECOND, FROM_UNIXTIME({0}), CONVERT_TZ(FROM_UNIXTIME({0}), '+00:00', "
      "@@global.time_zone))",
      utc);
}

// A table of the numbers below 16 to the power of `digits`, in a column `n`.
std::string numbers(int digits) {
  std::string digit = "SELECT 0 AS d";
  for (int value = 1; value < 16; ++value) digit += fmt::format(" UNION ALL SELECT {}", value);
  std::string sum = "d0.d";
  std::string tables = fmt::format("({}) d0", digit);
  for (int place = 1; place < digits; ++place) {
    sum += fmt::format(" + {} * d{}.d", 1 << (4 * place), place);
    tables += fmt::format(", ({}) d{}", digit, place);
  }
  return fmt::format("(SELECT {} AS n FROM {}) numbers", sum, tables);
}

std::int64_t number_in(const std::optional<std::string>& cell) {
  if (!cell) throw std::runtime_error{"the server cannot convert times to its own time zone"};
  return std::stoll(*cell);
}

// Cuts the `count` spans of `step` seconds from each start, and returns the end of each span in which the
// offset changes.
std::vector<TimeZone::Transition> find_changes(schema::Queries& server,
                                               const std::vector<std::int64_t>& starts, int count_digits,
                                               std::int64_t step) {
  const std::int64_t last = last_timestamp(server.version());
  const std::string from = fmt::format("(first + n * {})", step);
  const std::string to = fmt::format("LEAST({} + {}, {})", from, step, last);
  std::vector<TimeZone::Transition> changes;
  for (const schema::ResultRow& row :
       server.query(fmt::format("SELECT {0} + {1}, {2} FROM (SELECT {3} AS first) starts, {4} WHERE {0} < "
                                "{5} AND {2} <> {6} ORDER BY 1",
                                from, step, offset_at(to), fmt::join(starts, " AS first UNION ALL SELECT "),
                                numbers(count_digits), last, offset_at(from)))) {
    changes.push_back({number_in(row.at(0)), static_cast<std::int32_t>(number_in(row.at(1)))});
  }
  return changes;
}

}  // namespace

TimeZone::TimeZone(std::int32_t first_offset, std::vector<Transition> transitions_in_order)
    : first_offset_{first_offset}, transitions_{std::move(transitions_in_order)} {}

std::int32_t TimeZone::offset_before(Iterator transition) const {
  return transition == transitions_.begin() ? first_offset_ : std::prev(transition)->offset;
}

std::int64_t TimeZone::to_local(std::int64_t utc) const {
  return utc + offset_before(std::ranges::upper_bound(transitions_, utc, {}, &Transition::utc));
}

std::int64_t TimeZone::to_utc(std::int64_t local) const {
  constexpr std::int64_t beyond_any_offset = 2 * seconds_per_day;
  auto next = std::ranges::upper_bound(transitions_, local - beyond_any_offset, {}, &Transition::utc);
  while (next != transitions_.end() && local - offset_before(next) >= next->utc) ++next;
  const std::int64_t utc = local - offset_before(next);
  return next == transitions_.begin() ? utc : std::max(utc, std::prev(next)->utc);
}

std::optional<std::int64_t> TimeZone::repeated_instant() const {
  for (auto transition = transitions_.begin(); transition != transitions_.end(); ++transition) {
    if (transition->offset < offset_before(transition)) return transition->utc;
  }
  return std::nullopt;
}

// Samples the offset every 16^4 seconds (18 hours), then narrows each change down, 16 times finer at each
// step.
std::shared_ptr<const TimeZone> read_time_zone(schema::Queries& server) {
  std::int64_t step = 1 << 16;
  std::vector<TimeZone::Transition> changes = find_changes(server, {1}, 4, step);
  while (step > 1 && !changes.empty()) {
    std::vector<std::int64_t> starts;
    starts.reserve(changes.size());
    for (const TimeZone::Transition& change : changes) starts.push_back(change.utc - step);
    step /= 16;
    changes = find_changes(server, starts, 1, step);
  }
  const std::int64_t first_offset = number_in(server.query("SELECT " + offset_at("1")).at(0).at(0));
  return std::make_shared<const TimeZone>(static_cast<std::int32_t>(first_offset), std::move(changes));
}

}  // namespace rowcast::typeconv
