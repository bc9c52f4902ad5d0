// A packed DECIMAL has its digits in big-endian groups of nine, counted outwards from the point. The top bit
// is flipped, and a negative number has all bits flipped, so that the bytes sort as the numbers do.
#include "typeconv/values/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "typeconv/byte_order.hpp"
#include "typeconv/values/ascii.hpp"

namespace rowcast::typeconv {
namespace {

constexpr int group_digits = 9;

std::size_t group_bytes(int digits) { return packed_decimal_bytes(digits, 0); }

// Calls `visit` with the number of digits of each group, from the left.
template <typename Visit>
void for_each_group(int precision, int scale, Visit visit) {
  const int odd_digits = (precision - scale) % group_digits;
  if (odd_digits > 0) visit(odd_digits);
  for (int left = precision - odd_digits; left > 0; left -= group_digits) visit(std::min(left, group_digits));
}

// Reads [e [sign] digits] off the start of `text`.
int take_exponent(Bytes& text) {
  constexpr std::uint64_t beyond_any_type = 1'000'000;
  Bytes rest = text;
  if (!take_one_of(rest, "eE")) return 0;
  const bool negative = take_sign(rest);
  const Bytes digits = take_digits(rest);
  if (digits.empty()) return 0;
  text = rest;
  const auto exponent = static_cast<int>(std::min(number_of(digits), beyond_any_type));
  return negative ? -exponent : exponent;
}

}  // namespace

Decimal::Decimal(Integer number) : negative_{number < 0} {
  const auto magnitude = static_cast<std::uint64_t>(negative_ ? -number : number);
  count_ = point_ =
      static_cast<int>(std::to_chars(digits_.begin(), digits_.end(), magnitude).ptr - digits_.begin());
  trim();
}

Decimal Decimal::of_real(double number, int significant_digits) {
  std::array<char, 32> text;
  constexpr auto format = std::chars_format::scientific;
  const char* end = significant_digits == 0
                        ? std::to_chars(text.begin(), text.end(), number, format).ptr
                        : std::to_chars(text.begin(), text.end(), number, format, significant_digits - 1).ptr;
  Bytes rest{text.data(), end};
  return parse(rest);
}

Decimal Decimal::greatest(int precision, int scale) {
  Decimal number;
  std::fill_n(number.digits_.begin(), precision, '9');
  number.count_ = precision;
  number.point_ = precision - scale;
  return number;
}

Decimal Decimal::parse(Bytes& text) {
  Decimal number;
  Bytes rest = text;
  number.negative_ = take_sign(rest);
  const Bytes whole = take_digits(rest);
  const Bytes fraction = take_one_of(rest, ".") ? take_digits(rest) : Bytes{};
  if (!whole.empty() || !fraction.empty()) {
    for (const char digit : whole) number.push_digit(digit, true);
    for (const char digit : fraction) number.push_digit(digit, false);
    number.point_ += take_exponent(rest);
    text = rest;
  }
  number.trim();
  return number;
}

void Decimal::push_digit(char digit, bool before_point) {
  if (count_ == 0 && digit == '0') {
    point_ -= before_point ? 0 : 1;
    return;
  }
  point_ += before_point ? 1 : 0;
  if (count_ < std::ssize(digits_)) {
    digits_[count_++] = digit;
  } else if (digit != '0') {
    digits_.back() = '1';
  }
}

void Decimal::trim() {
  while (count_ > 0 && digits_[count_ - 1] == '0') --count_;
  if (count_ > 0) return;
  point_ = 0;
  negative_ = false;
}

Decimal Decimal::unpack(Bytes value, int precision, int scale) {
  Decimal number;
  number.negative_ = byte_at(value, 0) < 0x80;
  number.point_ = precision - scale;
  std::size_t offset = 0;
  for_each_group(precision, scale, [&](int digits) {
    const std::size_t bytes = group_bytes(digits);
    const std::uint64_t top_bit = std::uint64_t{1} << (8 * bytes - 1);
    std::uint64_t group = load_big(value.data() + offset, bytes);
    if (number.negative_) group ^= 2 * top_bit - 1;
    if (offset == 0) group ^= top_bit;
    offset += bytes;
    if (group >= power_of_ten(digits)) throw DamagedValue{"a DECIMAL has more digits than its type"};
    for (; number.count_ == 0 && digits > 0 && group < power_of_ten(digits - 1); --digits) --number.point_;
    write_digits(static_cast<std::uint32_t>(group), digits, number.digits_.data() + number.count_);
    number.count_ += digits;
  });
  number.trim();
  return number;
}

void Decimal::pack(int precision, int scale, Buffer& out) const {
  const std::size_t start = out.size();
  int index = point_ - (precision - scale);
  for_each_group(precision, scale, [&](int digits) {
    std::uint32_t group = 0;
    const int end = index + digits;
    for (index = std::max(index, 0); index < std::min(end, count_); ++index)
      group = group * 10 + (digits_[index] - '0');
    if (group != 0) group *= power_of_ten(end - index);
    index = end;
    append_big(negative_ ? ~group : group, group_bytes(digits), out);
  });
  out[start] = static_cast<char>(out[start] ^ 0x80);
}

bool Decimal::operator==(const Decimal& other) const {
  return negative_ == other.negative_ && point_ == other.point_ && digits() == other.digits();
}

Decimal Decimal::shifted(int places) const {
  Decimal number = *this;
  number.point_ += is_zero() ? 0 : places;
  return number;
}

bool Decimal::round(int scale) {
  const int kept = point_ + scale;
  if (kept >= count_) return false;
  const bool up = digit_at(kept) >= '5';
  count_ = std::max(kept, 0);
  if (up) {
    while (count_ > 0 && digits_[count_ - 1] == '9') --count_;
    if (count_ == 0) {
      digits_[count_++] = '0';
      ++point_;
    }
    ++digits_[count_ - 1];
  }
  trim();
  return true;
}

Integer Decimal::integer_part() const {
  Integer number = 0;
  for (int index = 0; index < std::min(point_, 30); ++index) number = number * 10 + (digit_at(index) - '0');
  return negative_ ? -number : number;
}

double Decimal::to_real() const {
  if (is_zero()) return 0;
  std::array<char, 128> text;
  char* end = std::copy_n(digits_.begin(), count_, text.begin());
  *end++ = 'e';
  end = std::to_chars(end, text.end(), point_ - count_).ptr;
  double number = point_ > 0 ? std::numeric_limits<double>::infinity() : 0;  // stays, if out of range
  std::from_chars(text.data(), end, number);
  return negative_ ? -number : number;
}

void Decimal::append_text(int scale, Buffer& out) const {
  char* text = extend(out, (negative_ ? 1 : 0) + std::max(point_, 1) + (scale > 0 ? scale + 1 : 0));
  if (negative_) *text++ = '-';
  if (point_ <= 0) *text++ = '0';
  for (int index = 0; index < point_; ++index) *text++ = digit_at(index);
  if (scale > 0) *text++ = '.';
  for (int index = point_; index < point_ + scale; ++index) *text++ = digit_at(index);
}

}  // namespace rowcast::typeconv
