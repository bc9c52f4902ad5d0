#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "schema/server_version.hpp"

namespace rowcast::schema {

// There is one object for each character set, so pointers compare.
struct Charset {
  std::string_view name;
  std::uint8_t min_bytes;  // of one character
  std::uint8_t max_bytes;
  std::string_view classic_collation;  // the default in MySQL 5.7
};

[[nodiscard]] std::span<const Charset> all_charsets();
[[nodiscard]] const Charset* binary_charset();
[[nodiscard]] const Charset* utf8mb4_charset();

// These return null for what no server has. Names may be in any letter case; "utf8" is utf8mb3.
[[nodiscard]] const Charset* find_charset(std::string_view name);
[[nodiscard]] const Charset* charset_of_collation(std::string_view name);
[[nodiscard]] const Charset* charset_of_collation_id(std::uint32_t id);

// In lower case, and with utf8mb3 for utf8.
[[nodiscard]] std::string usual_collation_name(std::string_view name);
[[nodiscard]] std::string_view default_collation(const Charset& charset, ServerVersion version);

}  // namespace rowcast::schema
