#include "typeconv/source_table.hpp"

#include <algorithm>

namespace rowcast::typeconv {
namespace {

using schema::TypeKind;

bool is_helper(const schema::Column& column) { return column.role == schema::ColumnRole::index_helper; }

bool is_number(const schema::ColumnType& type) {
  return type.kind == TypeKind::integer || type.is_fractional();
}

void learn(SourceColumn& column, const schema::Column& definition) {
  column.name = definition.name;
  column.definition = definition;
  if (is_helper(definition)) return;
  const schema::ColumnType& type = definition.type;
  column.is_unsigned = type.is_unsigned;
  column.charset = type.charset;
  column.labels = type.labels;
  column.geometry = type.geometry;
  // SQL text does not say which temporal format a table has; the log does.
  column.definition->type.old_temporal =
      column_type_of(column.log_type, schema::binary_charset()).old_temporal;
}

bool fits(const SourceColumn& logged, const schema::Column& definition) {
  if (is_helper(definition)) return true;
  schema::ColumnType type = definition.type;
  type.old_temporal = column_type_of(logged.log_type, schema::binary_charset()).old_temporal;
  return log_type_of(type) == logged.log_type &&
         (!logged.name || schema::same_column_name(*logged.name, definition.name)) &&
         (!logged.is_unsigned || !is_number(type) || *logged.is_unsigned == type.is_unsigned) &&
         (logged.charset == nullptr || !type.is_string() || logged.charset == type.charset) &&
         (!logged.labels || !type.has_labels() || *logged.labels == type.labels);
}

}  // namespace

std::string SourceTable::column_name(std::size_t column) const {
  return columns[column].name.value_or(fmt::format("@{}", column + 1));
}

bool has_generated_key(const schema::Table& table) {
  if (table.columns.empty()) return false;
  const schema::Column& first = table.columns.front();
  return first.name == "my_row_id" && first.invisible && first.auto_increment;
}

SourceTable describe(const schema::Table& definition) {
  SourceTable table{definition.name, {}, has_generated_key(definition)};
  for (const schema::Column& column : definition.columns) {
    const LogType type = is_helper(column) ? LogType{TypeCode::longlong} : log_type_of(column.type);
    learn(table.columns.emplace_back(SourceColumn{type, column.nullable}), column);
  }
  return table;
}

std::optional<std::string> add_definition(SourceTable& table, const schema::Table& definition) {
  // Hidden index columns come last, and not every server logs them.
  const auto helpers = static_cast<std::size_t>(std::ranges::count_if(definition.columns, is_helper));
  const std::size_t logged = table.columns.size();
  if (logged != definition.columns.size() && logged != definition.columns.size() - helpers) {
    return fmt::format("the log has {} columns and the definition has {}", logged, definition.columns.size());
  }
  for (std::size_t index = 0; index < logged; ++index) {
    const schema::Column& column = definition.columns[index];
    if (!fits(table.columns[index], column)) {
      return fmt::format("column {} is {} {} in the definition, but {} {} in the log", index + 1,
                         schema::quote_name(column.name), to_sql(column.type),
                         schema::quote_name(table.columns[index].name.value_or(column.name)),
                         to_sql(known_type(table.columns[index])));
    }
  }
  for (std::size_t index = 0; index < logged; ++index) learn(table.columns[index], definition.columns[index]);
  table.generated_key = has_generated_key(definition);
  return std::nullopt;
}

schema::ColumnType known_type(const SourceColumn& column) {
  if (column.definition && !is_helper(*column.definition)) return column.definition->type;
  schema::ColumnType type =
      column_type_of(column.log_type, column.charset != nullptr ? column.charset : schema::binary_charset());
  if (type.is_string() || type.has_labels()) type.charset = column.charset;
  if (is_number(type)) type.is_unsigned = column.is_unsigned.value_or(false);
  if (type.has_labels() && column.labels) type.labels = *column.labels;
  if (type.kind == TypeKind::geometry && column.geometry) type.geometry = *column.geometry;
  if (type.kind == TypeKind::vector && column.dimensions) type.length = *column.dimensions;
  return type;
}

}  // namespace rowcast::typeconv
