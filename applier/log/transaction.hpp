#pragma once

#include <functional>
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
};

enum class ChangeKind : std::uint8_t { insert, update, erase };

// A rows event of any version, inflated. Its bytes are in the arena that it was read into.
struct RowsEvent {
  std::uint32_t table = 0;  // an index into Transaction::tables
  std::uint32_t timestamp = 0;
  std::uint64_t offset = 0;  // in the source's log
  ChangeKind kind = ChangeKind::insert;
  bool foreign_key_checks = true;
  bool partial_json = false;             // after images may hold diffs
  const char* before_columns = nullptr;  // bitmaps; null where the kind has no such image
  const char* after_columns = nullptr;
  Bytes rows;
};

// The session that a statement ran in, as logged.
struct StatementContext {
  schema::ServerVersion version;
  std::string database;
  const schema::Charset* client_charset = nullptr;  // of the statement's text
};

struct LoggedStatement {
  std::string sql;  // in the client's character set. CREATE TABLE ... SELECT comes without START TRANSACTION
  StatementContext context;

  // Throws schema::SqlError.
  [[nodiscard]] schema::Statement parse() const;
  // A SET statement that makes a session of this replica like the source's: clock, time zone, sql_mode,
  // character sets and the rest. What the log leaves out gets its default.
  [[nodiscard]] std::string session_settings(schema::ServerVersion replica) const;
};

// Rows events, with their table maps, outside any arena: in memory while they are few, then in a temporary
// file. Once filled it does not change, and threads may share it.
class Spool {
 public:
  // Reads the events from `offset` (0 at first) into the arena until it has grown by `bytes` or they end.
  // Returns the next offset, which is size() at the end.
  std::uint64_t read_events(std::uint64_t offset, std::size_t bytes, Arena& arena,
                            std::vector<RowsEvent>& events) const;

  // The raw form, which is also what the replica stores for a prepared XA transaction.
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::string read_raw(std::uint64_t offset, std::size_t bytes) const;
  void append_raw(Bytes bytes);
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
  [[nodiscard]] typeconv::Cells before() const;
  [[nodiscard]] typeconv::Cells after() const;
  [[nodiscard]] Bytes before_image() const;
  [[nodiscard]] Bytes after_image() const;
  // The columns whose cell in after() holds JSON diffs, not a document.
  [[nodiscard]] std::span<const std::size_t> diff_columns() const;
};

}  // namespace rowcast::log
