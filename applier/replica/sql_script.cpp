// INSERT INTO t (id, a) VALUES (1, 10), (2, 20)
// UPDATE t SET a = CASE id WHEN 1 THEN 10 WHEN 2 THEN 20 END WHERE id IN (1, 2)
// DELETE FROM t WHERE id IN (1, 2)
#include "replica/sql_script.hpp"

#include <algorithm>

#include "replica/errors.hpp"
#include "replica/row_queries.hpp"
#include "replica/sender.hpp"
#include "typeconv/byte_order.hpp"
#include "typeconv/json_diff.hpp"
#include "typeconv/render.hpp"

namespace rowcast::replica {
namespace {

using plan::Operation;
using plan::ReplicaTable;
using schema::ColumnRole;
using schema::quote_name;
using typeconv::Buffer;
using typeconv::Bytes;
using Kind = Operation::Kind;

// Each row of an update walks the whole CASE.
constexpr std::size_t most_keys = 96;

using typeconv::append;

Bytes columns_of(const Operation& operation) {
  if (!operation.after.exists()) return {};
  return {operation.after.present, typeconv::bitmap_bytes(operation.table().widths.size())};
}

bool has_simple_key(const ReplicaTable& table) { return table.row_key.columns.size() == 1; }

std::size_t column_with_role(const ReplicaTable& table, ColumnRole role) {
  const std::vector<schema::Column>& columns = table.definition.columns;
  return std::ranges::find(columns, role, &schema::Column::role) - columns.begin();
}

}  // namespace

std::size_t SqlScript::length_of(const Operation& operation) {
  constexpr std::size_t column_bytes = 32;
  return 2 * (operation.before.bytes.size() + operation.after.bytes.size()) +
         column_bytes * operation.table().widths.size();
}

// The server takes a statement's rows in an order of its own. A CASE would also take a wide SET for a DOUBLE.
bool SqlScript::stands_alone(const Operation& operation) const {
  const ReplicaTable& table = operation.table();
  if (operation.kind == Kind::insert) return false;
  if (!table.has_key() || table.stays_in_order || operation.diff_columns != nullptr) return true;
  if (operation.kind == Kind::erase) return false;
  for (std::size_t column = 0; column < after_.size(); ++column) {
    if (after_[column].size == sizeof(std::uint64_t) &&
        table.column(column).type.kind == schema::TypeKind::set)
      return true;
  }
  return plan::changes_any(before_, after_, table.unique_columns) ||
         plan::changes_any(before_, after_, table.referenced_columns);
}

bool SqlScript::continues(const Operation& operation) const {
  return table_ == &operation.table() && kind_ == operation.kind && !is_alone_ &&
         present_ == columns_of(operation) && keys_.size() < most_keys;
}

void SqlScript::add(const Operation& operation) {
  const ReplicaTable& table = operation.table();
  split(operation.before, table.widths, before_);
  split(operation.after, table.widths, after_);
  set_checks(operation);
  if (table.definition.system_versioned) return add_versioned(operation);

  const std::string key = operation.kind == Kind::insert ? "" : key_of_row(table);
  const bool is_alone = stands_alone(operation);
  if (is_alone || !continues(operation) || keys_.contains(key)) open(operation, operation.kind);
  is_alone_ = is_alone;
  add_row(operation, key);
}

void SqlScript::add(std::string_view statement, Expectation expectation) {
  close();
  if (text_.size() > 0) text_.push_back(';');
  append(statement, text_);
  expectations_.push_back(expectation);
}

void SqlScript::set_checks(const Operation& operation) {
  const std::pair checks{operation.foreign_key_checks, operation.check_constraints};
  if (std::exchange(checks_, checks) == checks) return;
  add(fmt::format(
      "SET foreign_key_checks = {:d}{}", checks.first,
      replica_.version().is_mariadb() ? fmt::format(", check_constraint_checks = {:d}", checks.second) : ""));
}

std::string SqlScript::key_of_row(const ReplicaTable& table) const {
  if (!has_simple_key(table)) return row_condition(table, before_, replica_.version());
  const std::size_t column = table.row_key.columns.front();
  return sql_comparand(table.column(column), before_[column], replica_.version());
}

void SqlScript::open(const Operation& operation, Kind kind) {
  close();
  table_ = &operation.table();
  kind_ = kind;
  present_ = columns_of(operation);
  columns_.clear();
  for (std::size_t index = 0; index < after_.size() && kind != Kind::erase; ++index) {
    const schema::Column& column = table_->column(index);
    if (after_[index].present() && column.generated == schema::Generated::no &&
        column.role == ColumnRole::user)
      columns_.push_back(index);
  }
  values_.resize(std::max(values_.size(), columns_.size()));
  open_ = {0};
}

void SqlScript::add_row(const Operation& operation, const std::string& key) {
  const bool is_first = open_.rows == 0;
  open_.rows = open_.rows.value_or(0) + 1;
  open_bytes_ += length_of(operation) + key.size() * (columns_.size() + 1);
  if (kind_ == Kind::insert) {
    append(is_first ? "(" : ",(", rows_);
    for (const std::size_t column : columns_) {
      if (column != columns_.front()) rows_.push_back(',');
      append_value(operation, column, rows_);
    }
    return rows_.push_back(')');
  }
  if (!is_first) append(has_simple_key(*table_) ? "," : " OR ", rows_);
  append(key, rows_);
  keys_.insert(key);
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    if (!is_alone_) fmt::format_to(fmt::appender{values_[index]}, " WHEN {} THEN ", key);
    append_value(operation, columns_[index], values_[index]);
  }
}

