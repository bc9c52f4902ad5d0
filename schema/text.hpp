#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

// Small string functions for SQL's keywords and names.
namespace rowcast::schema {

[[nodiscard]] constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[nodiscard]] inline std::string to_lower(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = to_lower(c);
  return lower;
}

// For ASCII letters only; same_column_name knows the others.
[[nodiscard]] inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         std::equal(a.begin(), a.end(), b.begin(), [](char x, char y) { return to_lower(x) == to_lower(y); });
}

[[nodiscard]] constexpr bool is_utf8_continuation(char c) { return (c & 0xC0) == 0x80; }

[[nodiscard]] inline std::size_t count_characters(std::string_view utf8) {
  return utf8.size() -
         static_cast<std::size_t>(std::count_if(utf8.begin(), utf8.end(), is_utf8_continuation));
}

[[nodiscard]] bool is_utf8(std::string_view text);

[[nodiscard]] inline bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; });
}

inline constexpr std::string_view no_break_space = "\xC2\xA0";  // what pasting from a web page leaves

// "; did you mean X?" for the choice that a mistyped word is nearest to, or nothing if none is near.
[[nodiscard]] std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

// x'00ff'
[[nodiscard]] std::string quote_bytes(std::string_view bytes);

}  // namespace rowcast::schema
