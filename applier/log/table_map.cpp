#include "log/table_map.hpp"

#include <algorithm>

#include "log/event.hpp"
#include "typeconv/converter.hpp"

// logged   := flags:2 name(database) name(table) count type:1* size metadata nullable-bitmap optional*
// name     := size:1 bytes 0
// optional := kind:1 size bytes          counts and sizes are packed integers
// Each optional field has an entry for every column of some types, in their order.
namespace rowcast::log {
namespace {

using typeconv::SourceColumn;
using typeconv::TypeCode;
using Columns = std::vector<SourceColumn*>;

constexpr std::size_t most_columns = 8192;  // servers allow 4096
constexpr std::size_t most_cached_bytes = std::size_t{48} << 20;

enum class Field : std::uint8_t {
  signs = 1,
  usual_charset = 2,
  charsets = 3,
  names = 4,
  set_labels = 5,
  enum_labels = 6,
  geometry_kinds = 7,
  usual_label_charset = 10,
  label_charsets = 11,
  dimensions = 13,
};

std::string read_name(Cursor& cursor) {
  const Bytes name = cursor.take(cursor.byte());
  if (cursor.byte() != 0) throw Damage{"a table map has a malformed name"};
  return std::string{name};
}

class OptionalFields {
 public:
  OptionalFields(std::vector<SourceColumn>& columns, schema::ServerVersion version)
      : columns_{columns}, mariadb_{version.is_mariadb()} {}

  void read(Field field, Cursor cursor) {
    switch (field) {
      case Field::signs: read_signs(cursor); break;
      case Field::usual_charset:
      case Field::charsets: read_charsets(cursor, with_charset(), field == Field::usual_charset); break;
      case Field::usual_label_charset:
      case Field::label_charsets:
        read_charsets(cursor, of({TypeCode::enumeration, TypeCode::set}),
                      field == Field::usual_label_charset);
        break;
      case Field::names:
        for (SourceColumn& column : columns_) column.name = cursor.take(cursor.packed());
        break;
      case Field::set_labels:
      case Field::enum_labels:
        for (SourceColumn* column :
             of({field == Field::set_labels ? TypeCode::set : TypeCode::enumeration})) {
          std::vector<std::string>& labels = column->labels.emplace();
          for (auto count = cursor.packed(); count > 0; --count)
            labels.emplace_back(cursor.take(cursor.packed()));
        }
        break;
      case Field::geometry_kinds:
        for (SourceColumn* column : of({TypeCode::geometry})) {
          const std::uint64_t kind = cursor.packed();
          if (kind > static_cast<std::uint64_t>(schema::GeometryKind::collection)) refuse();
          column->geometry = static_cast<schema::GeometryKind>(kind);
        }
        break;
      case Field::dimensions:
        for (SourceColumn* column : of({TypeCode::vector})) column->dimensions = cursor.packed();
        break;
      default: return;
    }
    if (!cursor.at_end()) refuse();
  }

  void finish() {
    for (SourceColumn* column : of({TypeCode::geometry, TypeCode::vector})) column->charset = nullptr;
    for (SourceColumn* column : of({TypeCode::year})) column->is_unsigned.reset();
    // Labels are logged in their column's character set.
    for (SourceColumn& column : columns_) {
      if (!column.labels || column.charset == nullptr || column.charset == schema::binary_charset()) continue;
      for (std::string& label : *column.labels) {
        typeconv::Buffer utf8;
        typeconv::append_utf8(label, *column.charset, utf8);
        label = typeconv::view(utf8);
      }
    }
  }

 private:
  [[noreturn]] static void refuse() { throw Damage{"a table map's metadata does not fit its columns"}; }

  [[nodiscard]] Columns of(std::initializer_list<TypeCode> codes) const {
    Columns found;
    for (SourceColumn& column : columns_) {
      if (std::ranges::count(codes, column.log_type.code) != 0) found.push_back(&column);
    }
    return found;
  }

