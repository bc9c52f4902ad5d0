#include "plan/image.hpp"

#include <algorithm>

#include "typeconv/render.hpp"

namespace rowcast::plan {

Image store(Cells cells, Arena& arena) {
  const std::size_t bitmap = typeconv::bitmap_bytes(cells.size());
  const std::size_t size = typeconv::image_size(cells);
  char* const bytes = arena.allocate(bitmap + size);
  typeconv::write_present(cells, bytes);
  typeconv::write_image(cells, bytes + bitmap);
  return {bytes, {bytes + bitmap, size}};
}

void split(Image image, std::span<const typeconv::Width> widths, CellRow& cells) {
  cells.resize(image.exists() ? widths.size() : 0);
  if (image.exists()) typeconv::split_image(widths, image.present, image.bytes, cells.data());
}

bool is_whole(Cells cells) { return std::ranges::all_of(cells, &Cell::present); }

bool has_all(Cells cells, const Columns& columns) {
  return std::ranges::all_of(columns, [&](std::size_t column) { return cells[column].present(); });
}

bool changes_any(Cells before, Cells after, const Columns& columns) {
  return std::ranges::any_of(columns, [&](std::size_t column) {
    return after[column].present() && after[column] != before[column];
  });
}

std::string display(const schema::ColumnType& type, Cell cell) {
  return cell.has_value() ? typeconv::display(type, cell.bytes()) : "NULL";
}

std::string describe_row(const ReplicaTable& table, Cells cells) {
  constexpr std::size_t most_columns = 8;
  Columns columns = table.row_key.columns;
  if (columns.empty() || !has_all(cells, columns)) {
    columns.clear();
    for (std::size_t column = 0; column < cells.size() && columns.size() < most_columns; ++column) {
      if (cells[column].present()) columns.push_back(column);
    }
  }
  std::vector<std::string> parts;
  for (const std::size_t index : columns) {
    const schema::Column& column = table.column(index);
    parts.push_back(
        fmt::format("{} = {}", schema::quote_name(column.name), display(column.type, cells[index])));
  }
  return fmt::format("({})", fmt::join(parts, ", "));
}

}  // namespace rowcast::plan
