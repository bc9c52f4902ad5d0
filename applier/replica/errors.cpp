#include "replica/errors.hpp"

#include <algorithm>

namespace rowcast::replica {
namespace {

using plan::Operation;
using plan::or_skip;

constexpr std::string_view repair_drift =
    "the replica has drifted from the source, or has a stricter key: repair the row or the key, and run "
    "again";

bool is_any(const client::ServerError& error, std::initializer_list<unsigned> codes) {
  return std::ranges::find(codes, error.code()) != codes.end();
}

bool is_read_only(unsigned number) {
  return number == code::option_prevents || number == code::read_only_mode;
}

std::string describe(const Operation& operation) {
  plan::CellRow cells;
  split(operation.before.exists() ? operation.before : operation.after, operation.table().widths, cells);
  const std::string_view verb = operation.kind == Operation::Kind::erase          ? "delete"
                                : operation.kind == Operation::Kind::update       ? "update"
                                : operation.kind == Operation::Kind::expect_equal ? "change"
                                                                                  : "insert";
  return fmt::format("the {} of row {}", verb, describe_row(operation.table(), cells));
}

std::string explain(const Operation& first, std::size_t rows, const client::ServerError& error) {
  const std::string more = rows > 1 ? fmt::format(", or one of the {} changes after it", rows - 1) : "";
  const std::string cause = error.code() == code::no_such_row ? "the replica has no such row" : error.what();
  return plan::locate(*first.place, first.table().definition.name,
                      fmt::format("{}{}: {}", describe(first), more, cause));
}

std::string_view advise(unsigned number) {
  if (number == code::no_such_row || number == code::duplicate_key) return repair_drift;
  if (number == code::row_is_referenced || number == code::no_parent_row) {
    return "repair the replica's rows or drop its foreign key, and run again";
  }
  if (number == code::gtid_unsafe_engines)
    return "make the replica's table InnoDB, or turn its enforce_gtid_consistency off";
  return "change the replica so that it takes the row, and run again";
}

}  // namespace

bool is_missing(const client::ServerError& error) {
  return error.code() == code::no_such_table || error.code() == code::no_such_database;
}

bool is_lock_conflict(const client::ServerError& error) {
  return is_any(error, {code::lock_wait_timeout, code::deadlock, code::certification_conflict});
}

bool is_denial(const client::ServerError& error) {
  return is_any(error, {code::database_denied, code::table_denied, code::privilege_needed});
}

bool is_unwritable(const client::ServerError& error) {
  // A full disk or table, a failed write, a Galera node that is not ready.
  return is_read_only(error.code()) || is_any(error, {3, 1021, 1114, 1026, 3675, 1047}) ||
         (error.code() == code::engine_failed &&
          std::string_view{error.what()}.find("error 28") != std::string_view::npos);
}

bool is_about_server(const client::ServerError& error) {
  // A full log cache, no memory, a shutdown, a killed statement, a packet too large.
  return error.is_disconnect() || is_lock_conflict(error) || is_denial(error) || is_unwritable(error) ||
         is_any(error, {1197, 1037, 1038, 1041, 1206, 1053, 1317, code::packet_too_large});
}

client::ServerError with_advice(const client::ServerError& error, std::string_view doing) {
  std::string advice = error.advice();
  if (is_denial(error) && advice.empty()) {
    advice =
        "grant the account SELECT, INSERT, UPDATE and DELETE on the tables, and those and CREATE on "
        "rowcast.*";
  }
  if (is_read_only(error.code()))
    advice = "turn super_read_only off, and use an account that may write under read_only";
  return {error.code(), fmt::format("{}: {}", doing, error.what()), advice};
}

Rejection::Rejection(const Operation& first, std::size_t rows, std::size_t sent_before,
                     const client::ServerError& error)
    : Stop{explain(first, rows, error), or_skip(advise(error.code()), *first.place)},
      rows_{rows},
      sent_before_{sent_before} {}

Rejection::Rejection(const Operation& operation, std::string_view what, std::string_view advice)
    : Stop{plan::locate(*operation.place, operation.table().definition.name,
                        fmt::format("{}: {}", describe(operation), what)),
           or_skip(advice, *operation.place)} {}

Rejection missing_row(const Operation& operation) {
  return {operation, "the replica has no such row", repair_drift};
}

Rejection duplicate_row(const Operation& operation) {
  return {operation, "the replica already has a row with that key", repair_drift};
}

DefinitionChanged::DefinitionChanged(const schema::TableName& table)
    : Failure{fmt::format("table {} was altered on the replica during the run", schema::quote_name(table)),
              "run the same command again"} {}

}  // namespace rowcast::replica
