#include "verify/table_pair.hpp"

#include <algorithm>

#include "replica/row_queries.hpp"
#include "typeconv/render.hpp"
#include "typeconv/values/json_text.hpp"
#include "typeconv/values/text.hpp"

namespace rowcast::verify {
namespace {

using schema::ColumnType;
using schema::quote_name;
using schema::TypeKind;
using typeconv::Cell;
using typeconv::Verdict;

constexpr typeconv::Policy any_conversion{.all_non_lossy = true, .all_lossy = true};

// A SELECT gives JSON as text, in which a decimal cannot be told from a double. Where the replica holds
// text, that is the very text that it should hold.
schema::Table with_json_as_text(schema::Table table, const schema::Table& other) {
  for (schema::Column& column : table.columns) {
    const std::optional<std::size_t> partner = other.find_column(column.name);
    if (column.type.kind == TypeKind::json && partner && other.columns[*partner].type.is_string())
      column.type = schema::parse_column_type("longtext character set utf8mb4");
  }
  return table;
}

bool is_exact_number(const ColumnType& type) {
  return type.kind == TypeKind::integer || type.kind == TypeKind::decimal;
}
bool is_text(const ColumnType& type) {
  return (type.is_string() || type.has_labels()) && type.charset != schema::binary_charset();
}

// The replica's JSON has been printed and parsed on its way here, which can move a double's last digit.
std::string reprinted(typeconv::Bytes json, schema::ServerVersion version) {
  typeconv::Buffer text;
  typeconv::Buffer document;
  typeconv::print_json(json, typeconv::JsonStyle::server, text);
  typeconv::parse_json(typeconv::view(text), version, document);
  return fmt::to_string(document);
}

}  // namespace

TablePair::TablePair(BySide<schema::Table> tables, BySide<schema::ServerVersion> versions,
                     const typeconv::PairingRules& rules, const typeconv::Target& target)
    : tables_{with_json_as_text(tables[source], tables[replica]), tables[replica]},
      versions_{versions},
      conversion_{typeconv::describe(tables_[source]), tables_[replica], rules, any_conversion, target} {
  conversion_.require_permitted();
  choose_columns();
  choose_key();
  for (std::size_t index = 0; index < key_count_; ++index) {
    const bool is_lossy = conversion_.columns()[columns_[index][replica]].verdict == Verdict::lossy;
    const bool has_way_back =
        !is_lossy && judge(column(index).type, column(index, source).type, target) != Verdict::impossible;
    to_source_key_.emplace_back();
    if (has_way_back) to_source_key_.back().emplace(column(index).type, column(index, source).type, target);
  }

  for (const Side side : both_sides) {
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      if (const std::optional<std::string> part = comparable(index, side))
        parts.push_back(fmt::format("IFNULL({},'')", *part));
    }
    if (parts.size() < columns_.size()) continue;
    // CRC32 is linear, so in a sum two swapped values can cancel. Its decimal digits are not.
    checksums_[side] = fmt::format("CRC32(CRC32(CONCAT_WS(',',{})))", fmt::join(parts, ","));
    parts.resize(identifying_count());
    key_checksums_[side] = fmt::format("CRC32(CONCAT_WS(',',{}))", fmt::join(parts, ","));
  }
}

void TablePair::choose_columns() {
  for (std::size_t index = 0; index < conversion_.columns().size(); ++index) {
    const std::optional<std::size_t> partner = conversion_.columns()[index].source;
    if (partner && tables_[replica].columns[index].role == schema::ColumnRole::user)
      columns_.push_back({*partner, index});
  }
  if (columns_.empty())
    throw typeconv::Refusal{"the two tables have no column in common", "pair them with --rename-column"};
}

void TablePair::choose_key() {
  for (const Side side : both_sides) {
    const schema::Key* key = tables_[side].row_key();
    std::vector<BySide<std::size_t>> ordered = columns_;
    std::size_t count = 0;
    bool is_whole = key != nullptr;
    for (const schema::KeyPart& part : key != nullptr ? key->parts : std::vector<schema::KeyPart>{}) {
      const std::optional<std::size_t> wanted = tables_[side].find_column(part.column);
      if (wanted && tables_[side].columns[*wanted].role != schema::ColumnRole::user) continue;
      const auto found =
          std::ranges::find_if(ordered, [&](const auto& pair) { return pair[side] == wanted; });
      is_whole = is_whole && found != ordered.end();
      if (is_whole) std::rotate(ordered.begin() + static_cast<std::ptrdiff_t>(count++), found, found + 1);
    }
    if (!is_whole) continue;
    columns_ = std::move(ordered);
    key_count_ = count;
    const ColumnType& from = column(0, source).type;
    const ColumnType& to = column(0).type;
    const bool holds_all = conversion_.columns()[columns_[0][replica]].verdict <= Verdict::non_lossy;
    const bool is_widened =
        from.kind == to.kind && from.collation == to.collation && from.kind != TypeKind::fixed_string;
    // An ENUM sorts by number, and compares by label.
    const bool sorts_alike =
        (is_exact_number(from) && is_exact_number(to)) || ((from == to || is_widened) && !from.has_labels());
    has_ranges_ = holds_all && sorts_alike && !column(0, source).nullable && !column(0).nullable;
    return;
  }
}

