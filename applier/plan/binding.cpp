#include "plan/binding.hpp"

#include <algorithm>

namespace rowcast::plan {
namespace {

using schema::TypeKind;
using DefaultKind = schema::ColumnDefault::Kind;

bool is_blob(const schema::ColumnType& type) {
  return type.kind == TypeKind::long_string || type.kind == TypeKind::json ||
         type.kind == TypeKind::geometry || type.kind == TypeKind::vector;
}

bool has_default_from_generated(const schema::Table& table) {
  const auto is_generated = [&](std::size_t input) {
    return table.columns[input].generated != schema::Generated::no;
  };
  return std::ranges::any_of(table.columns, [&](const schema::Column& column) {
    return column.default_value.kind == DefaultKind::expression &&
           std::ranges::any_of(typeconv::columns_in(column.default_value.text, table), is_generated);
  });
}

}  // namespace

Binding::Binding(std::shared_ptr<const log::TableMap> table_map, typeconv::SourceTable source_table,
                 std::shared_ptr<const ReplicaTable> replica_table,
                 typeconv::ConversionTable conversion_table)
    : map{std::move(table_map)},
      source{std::move(source_table)},
      replica{std::move(replica_table)},
      conversion{std::move(conversion_table)} {
  conversion.require_permitted();
  const schema::Table& table = replica->definition;
  const auto compute = [&](Computation::Kind kind, std::size_t index, const std::string& name,
                           const std::string& sql) {
    computations.push_back({kind, index, name, sql, typeconv::columns_in(sql, table)});
  };

  const bool asks_for_generated = !replica->server_generates || has_default_from_generated(table);
  for (std::size_t index = 0; index < replica->widths.size(); ++index) {
    const schema::Column& column = table.columns[index];
    const typeconv::ColumnConversion& pair = conversion.columns()[index];
    if (pair.source && pair.verdict != typeconv::Verdict::identical) converts = true;
    if (column.role != schema::ColumnRole::user) continue;
    if (column.generated != schema::Generated::no) {
      if (asks_for_generated) compute(Computation::Kind::generated, index, column.name, column.generation);
      continue;
    }
    if (pair.source && pair.verdict != typeconv::Verdict::lossy && column.type.kind != TypeKind::json &&
        !column.type.compressed && !conversion.assumptions().empty()) {
      comparable_columns.push_back(index);
    }

    const schema::ColumnDefault& fallback = column.default_value;
    std::optional<std::string> constant;
    if (column.auto_increment) {
      assigns_auto_increment = !pair.source;
    } else if (fallback.kind == DefaultKind::expression) {
      compute(Computation::Kind::default_value, index, column.name, fallback.text);
    } else if (fallback.kind == DefaultKind::literal && is_blob(column.type)) {
      constant = typeconv::encode_default(column.type, fallback.text);
    } else if (fallback.kind == DefaultKind::none && !column.nullable) {
      constant = typeconv::implicit_default(column.type);
      if (!constant && !pair.source) {
        throw typeconv::Refusal{
            fmt::format("column {}, which only the replica has, is {} NOT NULL with no default",
                        schema::quote_name(column.name), to_sql(column.type)),
            "give it a default, or allow NULL"};
      }
    }
    if (constant) constant_defaults.emplace_back(index, std::move(*constant));
  }
  for (const schema::Check& check : table.checks) {
    if (check.enforced && !replica->server_checks)
      compute(Computation::Kind::check, 0, check.name, check.expression);
  }

  for (const std::size_t index : replica->row_key.columns) {
    const std::optional<std::size_t> partner = conversion.columns()[index].source;
    if (partner && !conversion.keeps_bytes()) converted_key.push_back(*partner);
  }
}

std::string or_skip(std::string_view advice, const log::Place& place) {
  return fmt::format("{}{}to do without all of this transaction, add {}", advice,
                     advice.empty() ? "" : "; or, ", skip_option(place));
}

std::string locate(const log::Place& place, const schema::TableName& table, std::string_view what) {
  return fmt::format("at {}, table {}: {}", to_string(place), schema::quote_name(table), what);
}

}  // namespace rowcast::plan
