#include "log/event.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <bit>
#include <string>

namespace rowcast::log {

static_assert(std::endian::native == std::endian::little);

void Cursor::throw_short() { throw Damage{"an event is too short for its contents"}; }

std::uint64_t Cursor::packed() {
  const std::uint8_t first = byte();
  if (first < 251) return first;
  if (first == 252) return number(2);
  if (first == 253) return number(3);
  if (first == 254) return number(8);
  throw Damage{"an event has a malformed length"};
}

// The low one-bits of the first byte count the bytes that follow.
std::uint64_t Cursor::varint() {
  const std::uint8_t first = byte();
  const int more = std::countr_one(first);
  if (more == 8) return number(8);
  return (number(more) << (7 - more)) | (first >> (more + 1));
}

std::uint32_t Event::crc() const { return libdeflate_crc32(0, raw.data(), raw.size() - checksum_bytes); }

bool Event::ends_in_its_checksum() const {
  return body.size() >= checksum_bytes &&
         Cursor{raw.substr(raw.size() - checksum_bytes)}.read<std::uint32_t>() == crc();
}

void Event::verify_checksum() {
  if (!ends_in_its_checksum()) throw Damage{"an event's checksum is wrong"};
  body.remove_suffix(checksum_bytes);
}

std::uint64_t end_offset(const Event& event, std::uint64_t previous_end) {
  std::uint64_t end = previous_end + event.size;
  if (event.end_position == 0) return end;
  // Positions wrap at 4 GiB, so take the nearest offset that has these low bits.
  end += static_cast<std::int32_t>(event.end_position - static_cast<std::uint32_t>(end));
  return static_cast<std::int64_t>(end) < event.size ? end + (std::uint64_t{1} << 32) : end;
}

// body := format:2 server_version:50 start_time:4 header_size:1 post_header_size:1* [algorithm:1 crc32:4]
Format Format::parse(const Event& event) {
  Cursor cursor{event.body};
  if (cursor.read<std::uint16_t>() != 4) throw Damage{"the log's format is not version 4"};
  const Bytes padded_version = cursor.take(50);
  const auto version = schema::parse_server_version(padded_version.substr(0, padded_version.find('\0')));
  if (!version) throw Damage{"the format description names no server version"};
  Format format{*version, event.server_id, event.timestamp};
  format.relay = event.has(Event::relay_flag);
  format.first_after_start = cursor.read<std::uint32_t>() != 0;
  if (cursor.byte() != header_bytes) throw Damage{"the format description gives an unknown header size"};

  // The entry for its own type tells where the list of sizes ends.
  const std::size_t own_size = Cursor{cursor.take(15).substr(14)}.byte();
  if (event.body.size() == own_size) return format;
  if (event.body.size() != own_size + 1 + checksum_bytes)
    throw Damage{"the format description has a wrong size"};
  const auto algorithm = static_cast<std::uint8_t>(event.body[own_size]);
  if (algorithm > 1) throw Damage{"the log has an unknown kind of checksum"};
  format.checksums = algorithm == 1;

  // The checksum leaves out the flag for a log in use. If it fits a log with checksums, this is one.
  std::string closed{event.raw};
  closed[header_bytes - 2] = static_cast<char>(event.flags & ~1U);
  closed[header_bytes + own_size] = 1;
  if (Event::parse(closed).ends_in_its_checksum() != format.checksums) {
    throw Damage{"the format description's checksum is wrong"};
  }
  return format;
}

// body := offset:8 name
Rotation Rotation::parse(const Event& event) {
  Cursor cursor{
      event.body.substr(0, event.body.size() - (event.ends_in_its_checksum() ? checksum_bytes : 0))};
  const auto offset = cursor.read<std::uint64_t>();
  const Bytes file = cursor.rest();
  const Bytes number = file.substr(file.rfind('.') + 1);
  if (number.empty() || !std::ranges::all_of(number, [](char c) { return c >= '0' && c <= '9'; })) {
    throw Damage{"a rotate event has a wrong checksum or names no log"};
  }
  return {file.substr(file.find_last_of("/\\") + 1), offset};
}

}  // namespace rowcast::log