// Equal results must mean that the replica's value is right. Unequal ones only make the rows travel.
std::optional<std::string> TablePair::comparable(std::size_t index, Side side) const {
  const ColumnType& from = column(index, source).type;
  const ColumnType& to = column(index).type;
  const std::string name = quote_name(column(index, side).name);
  const bool is_identical = conversion_.columns()[columns_[index][replica]].verdict == Verdict::identical;
  if (is_exact_number(from) && is_exact_number(to)) {
    const bool pads = side == source && to.scale > from.scale;
    return pads ? fmt::format("CAST({} AS DECIMAL(65,{}))", name, to.scale) : name + "+0";
  }
  if (is_text(from) && is_text(to)) {
    const bool transcodes = side == source && from.charset != to.charset;
    const bool has_only_utf8 = !versions_[side].is_mariadb() && !versions_[side].is_mysql_from(80000);
    const std::string_view charset =
        has_only_utf8 && to.charset->name == "utf8mb3" ? "utf8" : to.charset->name;
    return transcodes ? fmt::format("CRC32(CONVERT({} USING {}))", name, charset)
                      : fmt::format("CRC32({})", name);
  }
  const bool are_bytes = typeconv::is_binary_string(from) && typeconv::is_binary_string(to);
  const bool are_floats = from.is_float() && to.kind == TypeKind::float64;
  if (from.kind == to.kind && from.scale < to.scale && to.kind == TypeKind::datetime)
    return fmt::format("CAST({} AS DATETIME({}))", name, to.scale);
  if (!is_identical && !are_bytes && !are_floats) return std::nullopt;
  return fmt::format("CRC32({})",
                     typeconv::select_expression(column(index, side).type, name, versions_[side]));
}

std::string TablePair::select(Side side, const std::string& condition) const {
  std::vector<std::string> expressions;
  for (std::size_t index = 0; index < columns_.size(); ++index)
    expressions.push_back(typeconv::select_expression(column(index, side).type,
                                                      quote_name(column(index, side).name), versions_[side]));
  return fmt::format("SELECT {} FROM {} WHERE {}", fmt::join(expressions, ","), quote_name(name(side)),
                     condition);
}

Row TablePair::read(Side side, client::RowView selected) const {
  thread_local typeconv::Buffer value;
  Row row(columns_.size());
  for (std::size_t index = 0; index < row.size(); ++index) {
    const std::optional<std::string_view>& text = selected[index];
    if (!text) continue;
    value.clear();
    typeconv::encode_selected(column(index, side).type, *text, versions_[side], value);
    row[index] = fmt::to_string(value);
  }
  if (side == replica) return row;

  thread_local typeconv::ConvertedRow converted;
  std::vector<Cell> cells(tables_[source].columns.size());
  for (std::size_t index = 0; index < row.size(); ++index) {
    const std::optional<std::string>& held = row[index];
    cells[columns_[index][source]] = held ? Cell::of(*held) : Cell::null();
  }
  conversion_.convert(cells, typeconv::ImageRole::updated, converted);
  Row result(row.size());
  for (std::size_t index = 0; index < row.size(); ++index) {
    const Cell cell = converted.cells[columns_[index][replica]];
    const bool becomes_json =
        column(index).type.kind == TypeKind::json && column(index, source).type.kind != TypeKind::json;
    if (cell.has_value())
      result[index] = becomes_json ? reprinted(cell.bytes(), versions_[replica]) : std::string{cell.bytes()};
  }
  return result;
}

std::optional<std::string> TablePair::find(Side side, const Row& row) const {
  if (!has_key()) return std::nullopt;
  std::vector<std::string> terms;
  typeconv::Buffer value;
  for (std::size_t index = 0; index < key_count_; ++index) {
    const std::optional<std::string>& held = row[index];
    const std::optional<typeconv::Converter>& back = to_source_key_[index];
    Cell cell = held ? Cell::of(*held) : Cell::null();
    value.clear();
    if (side == source && held) {
      if (!back || back->convert(*held, value) == typeconv::Loss::unstorable) return std::nullopt;
      cell = Cell::of(typeconv::view(value));
    }
    terms.push_back(fmt::format("{} <=> {}", quote_name(column(index, side).name),
                                rowcast::replica::sql_comparand(column(index, side), cell, versions_[side])));
  }
  return fmt::format("{}", fmt::join(terms, " AND "));
}

}  // namespace rowcast::verify
