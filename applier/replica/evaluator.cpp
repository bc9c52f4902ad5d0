#include "replica/evaluator.hpp"

#include <algorithm>

#include "replica/errors.hpp"
#include "replica/row_queries.hpp"
#include "typeconv/render.hpp"

namespace rowcast::replica {
namespace {

using plan::Cell;
using plan::Computation;
using plan::Operation;
using schema::quote_name;

constexpr std::string_view row_number = "`rowcast row`";

bool involves_timestamp(const Computation& computation, const plan::ReplicaTable& table) {
  const auto is_timestamp = [&](std::size_t column) {
    return table.column(column).type.kind == schema::TypeKind::timestamp;
  };
  return std::ranges::any_of(computation.inputs, is_timestamp) ||
         (computation.kind != Computation::Kind::check && is_timestamp(computation.column));
}

std::string literal_of(const schema::Column& column, plan::Cell cell, schema::ServerVersion version) {
  if (!cell.has_value()) return "NULL";
  typeconv::Buffer literal;
  typeconv::append_sql_literal(column.type, cell.bytes(), version, literal);
  return fmt::to_string(literal);
}

}  // namespace

bool Evaluator::reads_table(const Operation& operation) {
  if (operation.kind == Operation::Kind::insert) return operation.binding->assigns_auto_increment;
  const auto is_known = [&](std::size_t column) {
    return typeconv::test_bit(operation.after.present, column) ||
           operation.table().column(column).generated != schema::Generated::no;
  };
  return !std::ranges::all_of(operation.binding->computations, [&](const Computation& computation) {
    return computation.kind == Computation::Kind::default_value ||
           std::ranges::all_of(computation.inputs, is_known);
  });
}

void Evaluator::complete(std::span<Operation> operations, Arena& arena) {
  const plan::Binding& binding = *operations.front().binding;
  rows_.resize(operations.size());
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    rows_[index].operation = &operations[index];
    split(operations[index].before, binding.replica->widths, rows_[index].before);
    split(operations[index].after, binding.replica->widths, rows_[index].after);
  }
  if (binding.assigns_auto_increment && operations.front().kind == Operation::Kind::insert)
    number_rows(arena);
  for (const Computation& computation : binding.computations) compute(computation, arena);
  for (Row& row : rows_) row.operation->after = plan::store(row.after, arena);
}

void Evaluator::number_rows(Arena& arena) {
  const plan::ReplicaTable& table = rows_.front().operation->table();
  const std::size_t column = table.auto_increment.value_or(0);
  const schema::ResultRows highest =
      replica_.query(fmt::format("SELECT GREATEST(MAX({}), 0) FROM {}", quote_name(table.column(column).name),
                                 quote_name(table.definition.name)));
  std::uint64_t number = std::stoull(highest.at(0).at(0).value_or("0"));
  for (Row& row : rows_) set_value(row, column, std::to_string(++number), arena);
}

// One row of the table that the expression is evaluated over.
std::string Evaluator::select_inputs(const Computation& computation, std::size_t index) const {
  const Row& row = rows_[index];
  const plan::ReplicaTable& table = row.operation->table();
  std::string sql = fmt::format("SELECT {} AS {}", index, row_number);
  bool reads = false;
  for (const std::size_t input : computation.inputs) {
    const schema::Column& column = table.column(input);
    Cell cell = row.after[input];
    std::optional<std::string> fallback;
    if (!cell.present() && row.before.empty()) {
      if (column.default_value.kind == schema::ColumnDefault::Kind::literal) {
        fallback = typeconv::encode_default(column.type, column.default_value.text);
      }
      cell = fallback ? Cell::of(*fallback) : Cell::null();
    }
    reads |= !cell.present();
    const std::string name = quote_name(column.name);
    sql +=
        fmt::format(", {} AS {}", cell.present() ? literal_of(column, cell, replica_.version()) : name, name);
  }
  if (!reads) return sql;
  return fmt::format("({} FROM {} WHERE {} LIMIT 1)", sql, quote_name(table.definition.name),
                     row_condition(table, row.before, replica_.version()));
}

void Evaluator::compute(const Computation& computation, Arena& arena) {
  std::vector<std::string> inputs;
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    // An update's before image may have been cut down to the key, which makes every check apply.
    if (applies(computation, rows_[index].before, rows_[index].after))
      inputs.push_back(select_inputs(computation, index));
  }
  if (inputs.empty()) return;

  const plan::ReplicaTable& table = rows_.front().operation->table();
  const bool is_check = computation.kind == Computation::Kind::check;
  const std::string value = fmt::format("({})", computation.expression);
  const std::string result = is_check ? fmt::format("NOT {}", value)
                                      : typeconv::select_expression(table.column(computation.column).type,
                                                                    value, replica_.version());
  // A row event leaves its own time as the session's clock. TIMESTAMP values travel in UTC; all else is
  // local.
  const std::vector<client::Reply> replies = replica_.execute_all(fmt::format(
      "SET timestamp = DEFAULT, time_zone = {}; SELECT {}, {} FROM ({}) AS {}; SET time_zone = '+00:00'",
      involves_timestamp(computation, table) ? "'+00:00'" : "@@global.time_zone", row_number, result,
      fmt::join(inputs, " UNION ALL "), quote_name(table.definition.name.table)));
  if (replies.at(1).rows.size() != inputs.size()) throw missing_row(*rows_.front().operation);

  for (const schema::ResultRow& answer : replies[1].rows) {
    Row& row = rows_.at(std::stoul(answer.at(0).value_or("")));
    if (!is_check) {
      set_value(row, computation.column, answer.at(1), arena);
    } else if (answer.at(1) == "1" && row.operation->check_constraints) {
      throw Rejection{*row.operation,
                      fmt::format("it breaks the replica's CHECK constraint {}, {}",
                                  quote_name(computation.name), computation.expression),
                      "change or drop the constraint on the replica, and run again"};
    }
  }
}

void Evaluator::set_value(Row& row, std::size_t index, const std::optional<std::string>& result,
                          Arena& arena) {
  const schema::Column& column = row.operation->table().column(index);
  typeconv::Buffer value;
  const typeconv::Loss loss = result
                                  ? typeconv::encode_selected(column.type, *result, replica_.version(), value)
                              : column.nullable ? typeconv::Loss::none
                                                : typeconv::Loss::null;
  // The server too rounds a computed value to its column without a word.
  if (loss != typeconv::Loss::none && loss != typeconv::Loss::rounded) {
    throw Rejection{*row.operation,
                    fmt::format("the value that the replica computes for column {} does not fit its {}{}",
                                quote_name(column.name), to_sql(column.type), result ? "" : " NOT NULL"),
                    "alter the replica's column, and run again"};
  }
  row.after[index] = result ? Cell::of(arena.copy(typeconv::view(value))) : Cell::null();
}

}  // namespace rowcast::replica
