#include "verify/report.hpp"

#include <algorithm>

#include "base/terminal.hpp"
#include "typeconv/render.hpp"

namespace rowcast::verify {
namespace {

using Kind = Difference::Kind;

constexpr std::array<std::string_view, 4> kind_names{"missing", "extra", "different", "unsettled"};

std::string_view to_string(Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

Difference::Value value_of(const schema::ColumnType& type, const std::optional<std::string>& value) {
  if (!value) return {"NULL", "null"};
  typeconv::Buffer json;
  typeconv::append_json(type, *value, json);
  return {typeconv::display(type, *value), fmt::to_string(json)};
}

Difference describe(const TablePair& table, Kind kind, const Row& row, const Row& held) {
  Difference difference{kind};
  for (std::size_t index = 0; index < row.size(); ++index) {
    const schema::Column& column = table.column(index);
    if (index < table.identifying_count())
      difference.key.emplace_back(column.name, value_of(column.type, row[index]));
    if (row[index] != held[index])
      difference.columns.push_back(
          {column.name, {value_of(column.type, row[index]), value_of(column.type, held[index])}});
  }
  return difference;
}

std::string line_of(const Difference& difference) {
  std::vector<std::string> key;
  for (const auto& [name, value] : difference.key) key.push_back(name + " = " + value.text);
  std::string line = fmt::format("  {:11}{}", to_string(difference.kind), fmt::join(key, ", "));
  if (difference.count > 1) line += fmt::format(" ({} times)", difference.count);
  for (const auto& [name, values] : difference.columns)
    line += fmt::format("; {} should be {}, and is {}", name, values[source].text, values[replica].text);
  return printable(line) + "\n";
}

JsonObject json_of(const schema::TableName& table, const Difference& difference) {
  JsonObject key;
  JsonObject columns;
  for (const auto& [name, value] : difference.key) key.add_json(name, value.json);
  for (const auto& [name, values] : difference.columns)
    columns.add(
        name, JsonObject{}.add_json("source", values[source].json).add_json("replica", values[replica].json));
  return JsonObject{}
      .add("table", to_string(table))
      .add("kind", to_string(difference.kind))
      .add("count", difference.count)
      .add("key", key)
      .add("columns", columns);
}

}  // namespace

void TableReport::add(const TablePair& table, const Rows& found, bool is_settled, std::size_t most_listed) {
  Rows only;
  std::ranges::set_difference(found[source], found[replica], std::back_inserter(only[source]));
  std::ranges::set_difference(found[replica], found[source], std::back_inserter(only[replica]));
  const auto note = [&](Kind kind, const Row& row, const Row& held, std::size_t count) {
    if (!is_settled) kind = Kind::unsettled;
    counts.at(static_cast<std::size_t>(kind)) += count;
    if (differences.size() < most_listed)
      differences.emplace_back(describe(table, kind, row, held)).count = count;
  };
  const std::size_t pairs = std::min(only[source].size(), only[replica].size());
  for (std::size_t index = 0; index < pairs; ++index)
    note(Kind::different, only[source][index], only[replica][index], 1);
  for (const Side side : both_sides) {
    if (only[side].size() > pairs)
      note(side == source ? Kind::missing : Kind::extra, only[side].back(), only[side].back(),
           only[side].size() - pairs);
  }
}

bool Report::differs() const {
  return std::ranges::any_of(tables, [](const auto& table) { return table.second.differs(); });
}

std::uint64_t Report::count(Kind kind) const {
  std::uint64_t count = 0;
  for (const auto& table : tables) count += table.second.count(kind);
  return count;
}

std::uint64_t Report::rows() const {
  std::uint64_t rows = 0;
  for (const auto& table : tables) rows += table.second.rows;
  return rows;
}

std::string format_text(const Report& report, std::chrono::duration<double> time) {
  std::string text;
  std::size_t differing = 0;
  for (const auto& [name, table] : report.tables) {
    std::vector<std::string> parts;
    if (!table.problem.empty()) parts.push_back(table.problem);
    for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
      if (table.counts.at(kind) > 0)
        parts.push_back(fmt::format("{} {}", fmt::group_digits(table.counts.at(kind)), kind_names.at(kind)));
    }
    if (parts.empty()) continue;
    differing += table.differs() ? 1 : 0;
    text += printable(fmt::format("{}: {}", to_string(name), fmt::join(parts, ", "))) + "\n";
    for (const Difference& difference : table.differences) text += line_of(difference);
  }
  return text +
         fmt::format("Compared {} of {} in {:.2f} s: {}.\n", counted(report.rows(), "row"),
                     counted(report.tables.size(), "table"), time.count(),
                     differing == 0 ? "no differences" : counted(differing, "table") + " with differences");
}

std::string format_json(const Report& report) {
  std::vector<JsonObject> tables;
  std::vector<JsonObject> differences;
  for (const auto& [name, table] : report.tables) {
    JsonObject& entry = tables.emplace_back().add("table", to_string(name)).add("rows", table.rows);
    for (std::size_t kind = 0; kind < kind_names.size(); ++kind)
      entry.add(kind_names.at(kind), table.counts.at(kind));
    if (!table.problem.empty()) entry.add("problem", table.problem);
    for (const Difference& difference : table.differences) differences.push_back(json_of(name, difference));
  }
  return JsonObject{}
             .add("ok", !report.differs() && report.count(Kind::unsettled) == 0)
             .add("tables", tables)
             .add("differences", differences)
             .str() +
         "\n";
}

}  // namespace rowcast::verify
