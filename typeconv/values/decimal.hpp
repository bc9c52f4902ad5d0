#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "typeconv/bytes.hpp"

namespace rowcast::typeconv {

// Holds every signed and every unsigned 64-bit value.
using Integer = __int128_t;

constexpr unsigned max_decimal_precision = 65;

// Nine digits take four bytes, on each side of the point.
[[nodiscard]] constexpr std::size_t packed_decimal_bytes(unsigned precision, unsigned scale) {
  const auto side = [](unsigned digits) { return digits / 9 * 4 + (digits % 9 + 1) / 2; };
  return side(precision - scale) + side(scale);
}

// An exact number: 0.DIGITS times ten to the power of `point`. The digits neither start nor end with a zero.
class Decimal {
 public:
  Decimal() = default;
  explicit Decimal(Integer number);
  // With the fewest digits that identify the number, or rounded to `significant_digits`.
  [[nodiscard]] static Decimal of_real(double number, int significant_digits = 0);
  // The greatest value of DECIMAL(precision, scale).
  [[nodiscard]] static Decimal greatest(int precision, int scale);
  // Reads [sign] digits [. digits] [e [sign] digits] off the start of `text`, or nothing if it has no digit.
  [[nodiscard]] static Decimal parse(Bytes& text);

  // The servers' binary form. To be packed, the number must fit the type.
  [[nodiscard]] static Decimal unpack(Bytes value, int precision, int scale);
  void pack(int precision, int scale, Buffer& out) const;

  [[nodiscard]] bool is_zero() const { return count_ == 0; }
  [[nodiscard]] bool is_negative() const { return negative_; }
  [[nodiscard]] int point() const { return point_; }
  [[nodiscard]] Bytes digits() const { return {digits_.data(), static_cast<std::size_t>(count_)}; }
  [[nodiscard]] int scale() const { return count_ > point_ ? count_ - point_ : 0; }
  bool operator==(const Decimal& other) const;

  // Times ten to the power of `places`.
  [[nodiscard]] Decimal shifted(int places) const;
  void negate() { negative_ = !negative_ && !is_zero(); }
  // Rounds half away from zero. Returns whether that changed the number.
  bool round(int scale);

  [[nodiscard]] Integer integer_part() const;  // past 30 digits, only its sign and size are right
  [[nodiscard]] double to_real() const;        // infinite past the range of a double
  void append_text(int scale, Buffer& out) const;

 private:
  [[nodiscard]] char digit_at(int index) const { return index >= 0 && index < count_ ? digits_[index] : '0'; }
  void push_digit(char digit, bool before_point);
  void trim();

  std::array<char, 100> digits_;  // the last stands for all that follow it
  int count_ = 0;
  int point_ = 0;
  bool negative_ = false;
};

}  // namespace rowcast::typeconv
