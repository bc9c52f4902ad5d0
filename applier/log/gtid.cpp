#include "log/gtid.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/words.hpp"

namespace rowcast::log {
namespace {

constexpr std::uint64_t most_mysql_number = INT64_MAX;

[[noreturn]] void refuse(std::string_view part) {
  throw Failure{fmt::format("'{}' is not part of a GTID set", part.substr(0, 100)),
                "write UUID:1-5:8,UUID:TAG:1-3 for MySQL, or DOMAIN-SERVER-NUMBER,... for MariaDB"};
}

std::string_view tag_of(const Origin& origin) {
  const std::string_view padded{origin.tag.data(), origin.tag.size()};
  return padded.substr(0, padded.find('\0'));
}

std::string uuid_text(const Origin& origin) {
  std::string text;
  for (std::size_t index = 0; index < origin.uuid.size(); ++index) {
    if (index == 4 || index == 6 || index == 8 || index == 10) text += '-';
    text += "0123456789abcdef"[origin.uuid[index] >> 4];
    text += "0123456789abcdef"[origin.uuid[index] & 15];
  }
  return text;
}

Origin parse_uuid(std::string_view text) {
  std::string digits{text};
  std::erase(digits, '-');
  Origin origin;
  if (digits.size() != 2 * origin.uuid.size()) refuse(text);
  for (std::size_t index = 0; index < origin.uuid.size(); ++index) {
    const auto byte = parse_number<std::uint8_t>(std::string_view{digits}.substr(2 * index, 2), 16);
    if (!byte) refuse(text);
    origin.uuid[index] = *byte;
  }
  return origin;
}

void parse_tag(std::string_view text, Origin& origin) {
  if (text.empty() || text.size() > origin.tag.size()) refuse(text);
  origin.tag = {};
  for (std::size_t index = 0; index < text.size(); ++index) {
    const auto letter = static_cast<unsigned char>(text[index]);
    if (std::isalnum(letter) == 0 && letter != '_') refuse(text);
    origin.tag[index] = static_cast<char>(std::tolower(letter));
  }
}

void parse_mysql(std::string_view text, GtidSet& set) {
  const std::vector<std::string_view> parts = split(text, ':');
  Origin origin = parse_uuid(parts.front());
  for (std::size_t index = 1; index < parts.size(); ++index) {
    const std::string_view part = parts[index];
    if (part.empty() || std::isdigit(static_cast<unsigned char>(part.front())) == 0) {
      if (index + 1 == parts.size()) refuse(text);
      parse_tag(part, origin);
      continue;
    }
    const std::vector<std::string_view> ends = split(part, '-');
    const auto first = parse_number<std::uint64_t>(ends.front());
    const auto last = parse_number<std::uint64_t>(ends.back());
    if (ends.size() > 2 || !first || !last || *first == 0 || *last < *first || *last > most_mysql_number) {
      refuse(part);
    }
    set.add(origin, *first, *last);
  }
}

Gtid parse_mariadb(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '-');
  if (parts.size() != 3) refuse(text);
  const auto domain = parse_number<std::uint32_t>(parts[0]);
  const auto server_id = parse_number<std::uint32_t>(parts[1]);
  const auto number = parse_number<std::uint64_t>(parts[2]);
  if (!domain || !server_id || !number) refuse(text);
  return {schema::Flavor::mariadb, {}, *domain, *server_id, *number};
}

}  // namespace

std::string to_string(const Gtid& gtid) {
  if (gtid.empty()) return {};
  if (gtid.is_mariadb()) return fmt::format("{}-{}-{}", gtid.domain, gtid.server_id, gtid.number);
  const std::string_view tag = tag_of(gtid.origin);
  return fmt::format("{}:{}{}{}", uuid_text(gtid.origin), tag, tag.empty() ? "" : ":", gtid.number);
}

GtidSet GtidSet::parse(std::string_view text) {
  GtidSet set;
  for (std::string_view item : split(text, ',')) {
    // The mysql client prints the line break after each comma like this.
    if (item.starts_with("\\n")) item.remove_prefix(2);
    if (item.find(':') != std::string_view::npos) {
      parse_mysql(item, set);
    } else if (!item.empty()) {
      const Gtid gtid = parse_mariadb(item);
      if (!set.contains(gtid)) set.add(gtid);
    }
  }
  return set;
}

