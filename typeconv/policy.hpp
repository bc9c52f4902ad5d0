#pragma once

#include <string>
#include <string_view>

#include "typeconv/verdict.hpp"

namespace rowcast::typeconv {

// The operator's choice: the value of --slave-type-conversions.
struct Policy {
  bool all_non_lossy = false;
  bool all_lossy = false;
  bool if_value_fits = false;
  bool all_signed = false;
  bool all_unsigned = false;

  // Whether rows of such a pair are converted at all. A value may be lost only under `all_lossy`.
  [[nodiscard]] bool permits(Verdict verdict) const;
  bool operator==(const Policy&) const = default;
};

// Modes with commas between them, in any letter case. Throws std::invalid_argument.
[[nodiscard]] Policy parse_policy(std::string_view modes);
[[nodiscard]] std::string to_string(const Policy& policy);

}  // namespace rowcast::typeconv
