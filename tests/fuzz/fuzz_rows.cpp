// input := size:2 table-map row-images     Each value is rendered, and converted to a type of each family.
#include "fuzz.hpp"
#include "log/event.hpp"
#include "log/table_map.hpp"
#include "typeconv/render.hpp"

using namespace rowcast;

namespace {

std::vector<schema::ColumnType> replica_types() {
  std::vector<schema::ColumnType> types;
  for (const char* sql : {"tinyint",
                          "bigint unsigned",
                          "decimal(20,5)",
                          "float",
                          "double(8,2)",
                          "bit(9)",
                          "char(5) charset latin1",
                          "varchar(40) charset utf8mb4",
                          "text charset sjis",
                          "varchar(9) charset utf16",
                          "binary(4)",
                          "blob",
                          "enum('a','1')",
                          "set('a','b')",
                          "date",
                          "time(2)",
                          "datetime(3)",
                          "timestamp(6)",
                          "year",
                          "json",
                          "point"}) {
    types.push_back(schema::parse_column_type(sql));
  }
  return types;
}

void exercise(const schema::ColumnType& type, typeconv::Bytes value, const schema::ColumnType& replica) {
  typeconv::Buffer out;
  typeconv::append_json(type, value, out);
  std::ignore = typeconv::display(type, value);
  if (judge(type, replica, typeconv::Target{}) == typeconv::Verdict::impossible) return;
  out.clear();
  if (typeconv::Converter{type, replica, {}}.convert(value, out) == typeconv::Loss::unstorable) return;

  // What comes out must be exactly one value of the replica's type.
  const typeconv::Width width = width_of(typeconv::log_type_of(replica));
  const std::string image = '\0' + fmt::to_string(out);
  typeconv::Cell cell;
  require(typeconv::split_image({&width, 1}, "\1", image, &cell) == image.size());
}

}  // namespace

void fuzz(std::string_view input) {
  static const std::vector<schema::ColumnType> replicas = replica_types();
  may_refuse<log::Damage>([&] {
    log::Cursor cursor{input};
    const auto map = log::parse_table_map(cursor.take(cursor.read<std::uint16_t>()), {});
    const std::string all(typeconv::bitmap_bytes(map->widths.size()), '\xff');
    log::RowCursor rows;
    rows.open(*map, {.after_columns = all.data(), .rows = cursor.rest()});
    for (std::size_t turn = input.size(); rows.next();) {
      for (std::size_t column = 0; column < map->widths.size(); ++column) {
        const typeconv::SourceColumn& source = map->table.columns[column];
        schema::ColumnType type = known_type(source);
        const bool has_no_value = source.log_type.code == typeconv::TypeCode::typed_array;
        if (!rows.after()[column].has_value() || has_no_value) continue;
        // A conversion table fills in what the log leaves out.
        if (type.has_labels() && type.labels.empty()) continue;
        if (type.charset == nullptr && (type.is_string() || type.has_labels()))
          type.charset = schema::find_charset("utf8mb4");
        may_refuse<log::Damage>(
            [&] { exercise(type, rows.after()[column].bytes(), replicas[turn++ % replicas.size()]); });
      }
    }
  });
}