bool GtidSet::contains(const Gtid& gtid) const {
  if (gtid.empty()) return false;
  if (gtid.is_mariadb()) {
    const auto found = domains_.find(gtid.domain);
    return found != domains_.end() && gtid.number <= found->second.number;
  }
  const auto found = origins_.find(gtid.origin);
  if (found == origins_.end()) return false;
  const auto interval = std::ranges::lower_bound(found->second, gtid.number, {}, &Interval::last);
  return interval != found->second.end() && interval->first <= gtid.number;
}

void GtidSet::add(const Gtid& gtid) {
  if (gtid.empty()) return;
  if (gtid.is_mariadb()) {
    domains_[gtid.domain] = gtid;
  } else {
    add(gtid.origin, gtid.number, gtid.number);
  }
}

void GtidSet::add(const Origin& origin, std::uint64_t first, std::uint64_t last) {
  std::vector<Interval>& intervals = origins_[origin];
  const auto begin = std::ranges::lower_bound(intervals, first - 1, {}, &Interval::last);
  const auto end = std::ranges::upper_bound(begin, intervals.end(), last + 1, {}, &Interval::first);
  if (begin == end) {
    intervals.insert(begin, {first, last});
  } else {
    *begin = {std::min(first, begin->first), std::max(last, std::prev(end)->last)};
    intervals.erase(std::next(begin), end);
  }
}

void GtidSet::add(const GtidSet& other) {
  for (const auto& [origin, intervals] : other.origins_) {
    for (const Interval& interval : intervals) add(origin, interval.first, interval.last);
  }
  for (const auto& [domain, gtid] : other.domains_) {
    if (!contains(gtid)) add(gtid);
  }
}

GtidSet GtidSet::lacking(const GtidSet& other) const {
  GtidSet lacked;
  const std::vector<Interval> none;
  for (const auto& [origin, wanted] : other.origins_) {
    const auto found = origins_.find(origin);
    const std::vector<Interval>& held = found == origins_.end() ? none : found->second;
    for (auto [first, last] : wanted) {
      auto next = std::ranges::lower_bound(held, first, {}, &Interval::last);
      for (; next != held.end() && next->first <= last; ++next) {
        if (next->first > first) lacked.add(origin, first, next->first - 1);
        first = next->last + 1;
      }
      if (first <= last) lacked.add(origin, first, last);
    }
  }
  for (const auto& [domain, gtid] : other.domains_) {
    if (!contains(gtid)) lacked.add(gtid);
  }
  return lacked;
}

std::vector<Gtid> GtidSet::members() const {
  std::vector<Gtid> all;
  for (const auto& [origin, intervals] : origins_) {
    for (const Interval& interval : intervals) {
      for (std::uint64_t number = interval.first; number <= interval.last; ++number)
        all.push_back({.origin = origin, .number = number});
    }
  }
  return all;
}

bool GtidSet::shares_source(const GtidSet& other) const {
  for (const auto& entry : other.origins_) {
    const auto found = origins_.lower_bound(Origin{entry.first.uuid});
    if (found != origins_.end() && found->first.uuid == entry.first.uuid) return true;
  }
  return std::ranges::any_of(other.domains_,
                             [this](const auto& entry) { return domains_.contains(entry.first); });
}

std::string to_string(const GtidSet& set) {
  std::string text;
  const Origin* previous = nullptr;
  for (const auto& [origin, intervals] : set.origins_) {
    if (previous == nullptr || previous->uuid != origin.uuid) {
      text += (text.empty() ? "" : ",") + uuid_text(origin);
    }
    if (!tag_of(origin).empty()) text += fmt::format(":{}", tag_of(origin));
    for (const auto [first, last] : intervals) {
      text += first == last ? fmt::format(":{}", first) : fmt::format(":{}-{}", first, last);
    }
    previous = &origin;
  }
  for (const auto& [domain, gtid] : set.domains_) text += (text.empty() ? "" : ",") + to_string(gtid);
  return text;
}

}  // namespace rowcast::log
