#include "typeconv/values/text.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <memory>

#include "typeconv/byte_order.hpp"
#include "typeconv/log_type.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::ServerVersion;
using schema::TypeKind;

constexpr std::size_t word_bytes = sizeof(std::uint64_t);
constexpr std::uint64_t high_bits = 0x8080808080808080;

// MariaDB's COMPRESSED: a zero byte and the string; or 0x80, with 8 for no zlib wrapper and the bytes of the
// length in its low bits, then that length and the deflated string.
Bytes inflate(Bytes stored, Buffer& scratch) {
  constexpr std::size_t best_deflate_ratio = 1032;
  if (stored.empty()) return stored;
  const unsigned header = byte_at(stored, 0);
  stored.remove_prefix(1);
  if (header == 0) return stored;
  const std::size_t length_bytes = header & 7;
  if (header >> 4 == 8 && length_bytes <= 4 && length_bytes < stored.size()) {
    const std::size_t length = load_big(stored.data(), length_bytes);
    stored.remove_prefix(length_bytes);
    thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
        inflater{libdeflate_alloc_decompressor(), &libdeflate_free_decompressor};
    if (!inflater) throw std::bad_alloc{};
    const auto decompress = (header & 8) != 0 ? libdeflate_deflate_decompress : libdeflate_zlib_decompress;
    if (length <= std::min(longest_value_bytes, stored.size() * best_deflate_ratio)) {
      scratch.resize(length);
      if (decompress(inflater.get(), stored.data(), stored.size(), scratch.data(), length, nullptr) ==
          LIBDEFLATE_SUCCESS) {
        return view(scratch);
      }
    }
  }
  throw DamagedValue{"a COMPRESSED value does not inflate"};
}

// Moves characters from one set into another, or tests them on their way into their own.
class Transcoder {
 public:
  // `from` is null where the bytes are to be kept. `trusted` says that a server has stored them in that set.
  Transcoder(const Codec* from, const Codec& to, bool trusted, ServerVersion version)
      : from_{from != nullptr ? *from : to},
        to_{to},
        keeps_bytes_{from == nullptr},
        trusted_{trusted},
        version_{version} {}

  // Returns the end of what it wrote. `end` has longest_character_bytes and word_bytes of room behind it.
  char* run(Bytes text, std::size_t characters, char* out, const char* end) {
    const bool copies_ascii = from_.extends_ascii() && to_.extends_ascii();
    while (!text.empty()) {
      if (copies_ascii) {
        const std::size_t run = copy_ascii(
            text, std::min<std::size_t>({text.size(), characters, static_cast<std::size_t>(end - out)}), out);
        text.remove_prefix(run);
        characters -= run;
        out += run;
        if (text.empty()) break;
      }
      const Step step = move_character(text, out);
      if (step.read == 0) break;
      if (characters == 0 || out + step.written > end) {
        loss_ = first_of(loss_, Loss::cut);
        break;
      }
      if (step.replaced) loss_ = Loss::replaced;
      text.remove_prefix(step.read);
      --characters;
      out += step.written;
    }
    return out;
  }

  [[nodiscard]] Loss loss() const { return loss_; }

 private:
  struct Step {
    std::size_t read = 0;
    std::size_t written = 0;
    bool replaced = false;
  };

  // Copies the ASCII at the start of the text, up to `most` bytes, and returns how much that is.
  static std::size_t copy_ascii(Bytes text, std::size_t most, char* out) {
    std::size_t count = 0;
    for (; count + word_bytes <= most; count += word_bytes) {
      const std::uint64_t word = load_little(text.data() + count, word_bytes);
      std::memcpy(out + count, &word, word_bytes);
      if ((word & high_bits) != 0) return count + std::countr_zero(word & high_bits) / 8;
    }
    for (; count < most && byte_at(text, count) < 0x80; ++count) out[count] = text[count];
    return count;
  }

  Step move_character(Bytes text, char* out) {
    const Character character = from_.decode(text);
    if (character.bytes == 0 || (is_surrogate(character.code_point) && !allows_surrogate())) {
      return move_ill_formed(text, character.bytes, out);
    }
    if (keeps_bytes_) {
      std::copy_n(text.data(), character.bytes, out);
      return {character.bytes, character.bytes};
    }
    const std::size_t written = to_.encode(character.code_point, out);
    if (written == 0) return {character.bytes, to_.encode('?', out), true};
    // Two code pages give U+FFFD for their unassigned codes.
    return {character.bytes, written,
            character.code_point == replacement_character && from_.form() < Form::gb18030};
  }

  Step move_ill_formed(Bytes text, std::size_t surrogate_bytes, char* out) {
    if (keeps_bytes_ && (trusted_ || (to_.form() == Form::ascii && version_.is_mariadb()))) {
      *out = text.front();
      return {1, 1};
    }
    if (keeps_bytes_ && !version_.is_mariadb()) {  // MySQL drops all from here on
      loss_ = Loss::cut;
      return {};
    }
    return {from_.form() == Form::utf8 || surrogate_bytes == 0 ? 1 : surrogate_bytes, to_.encode('?', out),
            true};
  }

  // MySQL 8 has them only in UCS-2.
  [[nodiscard]] bool allows_surrogate() const {
    return trusted_ || to_.form() == Form::ucs2 || !version_.is_mysql_from(80000);
  }

