#include "typeconv/values/codec.hpp"

#include <unicode/ucnv.h>

#include <array>
#include <atomic>
#include <charconv>
#include <memory>
#include <mutex>

#include "typeconv/byte_order.hpp"
#include "typeconv/values/code_pages.hpp"

namespace rowcast::typeconv {
namespace {

constexpr char32_t first_supplementary = 0x10000;
constexpr char32_t last_code_point = 0x10ffff;

// GB 18030's four-byte codes count through the rest of the BMP, and from here through the planes above it.
constexpr std::uint32_t gb18030_bmp_codes = 39420;
constexpr std::uint32_t gb18030_first_supplementary = 189000;

constexpr bool in(unsigned byte, unsigned first, unsigned last) { return byte >= first && byte <= last; }

std::uint32_t gb18030_ordinal(std::uint32_t code) {
  const auto digit = [code](int shift, std::uint32_t zero) { return (code >> shift & 0xff) - zero; };
  return ((digit(24, 0x81) * 10 + digit(16, '0')) * 126 + digit(8, 0x81)) * 10 + digit(0, '0');
}

std::uint32_t gb18030_code(std::uint32_t ordinal) {
  return (ordinal / 12600 + 0x81) << 24 | (ordinal / 1260 % 10 + '0') << 16 |
         (ordinal / 10 % 126 + 0x81) << 8 | (ordinal % 10 + '0');
}

// Codes of three bytes all start alike, and no set has both those and codes of four.
std::size_t table_index(std::uint32_t code) {
  if (code <= 0xffff) return code;
  return 0x10000 + (code <= 0xffffff ? code & 0xffff : gb18030_ordinal(code));
}

std::size_t bytes_of(std::uint32_t code) { return (std::bit_width(code | 1) + 7) / 8; }

Bytes spell(std::uint32_t code, char* out) {
  const std::size_t bytes = bytes_of(code);
  store_little(__builtin_bswap32(code) >> (32 - 8 * bytes), bytes, out);
  return {out, bytes};
}

// The length of the code that text starts with, be it assigned or not. 0 if it is ill-formed.
std::size_t code_bytes(Form form, Bytes text) {
  const auto at = [text](std::size_t index) { return index < text.size() ? byte_at(text, index) : 0U; };
  const unsigned lead = at(0);
  const unsigned trail = at(1);
  if (lead < 0x80 || form == Form::single_byte) return 1;
  const auto pair_if = [](bool well_formed) { return well_formed ? 2 : 0; };
  switch (form) {
    case Form::big5: return pair_if(in(lead, 0xa1, 0xf9) && (in(trail, 0x40, 0x7e) || in(trail, 0xa1, 0xfe)));
    case Form::shift_jis:
      if (in(lead, 0xa1, 0xdf)) return 1;
      return pair_if(lead != 0x80 && lead != 0xa0 && lead <= 0xfc && in(trail, 0x40, 0xfc) && trail != 0x7f);
    case Form::euc_jp:
      if (lead == 0x8f) return in(trail, 0xa1, 0xfe) && in(at(2), 0xa1, 0xfe) ? 3 : 0;
      return pair_if(lead == 0x8e ? in(trail, 0xa1, 0xdf) : in(lead, 0xa1, 0xfe) && in(trail, 0xa1, 0xfe));
    case Form::euc_kr:
      return pair_if(in(lead, 0x81, 0xfe) &&
                     (in(trail, 'A', 'Z') || in(trail, 'a', 'z') || in(trail, 0x81, 0xfe)));
    case Form::gb2312: return pair_if(in(lead, 0xa1, 0xf7) && in(trail, 0xa1, 0xfe));
    case Form::gb18030:
      if (in(lead, 0x81, 0xfe) && in(trail, '0', '9') && in(at(2), 0x81, 0xfe) && in(at(3), '0', '9'))
        return 4;
      [[fallthrough]];
    case Form::gbk: return pair_if(in(lead, 0x81, 0xfe) && in(trail, 0x40, 0xfe) && trail != 0x7f);
    default: return 0;
  }
}

// Calls `visit` with each well-formed code that the tables hold, in order.
template <typename Visit>
void for_each_code(Form form, Visit visit) {
  const auto visit_range = [&](std::uint32_t first, std::uint32_t last) {
    std::array<char, longest_character_bytes> bytes{};
    for (std::uint32_t code = first; code <= last; ++code) {
      if (code_bytes(form, spell(code, bytes.data())) == bytes_of(code)) visit(code);
    }
  };
  visit_range(0, 0xff);
  if (form != Form::single_byte && form != Form::ascii) visit_range(0x8000, 0xffff);
  if (form == Form::euc_jp) visit_range(0x8f0000, 0x8fffff);
  for (std::uint32_t ordinal = 0; form == Form::gb18030 && ordinal < gb18030_bmp_codes; ++ordinal) {
    visit(gb18030_code(ordinal));
  }
}

template <typename Assign>
void apply_differences(std::string_view differences, Assign assign) {
  const char* end = differences.data() + differences.size();
  for (const char* next = differences.data(); next != end;) {
    std::uint32_t first = 0;
    std::uint32_t to = 0;
    next = std::from_chars(next, end, first, 16).ptr;
    std::uint32_t last = first;
    if (*next == '-') next = std::from_chars(next + 1, end, last, 16).ptr;
    next = std::from_chars(next + 1, end, to, 16).ptr;
    if (next != end) ++next;
    for (std::uint32_t from = first; from <= last; ++from) assign(from, to == 0 ? 0 : to + (from - first));
  }
}

// 0 unless ICU reads the code as one character.
char16_t ask_icu(UConverter* converter, std::uint32_t code) {
  std::array<char, longest_character_bytes> bytes{};
  std::array<char16_t, 8> units{};
  const Bytes text = spell(code, bytes.data());
  UErrorCode status = U_ZERO_ERROR;
  const int count = ucnv_toUChars(converter, units.data(), units.size(), text.data(),
                                  static_cast<int>(text.size()), &status);
  return U_SUCCESS(status) != 0 && count == 1 ? units[0] : u'\0';
}

std::uint32_t load_unit(Form form, Bytes text, std::size_t offset) {
  return form == Form::utf16le ? load_little(text.data() + offset, 2) : load_big(text.data() + offset, 2);
}

void store_unit(Form form, std::uint32_t unit, char* out) {
  store_little(form == Form::utf16le ? unit : __builtin_bswap16(unit), 2, out);
}

Character decode_utf16(Form form, Bytes text) {
  if (text.size() < 2) return {};
  const std::uint32_t high = load_unit(form, text, 0);
  if (form == Form::ucs2 || !is_surrogate(high)) return {high, 2};
  if (high >= 0xdc00 || text.size() < 4) return {};
  const std::uint32_t low = load_unit(form, text, 2);
  if (!in(low, 0xdc00, 0xdfff)) return {};
  return {first_supplementary + ((high & 0x3ff) << 10 | (low & 0x3ff)), 4};
}

std::size_t encode_utf16(Form form, char32_t code_point, char* out) {
  if (code_point < first_supplementary) {
    store_unit(form, code_point, out);
    return form != Form::ucs2 && is_surrogate(code_point) ? 0 : 2;
  }
  if (form == Form::ucs2) return 0;
  store_unit(form, 0xd800 | (code_point - first_supplementary) >> 10, out);
  store_unit(form, 0xdc00 | (code_point & 0x3ff), out + 2);
  return 4;
}

}  // namespace

const Codec& Codec::of(const schema::Charset& charset) {
  static std::array<std::atomic<const Codec*>, 64> codecs;
  static const schema::Charset* const first = schema::all_charsets().data();
  static std::mutex building;
  std::atomic<const Codec*>& slot = codecs.at(&charset - first);
  if (slot.load() == nullptr) {
    const std::scoped_lock lock{building};
    if (slot.load() == nullptr) slot = new Codec{charset};  // never freed, so it outlasts every thread
  }
  return *slot.load();
}

const Codec& Codec::binary() {
  static const Codec& codec = of(*schema::binary_charset());
  return codec;
}

const Codec& Codec::utf8mb4() {
  static const Codec& codec = of(*schema::utf8mb4_charset());
  return codec;
}

Codec::Codec(const schema::Charset& charset) : charset_{&charset} {
  constexpr std::array<std::pair<std::string_view, Form>, 7> without_tables{{
      {"binary", Form::binary},
      {"utf8mb3", Form::utf8},
      {"utf8mb4", Form::utf8},
      {"ucs2", Form::ucs2},
      {"utf16", Form::utf16},
      {"utf16le", Form::utf16le},
      {"utf32", Form::utf32},
  }};
  for (const auto& [name, form] : without_tables) {
    if (name != charset.name) continue;
    form_ = form;
    extends_ascii_ = charset.min_bytes == 1;
    return;
  }
  load_code_page();
}

void Codec::load_code_page() {
  const CodePage& page = code_page(charset_->name);
  form_ = page.form;
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<UConverter, decltype(&ucnv_close)> converter{ucnv_open(page.icu_name, &status),
                                                                     &ucnv_close};
  ucnv_setToUCallBack(converter.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) != 0) {
    throw std::runtime_error{
        fmt::format("ICU has no table {} for character set {}", page.icu_name, page.charset)};
  }

