#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "log/gtid.hpp"
#include "schema/server_version.hpp"

namespace rowcast::log {

// One binary log of the source, even when its events come by way of relay logs.
struct SourceFile {
  std::string name;
  schema::ServerVersion version;
};

// Where a transaction stands in the source's log. Copying one allocates nothing.
struct Place {
  Gtid gtid;
  std::shared_ptr<const SourceFile> file;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t timestamp = 0;
};

// "binlog.000007:1234 (GTID ...)"
[[nodiscard]] std::string to_string(const Place& place);

// How much of the source's log is done: what a checkpoint stores, and a reader resumes from.
class Progress {
 public:
  [[nodiscard]] static Progress deserialize(std::string_view stored);  // throws Failure
  [[nodiscard]] std::string serialize() const;                         // UTF-8

  // Counts one more transaction as done.
  void advance(const Place& place);

  [[nodiscard]] std::string position() const;  // "binlog.000007:1300"; empty before the first event
  [[nodiscard]] const GtidSet& gtids() const;
};

}  // namespace rowcast::log
