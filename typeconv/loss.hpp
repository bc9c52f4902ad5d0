#pragma once

#include <cstdint>
#include <string_view>

namespace rowcast::typeconv {

// What became of one value.
enum class Loss : std::uint8_t {
  none,
  clamped,
  rounded,
  cut,
  replaced,
  null,        // a NULL for a NOT NULL column; the conversion table reports it, not a converter
  unstorable,  // ALTER TABLE itself would fail, so no mode allows it and there is no result
};

[[nodiscard]] std::string_view to_string(Loss loss);

// A value that is lost in two steps counts once, by the first.
[[nodiscard]] constexpr Loss first_of(Loss first, Loss second) {
  return first == Loss::none || second == Loss::unstorable ? second : first;
}

}  // namespace rowcast::typeconv
