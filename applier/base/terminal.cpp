#include "base/terminal.hpp"

#include <fmt/core.h>

#include <boost/locale/utf.hpp>

namespace rowcast {

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string safe;
  for (const char* next = text.begin(); next != text.end();) {
    const char* const start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    const bool is_control = point < 0x20 || (point >= 0x7F && point < 0xA0);
    if (is_control || point == utf::illegal || point == utf::incomplete) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      next = start + 1;
    } else {
      safe.append(start, next);
    }
  }
  return safe;
}

void warn(std::string_view message) { fmt::print(stderr, "rowcast: {}\n", printable(message)); }

}  // namespace rowcast
