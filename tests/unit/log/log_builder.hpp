#pragma once

#include <string>

#include "log/event.hpp"

namespace rowcast::log {

inline std::string little(std::uint64_t number, std::size_t bytes) {
  return {reinterpret_cast<const char*>(&number), bytes};
}

// Writes logs as MySQL 5.7 does, for what a real server cannot be made to write. Its one table is app.t
// (INT).
class LogBuilder {
 public:
  std::string bytes{log_magic};
  std::uint64_t position = log_magic.size();  // in the source's log
  std::uint32_t timestamp = 1700000000;
  std::uint32_t server_id = 1;

  // GTIDs up to `history` came before.
  static LogBuilder binary_log(std::uint64_t history = 0) {
    LogBuilder log;
    log.format();
    const std::string interval = origin() + little(1, 8) + little(1, 8) + little(history + 1, 8);
    log.event(EventType::previous_gtids, history == 0 ? little(0, 8) : little(1, 8) + interval);
    return log;
  }

  // Without a name it is one that was opened for size alone.
  static LogBuilder relay_log(const std::string& source_log, std::uint64_t offset) {
    LogBuilder log{.server_id = 2};
    log.format(Event::relay_flag);
    log.server_id = 1;
    if (!source_log.empty())
      log.event(EventType::rotate, little(offset, 8) + source_log, Event::artificial_flag);
    const std::size_t before = log.bytes.size();
    log.format(Event::artificial_flag);
    log.position = offset == log_magic.size() ? offset + log.bytes.size() - before : offset;
    return log;
  }

  LogBuilder& event(EventType type, const std::string& body, std::uint16_t flags = 0) {
    const std::size_t size = header_bytes + body.size() + checksum_bytes;
    position += size;
    const std::string raw = little(timestamp, 4) + static_cast<char>(type) + little(server_id, 4) +
                            little(size, 4) + little(flags == Event::artificial_flag ? 0 : position, 4) +
                            little(flags, 2) + body;
    bytes += raw + little(Event::parse(raw + "....").crc(), 4);
    return *this;
  }

  LogBuilder& query(const std::string& sql) {
    return event(EventType::query, little(0, 8) + '\3' + little(0, 4) + "app" + '\0' + sql);
  }

  // A number of 0 makes it anonymous.
  LogBuilder& gtid(std::uint64_t number) {
    return event(number == 0 ? EventType::anonymous_gtid : EventType::gtid,
                 '\0' + origin() + little(number, 8));
  }
  LogBuilder& begin(std::uint64_t number) { return gtid(number).query("BEGIN"); }

  LogBuilder& map_table() {
    using namespace std::string_literals;
    return event(EventType::table_map, little(9, 6) + little(0, 2) + "\3app\0\1t\0\1\3\0\0"s);
  }
  LogBuilder& rows(const std::string& columns_and_rows) {
    return event(EventType::write_rows, little(9, 6) + little(1, 2) + little(2, 2) + columns_and_rows);
  }
  LogBuilder& insert(int value) { return map_table().rows(std::string{"\1\1"} + '\0' + little(value, 4)); }
  LogBuilder& commit(std::uint64_t xid = 0) { return event(EventType::xid, little(xid, 8)); }
  LogBuilder& transaction(std::uint64_t number, int value) {
    return begin(number).insert(value).commit(value);
  }
  LogBuilder& rotate(const std::string& next, std::uint16_t flags = 0) {
    return event(EventType::rotate, little(log_magic.size(), 8) + next, flags);
  }

 private:
  static std::string origin() { return std::string(16, '\x11'); }

  void format(std::uint16_t flags = 0) {
    std::string body = little(4, 2) + "5.7.20-log";
    body.resize(56);
    body += static_cast<char>(header_bytes);
    body.resize(95);
    body[57 + 14] = 95;
    event(EventType::format_description, body + '\1', flags);
  }
};

}  // namespace rowcast::log
