#include "typeconv/row.hpp"

#include <cstring>

namespace rowcast::typeconv {
namespace {

[[noreturn]] void throw_past_end() { throw DamagedValue{"a row runs past the end of its event"}; }

std::size_t count_present(Cells cells) {
  std::size_t count = 0;
  for (const Cell& cell : cells) count += cell.present() ? 1 : 0;
  return count;
}

}  // namespace

std::size_t split_image(std::span<const Width> widths, const char* present, Bytes rows, Cell* cells) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < widths.size(); ++column) count += test_bit(present, column) ? 1 : 0;
  std::size_t offset = bitmap_bytes(count);
  if (offset > rows.size()) throw_past_end();

  std::size_t index = 0;
  for (std::size_t column = 0; column < widths.size(); ++column) {
    if (!test_bit(present, column)) {
      cells[column] = {};
    } else if (test_bit(rows.data(), index++)) {
      cells[column] = Cell::null();
    } else {
      const Width width = widths[column];
      std::size_t size = width.fixed_bytes + width.prefix_bytes;
      if (size > rows.size() - offset) throw_past_end();
      for (std::size_t byte = 0; byte < width.prefix_bytes; ++byte) {
        size += std::size_t{static_cast<unsigned char>(rows[offset + byte])} << (8 * byte);
      }
      if (size > rows.size() - offset) throw_past_end();
      cells[column] = Cell::of({rows.data() + offset, size});
      offset += size;
    }
  }
  return offset;
}

std::size_t image_size(Cells cells) {
  std::size_t size = bitmap_bytes(count_present(cells));
  for (const Cell& cell : cells) size += cell.size;
  return size;
}

void write_image(Cells cells, char* image) {
  const std::size_t null_bytes = bitmap_bytes(count_present(cells));
  std::memset(image, 0, null_bytes);
  char* out = image + null_bytes;
  std::size_t index = 0;
  for (const Cell& cell : cells) {
    if (!cell.present()) continue;
    if (cell.has_value()) {
      std::memcpy(out, cell.data, cell.size);
      out += cell.size;
    } else {
      set_bit(image, index);
    }
    ++index;
  }
}

void write_present(Cells cells, char* bitmap) {
  std::memset(bitmap, 0, bitmap_bytes(cells.size()));
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (cells[column].present()) set_bit(bitmap, column);
  }
}

}  // namespace rowcast::typeconv
