#include "replica/row_queries.hpp"

#include "replica/errors.hpp"
#include "typeconv/json_diff.hpp"
#include "typeconv/render.hpp"

namespace rowcast::replica {
namespace {

using plan::Cell;
using plan::CellRow;
using plan::Operation;
using plan::ReplicaTable;
using schema::quote_name;
using schema::TypeKind;

CellRow cells_of(plan::Image image, const ReplicaTable& table) {
  CellRow cells;
  split(image, table.widths, cells);
  return cells;
}

// The log drops the padding of CHAR and BINARY, but a converter or a query need not.
bool same_value(const schema::ColumnType& type, Cell a, Cell b) {
  if (a == b || !a.has_value() || !b.has_value()) return a == b;
  if (type.kind != TypeKind::fixed_string && type.kind != TypeKind::float32 && type.kind != TypeKind::float64)
    return false;
  typeconv::Buffer first;
  typeconv::Buffer second;
  typeconv::append_json(type, a.bytes(), first);
  typeconv::append_json(type, b.bytes(), second);
  const auto unsigned_zero = [](std::string_view text) {
    return text == "-0" || text == "-0.0" ? text.substr(1) : text;
  };
  return unsigned_zero(typeconv::view(first)) == unsigned_zero(typeconv::view(second));
}

// An ENUM is read as the number that it stores, since its error value and the label '' have the same text.
schema::ColumnType selected_type(const schema::Column& column) {
  if (column.type.kind != TypeKind::enumeration) return column.type;
  return schema::parse_column_type(column.type.labels.size() > UINT8_MAX ? "smallint unsigned"
                                                                         : "tinyint unsigned");
}

}  // namespace

std::string sql_comparand(const schema::Column& column, Cell cell, schema::ServerVersion version) {
  if (!cell.has_value()) return "NULL";
  typeconv::Buffer literal;
  typeconv::append_sql_comparand(column.type, cell.bytes(), version, literal);
  return fmt::to_string(literal);
}

std::string row_condition(const ReplicaTable& table, plan::Cells row, schema::ServerVersion version) {
  std::vector<std::string> terms;
  if (table.has_key() && plan::has_all(row, table.row_key.columns)) {
    for (const std::size_t index : table.row_key.columns) {
      terms.push_back(quote_name(table.column(index).name) + " = " +
                      sql_comparand(table.column(index), row[index], version));
    }
    return fmt::format("{}", fmt::join(terms, " AND "));
  }
  for (std::size_t index = 0; index < row.size(); ++index) {
    const schema::Column& column = table.column(index);
    if (!row[index].present() || column.generated != schema::Generated::no ||
        column.role == schema::ColumnRole::index_helper)
      continue;
    const std::string name = quote_name(column.name);
    const std::string literal = sql_comparand(column, row[index], version);
    if (column.type.kind != TypeKind::geometry) terms.push_back(fmt::format("{} <=> {}", name, literal));
    if (column.type.is_string() || column.type.kind == TypeKind::geometry ||
        column.type.kind == TypeKind::json) {
      terms.push_back(fmt::format("CAST({} AS BINARY) <=> CAST({} AS BINARY)", name, literal));
    }
  }
  return terms.empty() ? "TRUE" : fmt::format("{}", fmt::join(terms, " AND "));
}

bool takes_diffs(const Operation& operation, bool as_sql) {
  const ReplicaTable& table = operation.table();
  for (std::size_t column = 0; column < table.widths.size(); ++column) {
    if (typeconv::test_bit(operation.diff_columns, column) &&
        table.column(column).type.kind != TypeKind::json)
      return false;
  }
  return (as_sql || table.server_takes_diffs) && !operation.lacks_values;
}

CellRow RowQueries::fetch(const Operation& operation, const plan::Columns& columns,
                          const std::string& condition, Arena& arena) {
  const ReplicaTable& table = operation.table();
  std::vector<std::string> expressions;
  for (const std::size_t index : columns) {
    const schema::Column& column = table.column(index);
    expressions.push_back(
        typeconv::select_expression(selected_type(column), quote_name(column.name), replica_.version()));
  }
  const schema::ResultRows rows = replica_.query(fmt::format(
      "SELECT {} FROM {}{} WHERE {} LIMIT 1", fmt::join(expressions, ", "), quote_name(table.definition.name),
      table.definition.system_versioned ? " FOR SYSTEM_TIME ALL" : "", condition));
  if (rows.empty()) throw missing_row(operation);

  CellRow cells(table.widths.size());
  typeconv::Buffer value;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const std::optional<std::string>& text = rows[0][index];
    value.clear();
    if (text)
      typeconv::encode_selected(selected_type(table.column(columns[index])), *text, replica_.version(),
                                value);
    cells[columns[index]] = text ? Cell::of(arena.copy(typeconv::view(value))) : Cell::null();
  }
  return cells;
}