  // IBM's tables swap three control characters, and most give private code points to unassigned codes.
  const bool has_private_use = page.charset == "cp932" || page.charset == "gb18030";
  to_unicode_.resize(charset_->max_bytes == 1 ? 0x100 : 0x20000);
  for_each_code(form_, [&](std::uint32_t code) {
    const char16_t unit = code < 0x80 ? static_cast<char16_t>(code) : ask_icu(converter.get(), code);
    if (has_private_use || !in(unit, 0xe000, 0xf8ff)) to_unicode_[table_index(code)] = unit;
  });
  apply_differences(page.to_unicode, [this](std::uint32_t code, std::uint32_t unit) {
    to_unicode_.at(table_index(code)) = static_cast<char16_t>(unit);
  });

  from_unicode_.resize(first_supplementary);
  for_each_code(form_, [this](std::uint32_t code) {
    const char16_t unit = to_unicode_[table_index(code)];
    const bool is_nec_copy =
        form_ == Form::shift_jis && in(from_unicode_[unit], 0xed00, 0xeeff);  // of IBM's rows
    if (unit != 0 && (from_unicode_[unit] == 0 || is_nec_copy)) from_unicode_[unit] = code;
  });
  apply_differences(page.from_unicode,
                    [this](std::uint32_t unit, std::uint32_t code) { from_unicode_.at(unit) = code; });