void SqlScript::close() {
  if (table_ == nullptr) return;
  const ReplicaTable& table = *std::exchange(table_, nullptr);
  const std::string name = quote_name(table.definition.name);
  const std::string key =
      has_simple_key(table) ? quote_name(table.column(table.row_key.columns[0]).name) : "";
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    std::string& part = parts.emplace_back(quote_name(table.column(columns_[index]).name));
    if (kind_ == Kind::insert) continue;
    part += is_alone_ ? fmt::format(" = {}", typeconv::view(values_[index]))
                      : fmt::format(" = CASE {}{} END", key, typeconv::view(values_[index]));
    values_[index].clear();
  }
  // An ON UPDATE column keeps its value only if it is assigned to, and an update must assign to something.
  for (std::size_t index = 0; index < table.widths.size() && kind_ == Kind::update; ++index) {
    const schema::Column& column = table.column(index);
    if ((column.on_update_now && std::ranges::count(columns_, index) == 0) ||
        (parts.empty() && column.generated == schema::Generated::no && column.role == ColumnRole::user)) {
      parts.push_back(fmt::format("{0} = {0}", quote_name(column.name)));
    }
  }

  const Bytes rows = typeconv::view(rows_);
  if (kind_ == Kind::insert) {
    add(fmt::format("INSERT INTO {} ({}) VALUES {}", name, fmt::join(parts, ","), rows), open_);
  } else {
    add(fmt::format("{} WHERE {}({}){}",
                    kind_ == Kind::erase ? "DELETE FROM " + name
                                         : fmt::format("UPDATE {} SET {}", name, fmt::join(parts, ",")),
                    key.empty() ? "" : key + " IN ", rows, table.has_key() ? "" : " LIMIT 1"),
        open_);
  }
  rows_.clear();
  keys_.clear();
  open_bytes_ = 0;
}

