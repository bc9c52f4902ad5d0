#pragma once

#include <cstdint>
#include <cstring>

#include "schema/server_version.hpp"
#include "typeconv/bytes.hpp"

// Version 4 of the log format, which every server since MySQL 5.0 writes. Numbers are little-endian.
//   file  := magic event*
//   event := timestamp:4 type:1 server_id:4 size:4 end_position:4 flags:2 body [crc32:4]
namespace rowcast::log {

using typeconv::Bytes;
using Damage = typeconv::DamagedValue;  // the reader adds file and offset

constexpr Bytes log_magic = "\376bin";
constexpr std::size_t header_bytes = 19;
constexpr std::size_t checksum_bytes = 4;
// No server sends or reads back an event much past 1 GiB.
constexpr std::size_t most_event_bytes = (std::size_t{1} << 30) + (std::size_t{1} << 20);

enum class EventType : std::uint8_t {
  query = 2,
  stop = 3,
  rotate = 4,
  intvar = 5,
  append_block = 9,
  delete_file = 11,
  rand = 13,
  user_var = 14,
  format_description = 15,
  xid = 16,
  begin_load_query = 17,
  execute_load_query = 18,
  table_map = 19,
  write_rows_v1 = 23,
  update_rows_v1 = 24,
  delete_rows_v1 = 25,
  incident = 26,
  heartbeat = 27,
  ignorable = 28,
  rows_query = 29,
  write_rows = 30,
  update_rows = 31,
  delete_rows = 32,
  gtid = 33,
  anonymous_gtid = 34,
  previous_gtids = 35,
  transaction_context = 36,
  view_change = 37,
  xa_prepare = 38,
  partial_update_rows = 39,
  transaction_payload = 40,
  heartbeat_v2 = 41,
  tagged_gtid = 42,
  // MariaDB's
  annotate_rows = 160,
  binlog_checkpoint = 161,
  mariadb_gtid = 162,
  gtid_list = 163,
  start_encryption = 164,
  compressed_query = 165,
  compressed_write_rows_v1 = 166,
  compressed_update_rows_v1 = 167,
  compressed_delete_rows_v1 = 168,
  compressed_write_rows = 169,
  compressed_update_rows = 170,
  compressed_delete_rows = 171,
};

// Every byte of an event is read through this. It throws Damage at the end of its bytes.
class Cursor {
 public:
  explicit Cursor(Bytes bytes) : rest_{bytes} {}

  Bytes take(std::uint64_t size) {
    if (size > rest_.size()) throw_short();
    const Bytes taken{rest_.data(), size};
    rest_.remove_prefix(size);
    return taken;
  }
  template <typename Number>
  Number read() {
    Number number;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }
  std::uint8_t byte() { return read<std::uint8_t>(); }
  std::uint64_t number(std::size_t size) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(size).data(), size);
    return value;
  }
  std::uint64_t packed();  // the client protocol's length-encoded integer
  std::uint64_t varint();  // that of MySQL's serialization library

  [[nodiscard]] Bytes rest() const { return rest_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  [[noreturn]] static void throw_short();
  Bytes rest_;
};

// It borrows its bytes from whoever read them.
struct Event {
  static constexpr std::uint16_t artificial_flag = 0x20;
  static constexpr std::uint16_t relay_flag = 0x40;
  static constexpr std::uint16_t ignorable_flag = 0x80;

  Bytes raw;
  Bytes body;
  std::uint32_t timestamp = 0;
  EventType type{};
  std::uint32_t server_id = 0;
  std::uint32_t size = 0;
  std::uint32_t end_position = 0;  // wraps at 4 GiB; 0 where the server did not know it
  std::uint16_t flags = 0;

  // Needs only the header. The body is whatever follows it.
  void read(Bytes bytes) {
    Cursor cursor{bytes};
    raw = bytes;
    timestamp = cursor.read<std::uint32_t>();
    type = cursor.read<EventType>();
    server_id = cursor.read<std::uint32_t>();
    size = cursor.read<std::uint32_t>();
    end_position = cursor.read<std::uint32_t>();
    flags = cursor.read<std::uint16_t>();
    body = cursor.rest();
  }
  [[nodiscard]] static Event parse(Bytes bytes) {
    Event event;
    event.read(bytes);
    return event;
  }

  [[nodiscard]] bool has(std::uint16_t flag) const { return (flags & flag) != 0; }
  // The CRC32 of all but the last four bytes, which are the checksum if there is one.
  [[nodiscard]] std::uint32_t crc() const;
  [[nodiscard]] bool ends_in_its_checksum() const;
  // Takes the checksum off the body. Throws Damage if it is wrong.
  void verify_checksum();
};

// Where the event ends in its log, if the one before it ended at this offset: its own word counts for more.
[[nodiscard]] std::uint64_t end_offset(const Event& event, std::uint64_t previous_end);

// What a format description says of the events after it.
struct Format {
  schema::ServerVersion version;
  std::uint32_t server_id = 0;
  std::uint32_t created = 0;
  bool checksums = false;
  bool relay = false;
  bool first_after_start = false;  // the server opened this log as it started

  [[nodiscard]] static Format parse(const Event& event);  // throws Damage
};

struct Rotation {
  Bytes file;
  std::uint64_t offset = 0;

  // A source sends one ahead of the format description that says whether it has a checksum.
  [[nodiscard]] static Rotation parse(const Event& event);
};

}  // namespace rowcast::log
