#include "schema/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/queries.hpp"
#include "schema/text.hpp"

namespace rowcast::schema {
namespace {

std::string default_sql(const Column& column) {
  const std::string& text = column.default_value.text;
  switch (column.default_value.kind) {
    case ColumnDefault::Kind::none:
      // Without the comment, a server of the old kind would give it a default.
      return column.type.kind == TypeKind::timestamp ? " /* no default */" : "";
    case ColumnDefault::Kind::null: return " DEFAULT NULL";
    case ColumnDefault::Kind::expression:
      return text.starts_with("CURRENT_TIMESTAMP") && text.find(' ') == std::string::npos
                 ? " DEFAULT " + text
                 : fmt::format(" DEFAULT ({})", text);
    case ColumnDefault::Kind::literal: break;
  }
  if (column.type.kind == TypeKind::bit) return " DEFAULT " + text;
  return " DEFAULT " + (column.type.charset == binary_charset() ? quote_bytes(text) : quote_text(text));
}

std::string column_sql(const Column& column) {
  std::string sql = fmt::format("{} {}", quote_name(column.name), to_sql(column.type));
  if (!column.type.collation.empty() && column.type.charset != binary_charset()) {
    sql += " COLLATE " + column.type.collation;
  }
  if (column.role != ColumnRole::user) {
    sql += column.role == ColumnRole::row_start ? " GENERATED ALWAYS AS ROW START"
                                                : " GENERATED ALWAYS AS ROW END";
  } else if (column.generated != Generated::no) {
    sql += fmt::format(" GENERATED ALWAYS AS ({}) {}{}", column.generation,
                       column.generated == Generated::stored ? "STORED" : "VIRTUAL",
                       column.nullable ? "" : " NOT NULL");
  } else {
    sql += (column.nullable ? " NULL" : " NOT NULL") + default_sql(column);
  }
  if (column.on_update_now) sql += fmt::format(" ON UPDATE CURRENT_TIMESTAMP({})", column.type.scale);
  if (column.auto_increment) sql += column.nullable ? " AUTO_INCREMENT NULL" : " AUTO_INCREMENT";
  if (column.invisible) sql += " INVISIBLE";
  return sql;
}

std::string key_sql(const Table& table, const Key& key) {
  constexpr std::string_view kinds[] = {"PRIMARY ", "UNIQUE ", "", "FULLTEXT ", "SPATIAL "};
  std::string parts;
  for (const KeyPart& part : key.parts) {
    const std::optional<std::size_t> column = table.find_column(part.column);
    if (column && table.columns[*column].implicit) continue;
    if (!parts.empty()) parts += ", ";
    parts += part.column.empty() ? fmt::format("({})", part.expression) : quote_name(part.column);
    if (part.prefix_length != 0) parts += fmt::format("({})", part.prefix_length);
    if (part.descending) parts += " DESC";
  }
  return fmt::format("{}KEY {}({}){}", kinds[static_cast<std::size_t>(key.kind)],
                     key.kind == KeyKind::primary ? "" : quote_name(key.name) + ' ', parts,
                     key.hashed ? " USING HASH" : "");
}

std::string foreign_key_sql(const ForeignKey& key) {
  std::string sql =
      fmt::format("CONSTRAINT {} FOREIGN KEY ({}) REFERENCES {} ({})", quote_name(key.name),
                  quote_names(key.columns), quote_name(key.parent), quote_names(key.parent_columns));
  if (key.on_delete != ReferenceAction::restrict) sql += fmt::format(" ON DELETE {}", to_sql(key.on_delete));
  if (key.on_update != ReferenceAction::restrict) sql += fmt::format(" ON UPDATE {}", to_sql(key.on_update));
  return sql;
}

}  // namespace

std::optional<std::size_t> Table::find_column(std::string_view column) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (same_column_name(columns[i].name, column)) return i;
  }
  return std::nullopt;
}

const Key* Table::row_key() const {
  const auto is_whole_and_not_null = [this](const KeyPart& part) {
    const std::optional<std::size_t> column = find_column(part.column);
    return column && part.prefix_length == 0 && !columns[*column].nullable &&
           columns[*column].generated != Generated::virtual_column;
  };
  const Key* found = nullptr;
  for (const Key& key : keys) {
    if (key.kind == KeyKind::primary) return &key;
    if (found == nullptr && key.kind == KeyKind::unique && !key.hashed &&
        std::ranges::all_of(key.parts, is_whole_and_not_null)) {
      found = &key;
    }
  }
  return found;
}

bool Table::is_transactional() const {
  return engine == "innodb" || engine == "rocksdb" || engine == "tokudb" || engine == "ndbcluster";
}

std::string quote_name(const TableName& name) {
  return quote_name(name.database) + '.' + quote_name(name.table);
}

std::string quote_names(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + quote_name(name);
  return list;
}

std::string to_string(const TableName& name) { return name.database + '.' + name.table; }

std::string_view to_sql(ReferenceAction action) {
  constexpr std::string_view names[] = {"RESTRICT", "CASCADE", "SET NULL"};
  return names[static_cast<std::size_t>(action)];
}

std::string to_sql(const Table& table) {
  std::string body;
  const auto add = [&body](const std::string& line) { body += (body.empty() ? "  " : ",\n  ") + line; };
  std::vector<std::string> period;
  for (const Column& column : table.columns) {
    if (column.implicit) continue;
    const auto check = std::ranges::find_if(
        table.checks, [&](const Check& c) { return c.of_column && c.name == column.name; });
    add(column_sql(column) +
        (check == table.checks.end() ? "" : fmt::format(" CHECK ({})", check->expression)));
    if (column.role == ColumnRole::row_start) period.insert(period.begin(), column.name);
    if (column.role == ColumnRole::row_end) period.push_back(column.name);
  }
  if (!period.empty()) add(fmt::format("PERIOD FOR SYSTEM_TIME ({})", quote_names(period)));
  for (const Key& key : table.keys) add(key_sql(table, key));
  for (const ForeignKey& key : table.foreign_keys) add(foreign_key_sql(key));
  for (const Check& check : table.checks) {
    if (check.of_column) continue;
    add(fmt::format("CONSTRAINT {} CHECK ({}){}", quote_name(check.name), check.expression,
                    check.enforced ? "" : " NOT ENFORCED"));
  }
  return fmt::format("CREATE TABLE {} (\n{}\n) ENGINE={}{}{}{}", quote_name(table.name), body, table.engine,
                     table.collation.empty() ? "" : " COLLATE=" + table.collation,
                     table.system_versioned ? " WITH SYSTEM VERSIONING" : "",
                     table.partitioned ? " PARTITION BY KEY ()" : "");
}

}  // namespace rowcast::schema
