#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "log/gtid.hpp"
#include "schema/server_version.hpp"

namespace rowcast::log {

// One binary log of the source, even when its events come by way of relay logs.
struct SourceFile {
  std::string name;  // without a number where the input does not give it, as for standard input
  schema::ServerVersion version;
  std::uint32_t server_id = 0;
  std::uint32_t created = 0;  // 0 for a file known only by the name in an option
  std::string relay;          // the relay log that this stretch of it came in, if any

  bool operator==(const SourceFile&) const = default;
};

// 7 for "binlog.000007".
[[nodiscard]] std::optional<std::uint64_t> log_number(std::string_view name);
// "binlog.000008" for "binlog.000007" and a step of 1. The name must have a number.
[[nodiscard]] std::string neighbour_log(const std::string& name, int step);

// Size and CRC32 of a transaction's last event. They tell a log from another of the same name and age.
struct Seal {
  std::uint32_t size = 0;
  std::uint32_t crc = 0;

  bool operator==(const Seal&) const = default;
};

// Where a transaction stands in the source's log. Copying one allocates nothing.
struct Place {
  Gtid gtid;
  std::shared_ptr<const SourceFile> file;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t timestamp = 0;  // of its last event
  Seal seal;
  std::uint32_t origin_id = 0;  // of the server that first ran it
};

// "binlog.000007:1234 (GTID ...)"
[[nodiscard]] std::string to_string(const Place& place);

// "--skip-position binlog.000007:1234"
[[nodiscard]] std::string skip_option(const Place& place);

// How much of the source's log is done: what a checkpoint stores, and a reader resumes from.
// All that stands before its position is done, and so is every GTID of its set.
class Progress {
 public:
  enum class Relation : std::uint8_t { unrelated, earlier, same, next, later };

  [[nodiscard]] static Progress deserialize(std::string_view stored);  // throws Failure
  [[nodiscard]] std::string serialize() const;                         // UTF-8

  // Counts one more transaction as done.
  void advance(const Place& place);

  [[nodiscard]] std::string position() const;  // "binlog.000007:1300"; empty before the first event
  [[nodiscard]] const GtidSet& gtids() const { return gtids_; }

  // The rest is for the reader.
  [[nodiscard]] static Progress at(std::string file, std::uint64_t offset);
  [[nodiscard]] static Progress after(GtidSet gtids);

  [[nodiscard]] const std::shared_ptr<const SourceFile>& file() const { return file_; }  // may be null
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  // How a log stands to the one that holds the position, going by names and server ids.
  [[nodiscard]] Relation relate(const SourceFile& other) const;
  // False once a transaction without a GTID is the last one done.
  [[nodiscard]] bool goes_by_gtids() const { return !anonymous_; }
  // The last transaction done in the position's file; an end of 0 if there is none.
  [[nodiscard]] std::uint64_t sealed_end() const { return sealed_end_; }
  [[nodiscard]] Seal seal() const { return seal_; }

 private:
  friend class Continuity;

  void move_to(const std::shared_ptr<const SourceFile>& file, std::uint64_t offset);
  void mark_domains_ahead();

  GtidSet gtids_;
  GtidSet last_gtid_;  // as read back from a checkpoint; `latest_` is newer if it is set
  Gtid latest_;
  // MariaDB's numbers may go down within a domain, so they count only until the position reaches the domain's
  // GTID. These domains have not got there.
  std::vector<std::uint32_t> domains_ahead_;
  bool anonymous_ = false;
  // A start in the middle of relay logs does not show which GTIDs came before it, so the set may lack some.
  bool partial_ = false;
  std::shared_ptr<const SourceFile> file_;
  std::uint64_t offset_ = 0;
  bool closed_ = false;  // the position is at the rotate or stop event that ends its file
  std::uint64_t sealed_end_ = 0;
  Seal seal_;
};

}  // namespace rowcast::log
