#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/arena.hpp"
#include "log/progress.hpp"
#include "schema/statement.hpp"
#include "typeconv/row.hpp"
#include "typeconv/source_table.hpp"

namespace rowcast::log {

using typeconv::Bytes;

// A reader hands out the same object for as long as a table's map stays the same, so its address can key a
// cache.
struct TableMap {
  typeconv::SourceTable table;
  std::vector<typeconv::Width> widths;
  std::string logged;  // the event's body after the table's id
  schema::ServerVersion version;
};

enum class ChangeKind : std::uint8_t { insert, update, erase };

// A rows event of any version, inflated. Its bytes are in the arena that it was read into.
struct RowsEvent {
  std::uint32_t table = 0;  // an index into Transaction::tables
  std::uint32_t timestamp = 0;
  std::uint64_t offset = 0;  // in the source's log
  ChangeKind kind = ChangeKind::insert;
  bool foreign_key_checks = true;
  bool check_constraints = true;  // MariaDB's check_constraint_checks
  bool partial_json = false;      // after images may hold diffs
  bool logs_cascades = false;     // what it cascaded to is in the log too, as from MySQL 9.6
  bool ends_statement = true;
  std::uint32_t bitmap_bytes = 0;
  const char* before_columns = nullptr;  // bitmaps; null where the kind has no such image
  const char* after_columns = nullptr;
  Bytes rows;
};

// The session that a statement ran in, as logged.
struct StatementContext {
  schema::ServerVersion version;
  std::string database;
  const schema::Charset* client_charset = nullptr;  // of the statement's text
  std::uint32_t timestamp = 0;
  std::uint32_t microseconds = 0;
  std::optional<std::uint32_t> options;  // the session's switches, as the server's bits
  std::optional<std::uint64_t> sql_mode;
  std::uint16_t auto_increment_increment = 1;
  std::uint16_t auto_increment_offset = 1;
  std::uint16_t connection_collation = 0;  // these are ids, or 0
  std::uint16_t server_collation = 0;
  std::uint16_t utf8mb4_collation = 0;
  std::uint16_t locale = 0;
  std::string time_zone;
  std::optional<bool> explicit_defaults_for_timestamp;
  std::optional<bool> require_primary_key;
  std::optional<bool> default_table_encryption;
};

struct LoggedStatement {
  std::string sql;  // in the client's character set. CREATE TABLE ... SELECT comes without START TRANSACTION
  StatementContext context;
  std::uint16_t error_code = 0;  // the source logs some statements that failed part of the way

  [[nodiscard]] schema::SqlSession session() const;
  [[nodiscard]] std::string utf8() const;
  // Throws schema::SqlError.
  [[nodiscard]] schema::Statement parse() const { return {utf8(), session()}; }
  // A SET statement that makes a session of this replica like the source's: clock, time zone, sql_mode,
  // character sets and the rest. What the log leaves out gets its default.
  [[nodiscard]] std::string session_settings(schema::ServerVersion replica) const;
  // Further ones, which MySQL lets only some accounts set.
  struct RestrictedSetting {
    std::string_view name;
    std::string_view value;
    std::string_view
        concerns;  // it changes what a statement makes only if that has this word; empty if never
  };
  [[nodiscard]] std::vector<RestrictedSetting> restricted_settings(schema::ServerVersion replica) const;
};

// Rows events, with their table maps, outside any arena: in memory while they are few, then in a temporary
// file. Once filled it does not change, and threads may share it.
class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  // Reads the events from `offset` (0 at first) into the arena until it has grown by `bytes` or they end.
  // Returns the next offset, which is size() at the end.
  std::uint64_t read_events(std::uint64_t offset, std::size_t bytes, Arena& arena,
                            std::vector<RowsEvent>& events) const;

  // The raw form, which is also what the replica stores for a prepared XA transaction.
  [[nodiscard]] std::uint64_t size() const { return file_bytes_ + tail_.size(); }
  [[nodiscard]] std::string read_raw(std::uint64_t offset, std::size_t bytes) const;
  void append_raw(Bytes bytes);

  void append(const RowsEvent& event);
  void append(const TableMap& table);  // in the order of their indexes
  [[nodiscard]] static std::uint64_t size_of(const RowsEvent& event);
  void truncate(std::uint64_t size);
  [[nodiscard]] std::vector<std::shared_ptr<const TableMap>> read_tables() const;

 private:
  struct Record;
  [[nodiscard]] Record read_record(std::uint64_t offset) const;
  void read(std::uint64_t offset, std::size_t bytes, char* target) const;
  void write(Bytes bytes);

  int file_ = -1;
  std::uint64_t file_bytes_ = 0;
  std::string tail_;  // what comes after the file's part
};

enum class XaStep : std::uint8_t { none, prepare, commit, rollback };

// A whole transaction of the source, without what it rolled back. XA COMMIT ... ONE PHASE is an ordinary one.
struct Transaction {
  Place place;
  std::optional<LoggedStatement>
      statement;  // DDL or the like; rows follow it only in CREATE TABLE ... SELECT
  std::vector<std::shared_ptr<const TableMap>> tables;
  std::vector<RowsEvent> events;
  std::shared_ptr<const Spool> spool;  // holds the events instead, if they are many or this is an XA PREPARE
  XaStep xa = XaStep::none;
  std::string xid;  // printable ASCII
};

// Gives an XA COMMIT the tables and events of its XA PREPARE: in the arena if they are within `most_bytes`.
void restore_prepared(const std::shared_ptr<const Spool>& prepared, std::size_t most_bytes, Arena& arena,
                      Transaction& commit);

// Walks the rows of one event. Cells borrow from the event. Throws typeconv::DamagedValue.
class RowCursor {
 public:
  void open(const TableMap& map, const RowsEvent& event);
  [[nodiscard]] bool next();

  // Empty where the kind has no such image.
  [[nodiscard]] typeconv::Cells before() const { return before_; }
  [[nodiscard]] typeconv::Cells after() const { return after_; }
  [[nodiscard]] Bytes before_image() const { return before_image_; }
  [[nodiscard]] Bytes after_image() const { return after_image_; }
  // The columns whose cell in after() holds JSON diffs, not a document.
  [[nodiscard]] std::span<const std::size_t> diff_columns() const { return diff_columns_; }

 private:
  void read_diff_marks();

  const TableMap* map_ = nullptr;
  RowsEvent event_;  // its rows are those not yet read
  bool started_ = false;
  std::vector<typeconv::Cell> before_;
  std::vector<typeconv::Cell> after_;
  Bytes before_image_;
  Bytes after_image_;
  std::vector<std::size_t> diff_columns_;
};

}  // namespace rowcast::log