  const Codec& from_;
  const Codec& to_;
  bool keeps_bytes_;
  bool trusted_;
  ServerVersion version_;
  Loss loss_ = Loss::none;
};

}  // namespace

bool is_ascii(Bytes text) {
  std::uint64_t bits = 0;
  for (; text.size() >= word_bytes; text.remove_prefix(word_bytes))
    bits |= load_little(text.data(), word_bytes);
  for (const unsigned char byte : text) bits |= byte;
  return (bits & high_bits) == 0;
}

Capacity capacity_of(const ColumnType& type) {
  const std::size_t character_bytes = codec_of(type).charset().max_bytes;
  if (type.kind != TypeKind::long_string) return {type.length, type.length * character_bytes};
  const std::size_t header_bytes = type.compressed ? 1 : 0;
  return {.bytes = (std::size_t{1} << (8 * type.length)) - 1 - header_bytes};
}

Bytes read_string(const ColumnType& type, Bytes value, Buffer& scratch) {
  const Bytes stored = payload_of(value);
  if (type.compressed) return inflate(stored, scratch);
  if (type.kind != TypeKind::fixed_string || stored.size() >= type.length || !is_binary_string(type))
    return stored;
  scratch.resize(type.length);
  std::fill(std::ranges::copy(stored, scratch.begin()).out, scratch.end(), '\0');
  return view(scratch);
}

Loss transcode(Text text, const Codec& to, Capacity capacity, ServerVersion version, Buffer& out) {
  const schema::Charset& charset = to.charset();
  const bool same_set = text.codec == &to;
  const bool keeps_bytes = same_set || text.codec->is_binary() || to.is_binary();
  const std::size_t most_bytes = std::min(capacity.bytes, capacity.characters);
  if (to.is_binary() || (keeps_bytes && to.form() == Form::single_byte) ||
      (same_set && text.bytes.size() <= most_bytes)) {
    append(text.bytes.substr(0, most_bytes), out);
    return text.bytes.size() > most_bytes ? Loss::cut : Loss::none;
  }

  // The servers put zeros in front of bytes that are not a whole number of UTF-16 or UTF-32 units.
  Loss loss = Loss::none;
  if (keeps_bytes && text.bytes.size() % charset.min_bytes != 0) {
    thread_local Buffer aligned;
    aligned.clear();
    append_little(0, charset.min_bytes - text.bytes.size() % charset.min_bytes, aligned);
    append(text.bytes, aligned);
    text.bytes = view(aligned);
    if (version.is_mariadb() && to.decode(text.bytes.substr(0, charset.min_bytes)).bytes == 0)
      to.encode('?', aligned.data());
    loss = Loss::replaced;
  }

  const std::size_t room = std::min(capacity.bytes, text.bytes.size() * charset.max_bytes);
  char* start = extend(out, room + longest_character_bytes + word_bytes);
  Transcoder transcoder{keeps_bytes ? nullptr : text.codec, to, same_set, version};
  out.resize(transcoder.run(text.bytes, capacity.characters, start, start + room) - out.data());
  return first_of(loss, transcoder.loss());
}

Bytes as_utf8(Text text, Buffer& scratch, Loss& loss, ServerVersion version) {
  if (text.codec->extends_ascii() && is_ascii(text.bytes)) return text.bytes;
  // Taken as bytes, UTF-8 is tested and not trusted.
  if (text.codec->form() == Form::utf8) text.codec = &Codec::binary();
  scratch.clear();
  loss = first_of(loss, transcode(text, Codec::utf8mb4(), {}, version, scratch));
  return view(scratch);
}

StringWriter::StringWriter(const ColumnType& type, ServerVersion version)
    : codec_{&codec_of(type)},
      capacity_{capacity_of(type)},
      version_{version},
      prefix_bytes_{width_of(log_type_of(type)).prefix_bytes},
      is_padded_{type.kind == TypeKind::fixed_string},
      is_compressed_{type.compressed} {}

Loss StringWriter::store(Text text, Buffer& out) const {
  const std::size_t start = out.size() + prefix_bytes_;
  append_little(0, prefix_bytes_ + (is_compressed_ && !text.bytes.empty() ? 1 : 0), out);
  Loss loss = transcode(text, *codec_, capacity_, version_, out);
  if (is_padded_) loss = first_of(loss, drop_padding(start, out));
  store_little(out.size() - start, prefix_bytes_, out.data() + start - prefix_bytes_);
  return loss;
}

// The log has neither BINARY's zeros nor CHAR's spaces. A SELECT gives all of the former and none of the
// latter.
Loss StringWriter::drop_padding(std::size_t start, Buffer& out) const {
  std::array<char, longest_character_bytes> bytes{};
  const Bytes pad{bytes.data(), codec_->encode(codec_->is_binary() ? U'\0' : U' ', bytes.data())};
  const std::size_t size = out.size() - start;
  Bytes kept = view(out).substr(start);
  while (kept.ends_with(pad)) kept.remove_suffix(pad.size());
  out.resize(start + kept.size());
  if (codec_->is_binary()) return size < capacity_.bytes ? Loss::replaced : Loss::none;
  return kept.size() < size ? Loss::cut : Loss::none;
}

}  // namespace rowcast::typeconv