  // Only MariaDB counts geometry.
  [[nodiscard]] Columns with_charset() const {
    return of({TypeCode::string, TypeCode::var_string, TypeCode::varchar, TypeCode::blob,
               TypeCode::varchar_compressed, TypeCode::blob_compressed,
               mariadb_ ? TypeCode::geometry : TypeCode::vector});
  }

  // Unlike the log's other bitmaps, this one starts at the high bit.
  void read_signs(Cursor& cursor) {
    unsigned bits = 0;
    std::size_t index = 0;
    for (SourceColumn* column :
         of({TypeCode::tiny, TypeCode::short_integer, TypeCode::int24, TypeCode::long_integer,
             TypeCode::longlong, TypeCode::decimal, TypeCode::float32, TypeCode::float64, TypeCode::year})) {
      bits = index++ % 8 == 0 ? cursor.byte() : bits << 1;
      column->is_unsigned = (bits & 0x80) != 0;
    }
  }

  // Either a collation for each column, or the usual one and then pairs of index and collation.
  static void read_charsets(Cursor& cursor, const Columns& columns, bool by_exception) {
    const auto read_charset = [&cursor] { return schema::charset_of_collation_id(cursor.packed()); };
    const schema::Charset* const usual = by_exception ? read_charset() : nullptr;
    for (SourceColumn* column : columns) column->charset = by_exception ? usual : read_charset();
    while (by_exception && !cursor.at_end()) {
      const std::uint64_t index = cursor.packed();
      if (index >= columns.size()) refuse();
      columns[index]->charset = read_charset();
    }
  }

  std::vector<SourceColumn>& columns_;
  bool mariadb_;
};

}  // namespace

std::shared_ptr<const TableMap> parse_table_map(Bytes logged, schema::ServerVersion version) {
  auto map = std::make_shared<TableMap>(TableMap{.logged = std::string{logged}, .version = version});
  Cursor cursor{logged};
  constexpr unsigned generated_key_flag = 4;
  map->table.generated_key =
      (cursor.read<std::uint16_t>() & generated_key_flag) != 0 && !version.is_mariadb();
  map->table.may_log_helpers = version.is_mariadb() || (version.number >= 80013 && version.number < 80018);
  map->table.name.database = read_name(cursor);
  map->table.name.table = read_name(cursor);
  const Bytes codes = cursor.take(cursor.packed());
  if (codes.empty() || codes.size() > most_columns)
    throw Damage{"a table map has an impossible number of columns"};
  Bytes metadata = cursor.take(cursor.packed());
  const Bytes nullable = cursor.take(typeconv::bitmap_bytes(codes.size()));

  map->table.columns.resize(codes.size());
  for (std::size_t index = 0; index < codes.size(); ++index) {
    SourceColumn& column = map->table.columns[index];
    column.log_type = typeconv::read_log_type(static_cast<std::uint8_t>(codes[index]), metadata);
    column.nullable = typeconv::test_bit(nullable.data(), index);
    map->widths.push_back(typeconv::width_of(column.log_type));
  }
  if (!metadata.empty()) throw Damage{"a table map's types do not fit their metadata"};

  OptionalFields fields{map->table.columns, version};
  while (!cursor.at_end()) {
    const auto field = cursor.read<Field>();
    fields.read(field, Cursor{cursor.take(cursor.packed())});
  }
  fields.finish();
  return map;
}

TableMapCache::Entry& TableMapCache::find(Bytes logged, schema::ServerVersion version) {
  if (const auto found = entries_.find(logged); found != entries_.end()) return found->second;
  const std::shared_ptr<const TableMap> map = parse_table_map(logged, version);
  bytes_ += sizeof(TableMap) + 2 * logged.size() + map->widths.size() * sizeof(SourceColumn);
  return entries_[map->logged] = {map};
}

void TableMapCache::trim(schema::ServerVersion version) {
  if (bytes_ <= most_cached_bytes && version == version_) return;
  entries_.clear();
  bytes_ = 0;
  version_ = version;
}

}  // namespace rowcast::log
