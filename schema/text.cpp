#include "schema/text.hpp"

#include <clocale>
#include <cwctype>
#include <numeric>
#include <utility>

#include "schema/queries.hpp"
#include "schema/table.hpp"

namespace rowcast::schema {
namespace {

// Removes the first character of UTF-8 text, and returns it in lower case.
wint_t take_folded(std::string_view& text) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::size_t length = 1;
  while (length < text.size() && length < 4 && is_utf8_continuation(text[length])) ++length;
  wint_t code = static_cast<unsigned char>(text[0]) & (length == 1 ? 0xFFU : 0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) code = code << 6 | (text[i] & 0x3F);
  text.remove_prefix(length);
  return unicode != nullptr ? towlower_l(code, unicode) : std::towlower(code);
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t at = 1; at <= b.size(); ++at) {
      const std::size_t replaced = diagonal + (to_lower(letter) == to_lower(b[at - 1]) ? 0 : 1);
      diagonal = std::exchange(costs[at], std::min({replaced, costs[at] + 1, costs[at - 1] + 1}));
    }
  }
  return costs.back();
}

}  // namespace

std::string suggestion(std::string_view word, const std::vector<std::string>& choices) {
  const auto distance = [word](const std::string& choice) {
    const bool is_part = word.size() > 3 && to_lower(choice).find(to_lower(word)) != std::string::npos;
    // A part of a choice counts as one slip and a half.
    return std::min(2 * edit_distance(word, choice), is_part ? 3 : SIZE_MAX);
  };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest == choices.end() || distance(*nearest) > 2 * std::max<std::size_t>(2, word.size() / 3))
    return {};
  return "; did you mean " + *nearest + "?";
}

bool same_column_name(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (((a[0] | b[0]) & 0x80) != 0) {
      if (take_folded(a) != take_folded(b)) return false;
      continue;
    }
    if (to_lower(a[0]) != to_lower(b[0])) return false;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a.empty() && b.empty();
}

bool is_utf8(std::string_view text) {
  int awaited = 0;
  for (const unsigned char byte : text) {
    if (is_utf8_continuation(static_cast<char>(byte)) != (awaited > 0)) return false;
    if (awaited > 0) {
      --awaited;
    } else if (byte >= 0x80) {
      if (byte < 0xC2 || byte > 0xF4) return false;
      awaited = byte >= 0xF0 ? 3 : byte >= 0xE0 ? 2 : 1;
    }
  }
  return awaited == 0;
}

std::string quote_name(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

std::string quote_text(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    switch (c) {
      case '\0': quoted += "\\0"; break;
      case '\n': quoted += "\\n"; break;
      case '\r': quoted += "\\r"; break;
      case '\\': quoted += "\\\\"; break;
      case '\'': quoted += "''"; break;
      default: quoted += c;
    }
  }
  return quoted + '\'';
}

std::string quote_bytes(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string quoted = "x'";
  for (const unsigned char byte : bytes) quoted += {digits[byte >> 4], digits[byte & 15]};
  return quoted + '\'';
}

}  // namespace rowcast::schema
