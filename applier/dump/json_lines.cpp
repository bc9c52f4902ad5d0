#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/terminal.hpp"
#include "dump/definitions.hpp"
#include "dump/report.hpp"
#include "log/event.hpp"
#include "typeconv/byte_order.hpp"
#include "typeconv/json_diff.hpp"
#include "typeconv/render.hpp"

namespace rowcast::dump {
namespace {

using typeconv::append;
using typeconv::Bytes;

constexpr std::size_t most_layouts = 10000;
constexpr std::size_t json_length_bytes = 4;

// Any bytes give a valid string: what is not UTF-8 is replaced.
std::string quoted(Bytes text, const schema::Charset* charset = nullptr) {
  const bool is_text = charset != nullptr && charset != schema::binary_charset();
  Buffer utf8;
  typeconv::append_utf8(text, is_text ? *charset : *schema::utf8mb4_charset(), utf8);
  Buffer out;
  typeconv::append_json_string(typeconv::view(utf8), out);
  return fmt::to_string(out);
}

// The parts of a line that depend on the table alone.
struct Layout {
  struct Column {
    std::string key;  // ,"name":
    schema::ColumnType type;
  };
  std::shared_ptr<const log::TableMap> map;  // keeps its address from being used again
  std::string names;
  std::vector<Column> columns;
};

// diff := operation:1 size path [size value]
void append_diffs(const schema::ColumnType& type, Bytes diffs, Buffer& out) {
  constexpr std::array<Bytes, 3> operations{"replace", "insert", "remove"};
  log::Cursor cursor{diffs.substr(json_length_bytes)};
  append(R"({"json_diff":[)", out);
  while (!cursor.at_end()) {
    const std::size_t operation = cursor.byte();
    if (operation >= operations.size()) throw typeconv::DamagedValue{"a JSON diff has an unknown operation"};
    fmt::format_to(fmt::appender{out}, R"({{"op":"{}","path":{})", operations[operation],
                   quoted(cursor.take(cursor.packed())));
    if (operations[operation] != "remove") {
      const Bytes document = cursor.take(cursor.packed());
      Buffer value;
      typeconv::append_little(document.size(), json_length_bytes, value);
      append(document, value);
      append(R"(,"value":)", out);
      typeconv::append_json(type, typeconv::view(value), out);
    }
    append(cursor.at_end() ? "}" : "},", out);
  }
  append("]}", out);
}

class JsonLines final : public Report {
 public:
  explicit JsonLines(std::optional<schema::Catalog> schema) {
    if (schema) definitions_.emplace(std::move(*schema));
  }

  void begin(const log::Transaction& transaction, Buffer& out) override {
    describe_place(transaction);
    if (const std::optional<log::LoggedStatement>& statement = transaction.statement) {
      const log::StatementContext& context = statement->context;
      fmt::format_to(fmt::appender{out}, R"({{"type":"statement","database":{},"sql":{}{})",
                     context.database.empty() ? "null" : quoted(context.database),
                     quoted(statement->sql, context.client_charset), typeconv::view(ending_));
      if (definitions_) {
        definitions_->follow(*statement, transaction.place);
        layouts_.clear();
      }
    }
    if (transaction.xa == log::XaStep::commit || transaction.xa == log::XaStep::rollback) {
      append(transaction.xa == log::XaStep::commit ? R"({"type":"xa_commit")" : R"({"type":"xa_rollback")",
             out);
      append(typeconv::view(ending_), out);
    }
  }

  void add(const log::Transaction& transaction, const log::RowsEvent& event, Buffer& out) override {
    constexpr std::array<Bytes, 3> openings{R"({"type":"insert",)", R"({"type":"update",)",
                                            R"({"type":"delete",)"};
    const Layout& layout = layout_of(transaction.tables[event.table], transaction.place);
    cursor_.open(*layout.map, event);
    while (cursor_.next()) {
      append(openings[static_cast<std::size_t>(event.kind)], out);
      append(layout.names, out);
      append_image(layout, cursor_.before(), {}, out);
      append(R"(,"after":)", out);
      append_image(layout, cursor_.after(), cursor_.diff_columns(), out);
      append(typeconv::view(ending_), out);
    }
  }

