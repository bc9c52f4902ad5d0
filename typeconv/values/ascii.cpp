#include "typeconv/values/ascii.hpp"

#include "typeconv/byte_order.hpp"

namespace rowcast::typeconv {

void append_hex(Bytes bytes, Buffer& out) {
  constexpr std::string_view alphabet = "0123456789abcdef";
  char* text = extend(out, 2 * bytes.size());
  for (const unsigned char byte : bytes) {
    *text++ = alphabet[byte >> 4];
    *text++ = alphabet[byte & 15];
  }
}

}  // namespace rowcast::typeconv
