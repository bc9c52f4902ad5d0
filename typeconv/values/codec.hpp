#pragma once

#include <cstdint>
#include <vector>

#include "schema/charset.hpp"
#include "typeconv/bytes.hpp"

namespace rowcast::typeconv {

// How a character set makes characters out of bytes.
enum class Form : std::uint8_t {
  binary,
  single_byte,
  ascii,
  big5,
  shift_jis,
  euc_jp,
  euc_kr,
  gb2312,
  gbk,
  gb18030,
  utf8,
  ucs2,
  utf16,
  utf16le,
  utf32,
};

struct Character {
  static constexpr char32_t unassigned = 0xffffffff;

  char32_t code_point = unassigned;
  std::uint32_t bytes = 0;  // 0 where the bytes are ill-formed
};

constexpr char32_t replacement_character = 0xfffd;
constexpr std::size_t longest_character_bytes = 4;

[[nodiscard]] constexpr bool is_surrogate(char32_t code_point) { return code_point >> 11 == 0xd800 >> 11; }

// Reads and writes the characters of one set, as the servers do.
class Codec {
 public:
  // Each is built on first use, and lasts.
  [[nodiscard]] static const Codec& of(const schema::Charset& charset);
  [[nodiscard]] static const Codec& binary();
  [[nodiscard]] static const Codec& utf8mb4();

  [[nodiscard]] const schema::Charset& charset() const { return *charset_; }
  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] bool is_binary() const { return form_ == Form::binary; }
  // Whether the bytes below 128 are ASCII's characters wherever a character starts, and those are these
  // bytes.
  [[nodiscard]] bool extends_ascii() const { return extends_ascii_; }

  // The first character of text that is not empty. A surrogate counts as one: some servers allow them.
  [[nodiscard]] Character decode(Bytes text) const {
    if (form_ == Form::single_byte) return {look_up(static_cast<unsigned char>(text.front())), 1};
    return form_ == Form::utf8 ? decode_utf8(text) : decode_other(text);
  }

  // Writes up to longest_character_bytes. Returns how many; 0 if the set lacks the character.
  std::size_t encode(char32_t code_point, char* out) const {
    return form_ == Form::utf8 ? encode_utf8(code_point, out) : encode_other(code_point, out);
  }

 private:
  explicit Codec(const schema::Charset& charset);
  void load_code_page();

  [[nodiscard]] char32_t look_up(std::size_t index) const {
    return to_unicode_[index] == 0 && index != 0 ? Character::unassigned : to_unicode_[index];
  }
  [[nodiscard]] Character decode_utf8(Bytes text) const;
  [[nodiscard]] Character decode_other(Bytes text) const;
  std::size_t encode_utf8(char32_t code_point, char* out) const;
  std::size_t encode_other(char32_t code_point, char* out) const;

  const schema::Charset* charset_;
  Form form_ = Form::binary;
  bool extends_ascii_ = true;
  std::vector<char16_t> to_unicode_;         // by table_index; 0 for none
  std::vector<std::uint32_t> from_unicode_;  // the bytes as a big-endian number; 0 for none
};

inline Character Codec::decode_utf8(Bytes text) const {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const std::uint32_t bytes = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || bytes > text.size() || bytes > charset_->max_bytes) return {};
  char32_t code_point = lead & (0x7f >> bytes);
  for (std::size_t index = 1; index < bytes; ++index) {
    if ((text[index] & 0xc0) != 0x80) return {};
    code_point = code_point << 6 | (text[index] & 0x3f);
  }
  const char32_t least = bytes == 2 ? 0x80 : bytes == 3 ? 0x800 : 0x10000;
  return code_point < least || code_point > 0x10ffff ? Character{} : Character{code_point, bytes};
}

inline std::size_t Codec::encode_utf8(char32_t code_point, char* out) const {
  const std::size_t bytes = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
  if (bytes > charset_->max_bytes || code_point > 0x10ffff) return 0;
  for (std::size_t index = bytes - 1; index > 0; --index, code_point >>= 6) {
    out[index] = static_cast<char>(0x80 | (code_point & 0x3f));
  }
  out[0] = static_cast<char>(bytes == 1 ? code_point : code_point | 0xff00 >> bytes);
  return bytes;
}

}  // namespace rowcast::typeconv
