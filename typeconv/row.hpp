#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "typeconv/log_type.hpp"

// Row images. An image holds the columns that its event's bitmap names:
//   image := null-bitmap value*      one bit for each column present, then the values of those that are not
//   NULL
namespace rowcast::typeconv {

// One column of a row. It borrows from the image.
struct Cell {
  enum class State : std::uint8_t { absent, null, value };
  const char* data = nullptr;
  std::uint32_t size = 0;
  State state = State::absent;

  [[nodiscard]] static Cell of(Bytes value) {
    return {value.data(), static_cast<std::uint32_t>(value.size()), State::value};
  }
  [[nodiscard]] static Cell null() { return {nullptr, 0, State::null}; }
  [[nodiscard]] bool present() const { return state != State::absent; }
  [[nodiscard]] bool has_value() const { return state == State::value; }
  [[nodiscard]] Bytes bytes() const { return {data, size}; }
  bool operator==(const Cell& other) const { return state == other.state && bytes() == other.bytes(); }
};

using Cells = std::span<const Cell>;

[[nodiscard]] inline bool test_bit(const char* bitmap, std::size_t index) {
  return ((static_cast<unsigned char>(bitmap[index / 8]) >> (index % 8)) & 1U) != 0;
}
inline void set_bit(char* bitmap, std::size_t index) {
  bitmap[index / 8] = static_cast<char>(static_cast<unsigned char>(bitmap[index / 8]) | (1U << (index % 8)));
}
[[nodiscard]] constexpr std::size_t bitmap_bytes(std::size_t bits) { return (bits + 7) / 8; }

// Splits the image at the start of `rows` into one cell for each column, and returns its length.
// `present` is the bitmap of its columns. Throws DamagedValue if it runs past the end.
std::size_t split_image(std::span<const Width> widths, const char* present, Bytes rows, Cell* cells);

// The way back: the length of the image of these cells, the image, and its bitmap of columns.
[[nodiscard]] std::size_t image_size(Cells cells);
void write_image(Cells cells, char* image);
void write_present(Cells cells, char* bitmap);

}  // namespace rowcast::typeconv
