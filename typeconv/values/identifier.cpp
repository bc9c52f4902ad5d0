#include "typeconv/values/identifier.hpp"

#include <arpa/inet.h>

#include <array>
#include <charconv>

#include "typeconv/byte_order.hpp"
#include "typeconv/values/ascii.hpp"
#include "typeconv/values/text.hpp"

namespace rowcast::typeconv {
namespace {

using schema::TypeKind;

void append_inet4(Bytes bytes, Buffer& out) {
  fmt::format_to(fmt::appender{out}, "{}.{}.{}.{}", byte_at(bytes, 0), byte_at(bytes, 1), byte_at(bytes, 2),
                 byte_at(bytes, 3));
}

// Unlike inet_ntop, MariaDB also shortens a single group of zeros.
void append_inet6(Bytes bytes, Buffer& out) {
  constexpr std::size_t groups = 8;
  const auto group = [bytes](std::size_t index) { return load_big(bytes.data() + 2 * index, 2); };
  std::size_t gap_start = groups;
  std::size_t gap_size = 0;
  for (std::size_t index = 0, zeros = 0; index < groups; ++index) {
    zeros = group(index) == 0 ? zeros + 1 : 0;
    if (zeros <= gap_size) continue;
    gap_size = zeros;
    gap_start = index + 1 - zeros;
  }
  const bool holds_inet4 = gap_start == 0 && (gap_size == 6 || (gap_size == 5 && group(5) == 0xffff));
  for (std::size_t index = 0; index < groups; ++index) {
    if (index == gap_start) {
      append(index == 0 ? "::" : ":", out);
      index += gap_size - 1;
    } else if (index == 6 && holds_inet4) {
      return append_inet4(bytes.substr(12), out);
    } else {
      fmt::format_to(fmt::appender{out}, "{:x}{}", group(index), index + 1 < groups ? ":" : "");
    }
  }
}

bool parse_uuid(Bytes text, Buffer& out) {
  for (std::size_t index = 0; index < 16; ++index) {
    while (index > 0 && take_one_of(text, "-")) {
    }
    std::uint8_t byte = 0;
    if (text.size() < 2 || std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2)
      return false;
    text.remove_prefix(2);
    out.push_back(static_cast<char>(byte));
  }
  return text.empty();
}

}  // namespace

const schema::ColumnType& storage_of_identifier(TypeKind kind) {
  static const schema::ColumnType narrow{
      .kind = TypeKind::fixed_string, .length = 4, .charset = schema::binary_charset()};
  static const schema::ColumnType wide{
      .kind = TypeKind::fixed_string, .length = 16, .charset = schema::binary_charset()};
  return kind == TypeKind::inet4 ? narrow : wide;
}

void append_identifier_text(TypeKind kind, Bytes value, Buffer& out) {
  Buffer scratch;
  const Bytes bytes = read_string(storage_of_identifier(kind), value, scratch);
  if (kind == TypeKind::inet4) return append_inet4(bytes, out);
  if (kind == TypeKind::inet6) return append_inet6(bytes, out);
  std::size_t offset = 0;
  for (const std::size_t size : {4, 2, 2, 2, 6}) {
    if (offset > 0) out.push_back('-');
    append_hex(bytes.substr(offset, size), out);
    offset += size;
  }
}

bool parse_identifier(TypeKind kind, Bytes text, Buffer& out) {
  if (kind == TypeKind::uuid) return parse_uuid(text, out);
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size() || text.find('\0') != Bytes::npos) return false;
  text.copy(terminated.data(), text.size());
  char* bytes = extend(out, storage_of_identifier(kind).length);
  return inet_pton(kind == TypeKind::inet4 ? AF_INET : AF_INET6, terminated.data(), bytes) == 1;
}

}  // namespace rowcast::typeconv