 private:
  void describe_place(const log::Transaction& transaction) {
    const log::Place& place = transaction.place;
    if (place.file != file_) {
      file_ = place.file;
      file_text_ = R"(,"position":)" + quoted(file_->name);
      file_text_.back() = ':';
    }
    if (place.timestamp != timestamp_ || time_text_.empty()) {
      timestamp_ = place.timestamp;
      time_text_ = R"(","timestamp":")" + utc_text(timestamp_) + "\"}\n";
    }
    ending_.clear();
    if (!transaction.xid.empty()) fmt::format_to(fmt::appender{ending_}, R"(,"xid":"{}")", transaction.xid);
    append(R"(,"gtid":)", ending_);
    append_gtid(place.gtid);
    append(file_text_, ending_);
    append_number(place.start);
    append(time_text_, ending_);
  }

  // Most GTIDs differ from the one before in their number alone.
  void append_gtid(const log::Gtid& gtid) {
    if (gtid.empty()) return append("null", ending_);
    last_gtid_.number = gtid.number;
    if (gtid != last_gtid_ || gtid_prefix_.empty()) {
      last_gtid_ = gtid;
      gtid_prefix_ = '"' + to_string(gtid);
      gtid_prefix_.resize(gtid_prefix_.find_last_of(":-") + 1);
    }
    append(gtid_prefix_, ending_);
    append_number(gtid.number);
    append("\"", ending_);
  }

  void append_number(std::uint64_t number) {
    const fmt::format_int digits{number};
    append({digits.data(), digits.size()}, ending_);
  }

  const Layout& layout_of(const std::shared_ptr<const log::TableMap>& map, const log::Place& place) {
    if (const auto found = layouts_.find(map.get()); found != layouts_.end()) return found->second;
    if (layouts_.size() >= most_layouts) layouts_.clear();
    typeconv::SourceTable table = map->table;
    if (definitions_) definitions_->complete(table, place);
    Layout layout{map, fmt::format(R"("database":{},"table":{},"before":)", quoted(table.name.database),
                                   quoted(table.name.table))};
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      layout.columns.push_back(
          {',' + quoted(table.column_name(column)) + ':', known_type(table.columns[column])});
    }
    return layouts_[map.get()] = std::move(layout);
  }

  void append_image(const Layout& layout, typeconv::Cells cells, std::span<const std::size_t> diff_columns,
                    Buffer& out) {
    if (cells.empty()) return append("null", out);
    const std::size_t start = out.size();
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (!cells[index].present()) continue;
      const Layout::Column& column = layout.columns[index];
      append(column.key, out);
      if (!cells[index].has_value()) {
        append("null", out);
      } else if (diff_columns.empty() || std::ranges::count(diff_columns, index) == 0) {
        typeconv::append_json(column.type, cells[index].bytes(), out);
      } else if (cursor_.before()[index].has_value()) {
        document_.clear();
        typeconv::apply_json_diffs(cursor_.before()[index].bytes(), cells[index].bytes(), document_);
        typeconv::append_json(column.type, typeconv::view(document_), out);
      } else {
        append_diffs(column.type, cells[index].bytes(), out);
      }
    }
    if (out.size() == start) return append("{}", out);
    out[start] = '{';
    append("}", out);
  }

  std::optional<Definitions> definitions_;
  std::unordered_map<const log::TableMap*, Layout> layouts_;
  log::RowCursor cursor_;
  Buffer document_;
  Buffer ending_;  // of each line of the transaction
  std::shared_ptr<const log::SourceFile> file_;
  std::string file_text_;
  log::Gtid last_gtid_;
  std::string gtid_prefix_;
  std::uint32_t timestamp_ = 0;
  std::string time_text_;
};

}  // namespace

std::unique_ptr<Report> json_lines(std::optional<schema::Catalog> schema) {
  return std::make_unique<JsonLines>(std::move(schema));
}

}  // namespace rowcast::dump