  for (char16_t unit = 0; unit < 0x80; ++unit) {
    if (to_unicode_[unit] != unit || from_unicode_[unit] != unit) extends_ascii_ = false;
  }
}

Character Codec::decode_other(Bytes text) const {
  switch (form_) {
    case Form::binary: return {byte_at(text, 0), 1};
    case Form::ucs2:
    case Form::utf16:
    case Form::utf16le: return decode_utf16(form_, text);
    case Form::utf32: {
      if (text.size() < 4) return {};
      const auto code_point = static_cast<char32_t>(load_big(text.data(), 4));
      return code_point > last_code_point ? Character{} : Character{code_point, 4};
    }
    default: break;
  }
  const auto bytes = static_cast<std::uint32_t>(code_bytes(form_, text));
  if (bytes == 0) return {};
  const auto code = static_cast<std::uint32_t>(load_big(text.data(), bytes));
  if (bytes < 4 || gb18030_ordinal(code) < gb18030_bmp_codes) return {look_up(table_index(code)), bytes};
  const char32_t code_point = gb18030_ordinal(code) - gb18030_first_supplementary + first_supplementary;
  return {in(code_point, first_supplementary, last_code_point) ? code_point : Character::unassigned, bytes};
}

std::size_t Codec::encode_other(char32_t code_point, char* out) const {
  if (code_point > last_code_point) return 0;
  switch (form_) {
    case Form::binary: *out = static_cast<char>(code_point); return code_point < 0x100 ? 1 : 0;
    case Form::ucs2:
    case Form::utf16:
    case Form::utf16le: return encode_utf16(form_, code_point, out);
    case Form::utf32: store_little(__builtin_bswap32(code_point), 4, out); return 4;
    default: break;
  }
  std::uint32_t code = 0;
  if (code_point < first_supplementary) {
    code = from_unicode_[code_point];
  } else if (form_ == Form::gb18030) {
    code = gb18030_code(code_point - first_supplementary + gb18030_first_supplementary);
  }
  return code == 0 && code_point != 0 ? 0 : spell(code, out).size();
}

}  // namespace rowcast::typeconv
