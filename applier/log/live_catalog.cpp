#include "log/live_catalog.hpp"

#include <algorithm>
#include <map>

#include "log/inflate.hpp"
#include "log/live_log.hpp"
#include "log/query_event.hpp"
#include "schema/server_catalog.hpp"
#include "schema/text.hpp"

namespace rowcast::log {
namespace {

// A log's number, and an offset in it.
using Position = std::pair<std::uint64_t, std::uint64_t>;

Position position_of(std::string_view log, std::uint64_t offset) {
  return {log_number(log).value_or(0), offset};
}

// Letter case may not count on the source, and to distrust a table too many is safe.
schema::TableName folded(const schema::TableName& name) {
  return {schema::to_lower(name.database), schema::to_lower(name.table)};
}

}  // namespace

// Where the last DDL for each table ends, within the stretch of log that has been scanned.
class DdlIndex {
 public:
  void note(const LoggedStatement& logged, Position end) {
    using Kind = schema::StatementKind;
    try {
      const schema::Statement statement = logged.parse();
      const Kind kind = statement.kind();
      // A table of a dropped database is gone from the catalog, or was created again.
      if (kind != Kind::create_table && kind != Kind::alter_table && kind != Kind::drop_table &&
          kind != Kind::rename_table && kind != Kind::data_change) {
        return;
      }
      for (const schema::TableName& table : statement.tables()) raise(tables_[folded(table)], end);
    } catch (const schema::SqlError&) {
      unread_.emplace_back(schema::to_lower(logged.sql), end);
    }
  }

  [[nodiscard]] bool has_change(const schema::TableName& name, Position after) const {
    const schema::TableName key = folded(name);
    const auto found = tables_.find(key);
    if (found != tables_.end() && found->second > after) return true;
    // DDL that is not understood counts for every table that it may mention.
    const bool is_plain =
        std::ranges::all_of(key.table, [](char c) { return c > 0 && c != '`' && c != '"'; });
    return std::ranges::any_of(unread_, [&](const auto& ddl) {
      return ddl.second > after && (!is_plain || ddl.first.find(key.table) != std::string::npos);
    });
  }

 private:
  static void raise(Position& last, Position end) { last = std::max(last, end); }

  std::map<schema::TableName, Position> tables_;
  std::vector<std::pair<std::string, Position>> unread_;
};

struct LiveCatalog::State {
  client::Endpoint source;
  std::unique_ptr<client::Connection> connection;
  DdlIndex ddl;
  Inflater inflater;
  Position scanned_from;
  std::optional<ListedLog> scanned_to;
  std::uint64_t statements = 0;
  std::vector<schema::Table> child_tables;
  std::uint64_t child_tables_read = 0;  // after so many statements

  // The connection may have sat idle through a restart of the source.
  template <typename Work>
  auto with_connection(const Work& work) {
    for (bool fresh = !connection;; fresh = true) {
      try {
        if (!connection) connection = std::make_unique<client::Connection>(source);
        return work();
      } catch (const client::ServerError& error) {
        connection.reset();
        if (fresh || !error.is_disconnect()) throw_log_error(source, error);
      }
    }
  }

  // This comes after reading a definition: DDL that the catalog showed is in the log by then.
  void scan_ahead(const Place& at) {
    const ListedLog end = list_source_logs(*connection).back();
    const Position start = position_of(at.file->name, at.start);
    ListedLog from{at.file->name, at.start};
    if (scanned_to && start >= scanned_from && start <= position_of(scanned_to->name, scanned_to->size)) {
      from = *scanned_to;
    } else {
      scanned_to.reset();
      scanned_from = start;
      ++statements;  // the stretch before may have had some
    }
    if (from != end) scan(from, position_of(end.name, end.size));
    scanned_to = end;
  }

  // DDL is never inside a compressed transaction, so only query events need a look.
  void scan(const ListedLog& from, Position end) {
    LogDump dump{source};
    dump.start(from.name, false, from.size <= UINT32_MAX ? from.size : log_magic.size());
    Format format;
    Position position;
    while (position < end) {
      const std::optional<Bytes> raw = dump.next();
      if (!raw) throw client::ServerError{2013, "it ended the stream early"};
      Event event = Event::parse(*raw);
      if (is_announcement(event)) {
        const Rotation rotation = Rotation::parse(event);
        position = position_of(rotation.file, rotation.offset);
        continue;
      }
      if (event.type == EventType::format_description) format = Format::parse(event);
      // At a start in the middle of a log, the events of its head come first, with no position.
      const bool from_head =
          event.type == EventType::format_description || event.type == EventType::start_encryption;
      if (event.end_position != 0 || !from_head) position.second = end_offset(event, position.second);
      if (event.type != EventType::query && event.type != EventType::compressed_query) continue;
      if (format.checksums) event.verify_checksum();
      QueryEvent query = QueryEvent::parse(event);
      if (event.type == EventType::compressed_query) query.sql = inflater.inflate(query.sql);
      if (query.sql == "BEGIN" || query.sql == "COMMIT" || query.sql.starts_with("SAVEPOINT ")) continue;
      ddl.note(query.to_statement(format.version), position);
      ++statements;
    }
  }

  [[nodiscard]] bool has_changed(const schema::TableName& name, const Place& at) const {
    return ddl.has_change(name, position_of(at.file->name, at.start));
  }

  // One reading serves every parent, until the log has a statement.
  void read_child_tables(const Place& at) {
    scan_ahead(at);
    if (child_tables_read == statements) return;
    std::vector<schema::Table> tables;
    for (const schema::TableName& name : schema::read_child_tables(*connection)) {
      if (auto table = schema::read_table(*connection, name)) tables.push_back(std::move(*table));
    }
    child_tables = std::move(tables);
    child_tables_read = statements;
    scan_ahead(at);
  }
};

LiveCatalog::LiveCatalog(const client::Endpoint& source) : sources_{source} {}

LiveCatalog::~LiveCatalog() = default;

void LiveCatalog::turn_to_server_of(const Place& at) {
  if (state_ && server_id_ == at.file->server_id) return;
  const client::Endpoint source = choose_source(sources_, at.file->server_id);
  if (sources_.addresses.size() > 1 &&
      client::Connection{source}.value("SELECT @@server_id") != std::to_string(at.file->server_id)) {
    throw client::ServerError{2013, fmt::format("the source that wrote {} is out of reach", to_string(at))};
  }
  state_ = std::make_unique<State>(State{source});
  server_id_ = at.file->server_id;
}

std::optional<schema::Table> LiveCatalog::find(const schema::TableName& name, const Place& at) {
  turn_to_server_of(at);
  return state_->with_connection([&] {
    std::optional<schema::Table> table = schema::read_table(*state_->connection, name);
    if (table) state_->scan_ahead(at);
    return state_->has_changed(name, at) ? std::nullopt : table;
  });
}

std::vector<schema::Table> LiveCatalog::children(const schema::TableName& parent, const Place& at) {
  turn_to_server_of(at);
  state_->with_connection([&] { state_->read_child_tables(at); });
  std::vector<schema::Table> children;
  for (const schema::Table& table : state_->child_tables) {
    if (std::ranges::count(table.foreign_keys, parent, &schema::ForeignKey::parent) != 0 &&
        !state_->has_changed(table.name, at)) {
      children.push_back(table);
    }
  }
  return children;
}

}  // namespace rowcast::log
