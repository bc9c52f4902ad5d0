#pragma once

#include "base/error.hpp"
#include "log/gtid_event.hpp"
#include "log/locator.hpp"
#include "log/query_event.hpp"
#include "log/row_collector.hpp"

namespace rowcast::log {

// Follows the grammar of one transaction, event by event. Its methods throw Damage.
//   transaction := [gtid] (statement | payload | incident | begin (statement | table_map | rows)* end)
//   begin       := BEGIN | XA START | a GTID of MariaDB's that says so
//   end         := xid | COMMIT | ROLLBACK | xa_prepare
class Assembler {
 public:
  explicit Assembler(std::size_t most_arena_bytes) : rows_{most_arena_bytes} {}

  // Nothing is kept of a transaction that is done.
  void open(const Place& place, const GtidEvent& first, bool done);
  // Returns true if the event ends the transaction.
  [[nodiscard]] bool add(const LocatedEvent& event);
  void finish(Transaction& transaction);
  void discard();

  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] bool has_begun() const { return begun_; }
  [[nodiscard]] bool is_done() const { return done_; }
  [[nodiscard]] const Place& place() const { return place_; }
  // Why the transaction cannot be applied, if it cannot.
  [[nodiscard]] const std::optional<Stop>& objection() const { return objection_; }
  [[nodiscard]] RowCollector& rows() { return rows_; }

 private:
  bool add_event(const Event& event, std::uint64_t offset);
  bool add_payload(const Event& event, std::uint64_t offset);
  bool add_query(const Event& event);
  void add_statement(const QueryEvent& query);
  void object(std::string_view what, std::string_view advice);
  void object_to_statement_format(std::string_view sql);

  RowCollector rows_;
  Inflater inflater_;
  PayloadReader payload_;
  Place place_;
  bool open_ = false;
  bool begun_ = false;
  bool done_ = false;
  bool no_effect_ = false;
  bool has_variables_ = false;  // values for a statement that is to come
  std::optional<LoggedStatement> statement_;
  XaStep xa_ = XaStep::none;
  std::string xid_;
  std::optional<Stop> objection_;
};

[[nodiscard]] bool is_gtid_event(EventType type);
// Whether an event changes nothing, or its header says that it may be passed over.
[[nodiscard]] bool is_remark(const Event& event);

}  // namespace rowcast::log
