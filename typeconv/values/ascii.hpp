#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "schema/text.hpp"
#include "typeconv/bytes.hpp"

// Reading and writing digits. Each `take` function moves `text` past what it reads.
namespace rowcast::typeconv {

using schema::is_digit;

[[nodiscard]] inline std::uint32_t power_of_ten(int exponent) {
  static constexpr std::array<std::uint32_t, 10> powers{
      1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};
  return powers[exponent];
}

inline bool take_one_of(Bytes& text, std::string_view characters) {
  if (text.empty() || std::ranges::find(characters, text.front()) == characters.end()) return false;
  text.remove_prefix(1);
  return true;
}

inline void take_blanks(Bytes& text) {
  while (take_one_of(text, " \t\n\v\f\r")) {
  }
}

// Returns whether the sign is a minus.
inline bool take_sign(Bytes& text) { return !take_one_of(text, "+") && take_one_of(text, "-"); }

inline Bytes take_digits(Bytes& text, std::size_t most = Bytes::npos) {
  std::size_t count = 0;
  while (count < std::min(most, text.size()) && is_digit(text[count])) ++count;
  const Bytes digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

// Stops at the greatest 64-bit number.
[[nodiscard]] inline std::uint64_t number_of(Bytes digits) {
  std::uint64_t number = 0;
  for (const char digit : digits) {
    if (__builtin_mul_overflow(number, 10, &number) || __builtin_add_overflow(number, digit - '0', &number)) {
      return std::numeric_limits<std::uint64_t>::max();
    }
  }
  return number;
}

// Writes the last `count` digits of the number, and returns their end.
inline char* write_digits(std::uint32_t number, int count, char* text) {
  for (int index = count - 1; index >= 0; --index, number /= 10)
    text[index] = static_cast<char>('0' + number % 10);
  return text + count;
}

// These two have RFC 4648's alphabets; the hexadecimal one is in lower case.
void append_hex(Bytes bytes, Buffer& out);

}  // namespace rowcast::typeconv
