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

void append_base64(Bytes bytes, Buffer& out) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char* text = extend(out, (bytes.size() + 2) / 3 * 4);
  for (std::size_t offset = 0; offset < bytes.size(); offset += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - offset);
    const std::uint64_t bits = load_big(bytes.data() + offset, count) << (8 * (3 - count));
    *text++ = alphabet[bits >> 18];
    *text++ = alphabet[(bits >> 12) & 63];
    *text++ = count > 1 ? alphabet[(bits >> 6) & 63] : '=';
    *text++ = count > 2 ? alphabet[bits & 63] : '=';
  }
}

}  // namespace rowcast::typeconv