// The server writes a versioned table's history itself. With its clock set to the source's, it writes the
// same, which leaves nothing to do for a logged history row but to find it.
void SqlScript::add_versioned(const Operation& operation) {
  const ReplicaTable& table = operation.table();
  const std::size_t start = column_with_role(table, ColumnRole::row_start);
  const std::size_t end = column_with_role(table, ColumnRole::row_end);
  const plan::CellRow& row = after_.empty() ? before_ : after_;
  if (table.column(end).type.kind != schema::TypeKind::timestamp || !row[start].has_value() ||
      !row[end].has_value())
    throw Rejection{operation, "SQL cannot write this system-versioned table's history",
                    "use --writer events"};
  const auto literal = [&](std::size_t column) {
    return sql_comparand(table.column(column), row[column], replica_.version());
  };
  const std::string name = quote_name(table.definition.name);
  const bool is_history = row[end].bytes() < Bytes{"\x7f\xff\xff\xff"};

  if (is_history && operation.kind == Kind::insert) {
    return add(fmt::format("SELECT 1 FROM {} FOR SYSTEM_TIME ALL WHERE {} LIMIT 1", name,
                           row_condition(table, row, replica_.version())),
               {1});
  }
  if (is_history && operation.kind == Kind::erase) {
    return add(fmt::format("DELETE HISTORY FROM {} BEFORE SYSTEM_TIME TIMESTAMP {} + INTERVAL 1 MICROSECOND",
                           name, literal(end)));
  }
  add(fmt::format("SET timestamp = UNIX_TIMESTAMP({})", literal(is_history ? end : start)));
  // To assign to a column makes history, even where its value stays.
  const bool is_new_version = operation.kind != Kind::update || !(before_[start] == after_[start]);
  for (std::size_t column = 0; column < after_.size() && !is_new_version; ++column) {
    if (after_[column] == before_[column]) after_[column] = {};
  }
  open(operation, is_history ? Kind::erase : operation.kind);
  is_alone_ = true;
  add_row(operation, operation.kind == Kind::insert ? "" : key_of_row(table));
}

void SqlScript::append_value(const Operation& operation, std::size_t index, Buffer& out) {
  constexpr std::size_t least_bytes_ahead = 256;
  const schema::Column& column = operation.table().column(index);
  const plan::Cell cell = after_[index];
  if (!cell.has_value()) return append("NULL", out);
  if (operation.diff_columns != nullptr && typeconv::test_bit(operation.diff_columns, index))
    return append(typeconv::json_diffs_as_sql(quote_name(column.name), cell.bytes()), out);
  if (length_of(operation) > packet_bytes_ / 2 && cell.size > least_bytes_ahead) {
    Buffer scratch;
    if (const std::optional<Bytes> bytes = typeconv::assigned_bytes(column.type, cell.bytes(), scratch))
      return append(send_ahead(*bytes), out);
  }
  // No statement stores an ENUM's error value without a warning.
  if (column.type.kind == schema::TypeKind::enumeration &&
      cell.bytes().find_first_not_of('\0') == Bytes::npos)
    ++open_.warnings;
  typeconv::append_sql_value(column.type, cell.bytes(), replica_.version(), out);
}

std::string SqlScript::send_ahead(Bytes bytes) {
  std::string variable = variables_.emplace_back(fmt::format("@rowcast_{}", variables_.size()));
  const std::size_t piece_bytes = packet_bytes_ / 3;
  Buffer sql;
  for (std::size_t offset = 0; offset == 0 || offset < bytes.size(); offset += piece_bytes) {
    sql.clear();
    fmt::format_to(fmt::appender{sql}, "SET {} = CONCAT({}", variable, offset == 0 ? "" : variable + ", ");
    typeconv::append_sql_bytes(bytes.substr(offset, piece_bytes), sql);
    sql.push_back(')');
    if (replica_.execute(typeconv::view(sql)).warnings > 0) {
      throw client::ServerError{
          code::packet_too_large,
          fmt::format("a value of {} bytes is larger than the replica's max_allowed_packet", bytes.size()),
          "raise max_allowed_packet on the replica, and run again"};
    }
  }
  return variable;
}

std::string_view SqlScript::finish() {
  close();
  return typeconv::view(text_);
}

void SqlScript::clear() {
  close();
  text_.clear();
  expectations_.clear();
  checks_.reset();
  for (const std::string& variable : std::exchange(variables_, {}))
    replica_.execute(fmt::format("SET {} = NULL", variable));
}

}  // namespace rowcast::replica