void RowQueries::expect_equal(const Operation& operation) {
  const plan::Binding& binding = *operation.binding;
  const ReplicaTable& table = operation.table();
  const CellRow logged = cells_of(operation.before, table);
  plan::Columns columns = binding.comparable_columns;
  std::erase_if(columns, [&](std::size_t column) { return !logged[column].present(); });
  Arena arena;
  const CellRow held = fetch(operation, columns, row_condition(table, logged, replica_.version()), arena);

  for (const std::size_t index : columns) {
    const schema::Column& column = table.column(index);
    if (same_value(column.type, logged[index], held[index])) continue;
    binding.suspect = true;
    throw Rejection{operation,
                    fmt::format("column {} was {} on the source, but is {} on the replica; the log does not "
                                "give the source's {}, "
                                "so the tables may differ in that",
                                quote_name(column.name), plan::display(column.type, logged[index]),
                                plan::display(column.type, held[index]),
                                fmt::join(binding.conversion.assumptions(), " or ")),
                    "give the source's definitions with --source-schema or --source; if they are the same, "
                    "the row has drifted"};
  }
  ++binding.comparisons_made;
}

void RowQueries::expect_absent(std::span<const Operation> operations) {
  const ReplicaTable& table = operations.front().table();
  std::vector<std::string> conditions;
  for (const Operation& operation : operations) {
    conditions.push_back(row_condition(table, cells_of(operation.before, table), replica_.version()));
  }
  const std::string sql = fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", quote_name(table.definition.name),
                                      fmt::join(conditions, " OR "));
  if (!replica_.query(sql).empty()) throw duplicate_row(operations.front());
}

void RowQueries::look_up_key(Operation& operation, Arena& arena) {
  const ReplicaTable& table = operation.table();
  CellRow before = cells_of(operation.before, table);
  plan::Columns wanted = table.row_key.columns;
  for (std::size_t column = 0; column < before.size() && !table.has_key(); ++column) {
    if (!before[column].present()) wanted.push_back(column);
  }
  const CellRow found = fetch(operation, wanted, row_condition(table, before, replica_.version()), arena);
  for (const std::size_t column : wanted) before[column] = found[column];
  operation.before = plan::store(before, arena);
}

void RowQueries::apply_diffs(Operation& operation, Arena& arena) {
  const ReplicaTable& table = operation.table();
  const std::string condition = row_condition(table, cells_of(operation.before, table), replica_.version());
  const schema::ColumnType json{.kind = TypeKind::json};
  const typeconv::Target target{replica_.version()};
  CellRow after = cells_of(operation.after, table);
  for (std::size_t index = 0; index < after.size(); ++index) {
    if (!typeconv::test_bit(operation.diff_columns, index)) continue;
    const schema::Column& column = table.column(index);
    const Cell held = fetch(operation, {index}, condition, arena)[index];
    typeconv::Buffer document;
    typeconv::Buffer patched;
    typeconv::Buffer value;
    try {
      if (!held.has_value() || typeconv::Converter{column.type, json, target}.convert(
                                   held.bytes(), document) == typeconv::Loss::unstorable) {
        throw typeconv::DamagedValue{"it holds no JSON document"};
      }
      typeconv::apply_json_diffs(typeconv::view(document), after[index].bytes(), patched);
      typeconv::Converter{json, column.type, target}.convert(typeconv::view(patched), value);
    } catch (const typeconv::DamagedValue& damage) {
      throw Rejection{operation,
                      fmt::format("the change to column {} does not fit the replica's value: {}",
                                  quote_name(column.name), damage.what()),
                      "the replica has drifted from the source: repair the row, and run again"};
    }
    after[index] = Cell::of(arena.copy(typeconv::view(value)));
  }
  operation.after = plan::store(after, arena);
  operation.diff_columns = nullptr;
}

}  // namespace rowcast::replica
