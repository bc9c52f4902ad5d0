#pragma once

#include <cstddef>

namespace rowcast::typeconv {

constexpr unsigned max_decimal_precision = 65;

// Nine digits take four bytes, on each side of the point.
[[nodiscard]] constexpr std::size_t packed_decimal_bytes(unsigned precision, unsigned scale) {
  const auto side = [](unsigned digits) { return digits / 9 * 4 + (digits % 9 + 1) / 2; };
  return side(precision - scale) + side(scale);
}

}  // namespace rowcast::typeconv
