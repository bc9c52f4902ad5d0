#include "log/gtid_event.hpp"

#include <algorithm>

namespace rowcast::log {
namespace {

void read_uuid(Cursor& cursor, Origin& origin) { origin.uuid = cursor.read<decltype(origin.uuid)>(); }

void read_tag(Cursor& cursor, Origin& origin) {
  const Bytes tag = cursor.take(cursor.varint());
  const auto allowed = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_'; };
  if (tag.size() > origin.tag.size() || !std::ranges::all_of(tag, allowed)) {
    throw Damage{"a GTID has a malformed tag"};
  }
  std::ranges::copy(tag, origin.tag.begin());
}

std::uint64_t checked_number(std::uint64_t number) {
  if (number == 0 || number > INT64_MAX) throw Damage{"a GTID's number is out of range"};
  return number;
}

// All varints: version size last_required_field, then each field after its index.
Gtid read_tagged(Cursor cursor) {
  for (int skipped = 0; skipped < 3; ++skipped) cursor.varint();
  const auto expect_field = [&cursor](std::uint64_t index) {
    if (cursor.varint() != index) throw Damage{"a tagged GTID lacks a field"};
  };
  Gtid gtid;
  expect_field(0);
  cursor.varint();  // flags
  expect_field(1);
  for (std::uint8_t& byte : gtid.origin.uuid) byte = static_cast<std::uint8_t>(cursor.varint());
  expect_field(2);
  gtid.number = checked_number(cursor.varint() >> 1);  // the low bit is the sign
  expect_field(3);
  read_tag(cursor, gtid.origin);
  return gtid;
}

// body := number:8 domain:4 flags:1 [commit_id:8] [format:4 size:1 size:1 xid] [more_flags:1 ...]
GtidEvent read_mariadb(const Event& event) {
  constexpr unsigned standalone = 1;
  constexpr unsigned has_commit_id = 2;
  constexpr unsigned has_xid = 64 | 128;
  constexpr unsigned starts_or_rolls_back_alter = 2 | 8;

  Cursor cursor{event.body};
  GtidEvent read{{.flavor = schema::Flavor::mariadb, .server_id = event.server_id}};
  read.gtid.number = cursor.read<std::uint64_t>();
  read.gtid.domain = cursor.read<std::uint32_t>();
  const unsigned flags = cursor.byte();
  read.begins = (flags & standalone) == 0;
  if ((flags & has_commit_id) != 0) cursor.take(8);
  if ((flags & has_xid) != 0) {
    cursor.take(4);
    const std::size_t first_part = cursor.byte();
    cursor.take(first_part + cursor.byte());
  }
  read.no_effect = !cursor.at_end() && (cursor.byte() & starts_or_rolls_back_alter) != 0;
  return read;
}

// body := count:4 (domain:4 server_id:4 number:8)*     the last of a domain is its latest
GtidSet read_gtid_list(Cursor cursor) {
  GtidSet set;
  for (std::uint32_t count = cursor.read<std::uint32_t>() & 0x0fffffffU; count > 0; --count) {
    Gtid gtid{schema::Flavor::mariadb};
    gtid.domain = cursor.read<std::uint32_t>();
    gtid.server_id = cursor.read<std::uint32_t>();
    gtid.number = cursor.read<std::uint64_t>();
    set.add(gtid);
  }
  return set;
}

// body := count:8 (uuid:16 [tag] count:8 (first:8 end:8)*)*     with tags, the first count is 1 count:6 1
GtidSet read_previous_gtids(Cursor cursor) {
  GtidSet set;
  if (cursor.at_end()) return set;  // early 5.7 without GTIDs
  auto origins = cursor.read<std::uint64_t>();
  const bool tagged = origins >> 56 == 1;
  if (tagged) origins = origins << 8 >> 16;
  for (; origins > 0; --origins) {
    Origin origin;
    read_uuid(cursor, origin);
    if (tagged) read_tag(cursor, origin);
    for (auto intervals = cursor.read<std::uint64_t>(); intervals > 0; --intervals) {
      const std::uint64_t first = checked_number(cursor.read<std::uint64_t>());
      const std::uint64_t last = checked_number(cursor.read<std::uint64_t>() - 1);
      if (last < first) throw Damage{"an interval of GTIDs ends before it starts"};
      set.add(origin, first, last);
    }
  }
  return set;
}

}  // namespace

GtidEvent read_gtid_event(const Event& event) {
  Cursor cursor{event.body};
  if (event.type == EventType::mariadb_gtid) return read_mariadb(event);
  if (event.type == EventType::tagged_gtid) return {read_tagged(cursor)};
  if (event.type == EventType::anonymous_gtid) return {};
  GtidEvent read;  // body := flags:1 uuid:16 number:8 ...
  cursor.byte();
  read_uuid(cursor, read.gtid.origin);
  read.gtid.number = checked_number(cursor.read<std::uint64_t>());
  return read;
}

GtidSet read_history(const Event& event) {
  const Cursor cursor{event.body};
  return event.type == EventType::gtid_list ? read_gtid_list(cursor) : read_previous_gtids(cursor);
}

}  // namespace rowcast::log
