#include "typeconv/values/labels.hpp"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>

#include <array>

#include "typeconv/byte_order.hpp"
#include "typeconv/log_type.hpp"
#include "typeconv/values/ascii.hpp"

namespace rowcast::typeconv {
namespace {

// 0 unless the text is a number of fewer than `too_long` characters.
std::uint64_t as_number(Bytes text, std::size_t too_long) {
  if (text.size() >= too_long) return 0;
  take_blanks(text);
  const bool negative = take_sign(text);
  const Bytes digits = take_digits(text);
  if (digits.empty() || !text.empty()) return 0;
  return negative ? -number_of(digits) : number_of(digits);
}

char32_t without_accents(char32_t code_point) {
  if (code_point < 0x80) return code_point;
  UErrorCode status = U_ZERO_ERROR;
  const UNormalizer2* normalizer = unorm2_getNFDInstance(&status);
  std::array<char16_t, 8> parts{};
  const int count = unorm2_getDecomposition(normalizer, static_cast<UChar32>(code_point), parts.data(),
                                            parts.size(), &status);
  return count > 1 && u_getCombiningClass(parts[1]) != 0 ? parts[0] : code_point;
}

}  // namespace

Text read_labels(const schema::ColumnType& type, Bytes value, Buffer& scratch) {
  const Codec* codec = type.charset == schema::binary_charset() ? &Codec::binary() : &Codec::utf8mb4();
  std::uint64_t number = load_little(value.data(), value.size());
  const bool is_set = type.kind == schema::TypeKind::set;
  if ((is_set ? std::bit_width(number) : number) > type.labels.size()) {
    throw DamagedValue{fmt::format("the {} value {} needs more than the {} labels that its type has",
                                   is_set ? "SET" : "ENUM", number, type.labels.size())};
  }
  if (!is_set) return {number == 0 ? Bytes{} : Bytes{type.labels[number - 1]}, codec};
  scratch.clear();
  for (; number != 0; number &= number - 1) {
    if (scratch.size() > 0) scratch.push_back(',');
    append(type.labels[std::countr_zero(number)], scratch);
  }
  return {view(scratch), codec};
}

LabelWriter::LabelWriter(const schema::ColumnType& type, schema::ServerVersion version)
    : codec_{&codec_of(type)},
      is_set_{type.kind == schema::TypeKind::set},
      is_mariadb_{version.is_mariadb()},
      ignores_case_{!codec_->is_binary() && (type.collation.empty() || type.collation.ends_with("_ci"))},
      ignores_accents_{ignores_case_ && !type.collation.ends_with("_as_ci")},
      ignores_controls_{type.collation.find("_0900_") != std::string::npos},
      count_{type.labels.size()},
      value_bytes_{log_type_of(type).length} {
  Buffer scratch;
  for (std::uint32_t index = 0; index < count_; ++index) {
    exact_.emplace(type.labels[index], index + 1);
    folded_.emplace(fold(type.labels[index], scratch), index + 1);
  }
}

// What is left of a label for a collation to compare, as far as its name tells.
Bytes LabelWriter::fold(Bytes label, Buffer& scratch) const {
  if (codec_->is_binary()) return label;
  label = label.substr(0, label.find_last_not_of(' ') + 1);
  if (!ignores_case_) return label;
  scratch.clear();
  const Codec& utf8 = Codec::utf8mb4();
  while (!label.empty()) {
    const Character character = utf8.decode(label);
    if (character.bytes == 0) break;
    label.remove_prefix(character.bytes);
    if (ignores_controls_ && character.code_point < '\t') continue;
    const char32_t letter = ignores_accents_ ? without_accents(character.code_point) : character.code_point;
    append_little(u_foldCase(static_cast<UChar32>(letter), U_FOLD_CASE_DEFAULT), 3, scratch);
  }
  return view(scratch);
}

std::uint32_t LabelWriter::position_of(Bytes label, Loss& loss) const {
  if (const auto found = exact_.find(label); found != exact_.end()) return found->second;
  loss = Loss::replaced;
  thread_local Buffer scratch;
  const auto found = folded_.find(fold(label, scratch));
  return found == folded_.end() ? 0 : found->second;
}

// The servers take text that is no label, but a short number, as the value itself.
std::uint64_t LabelWriter::numbered_value(Bytes text) const {
  if (!is_set_) {
    const std::uint64_t number = as_number(text.substr(0, text.find_last_not_of(' ') + 1), 6);
    return number <= count_ ? number : 0;
  }
  const std::uint64_t all = count_ == 0 ? 0 : ~std::uint64_t{0} >> (64 - count_);
  const std::uint64_t number = as_number(text, 22);
  return is_mariadb_ || number <= all ? number & all : 0;
}

std::uint64_t LabelWriter::set_value(Bytes text, bool any_order, Loss& loss) const {
  std::uint64_t bits = 0;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    if (const std::uint32_t position = position_of(text.substr(start, end - start), loss); position != 0) {
      const std::uint64_t bit = std::uint64_t{1} << (position - 1);
      if (bit <= bits && !any_order) loss = Loss::replaced;
      bits |= bit;
    }
    start = end + 1;
  }
  return bits;
}

Loss LabelWriter::store(Text text, bool from_labels, Buffer& out) const {
  Loss loss = Loss::none;
  thread_local Buffer scratch;
  if (text.codec->is_binary()) text.codec = codec_;
  // Only the newer collations end a label at an ill-formed byte; MariaDB's way of reading keeps it from
  // matching.
  const schema::ServerVersion reading{ignores_controls_ ? schema::Flavor::mysql : schema::Flavor::mariadb};
  const Bytes labels = codec_->is_binary() ? text.bytes : as_utf8(text, scratch, loss, reading);
  std::uint64_t number = 0;
  if (is_set_) {
    number = set_value(labels, from_labels, loss);
  } else if (!from_labels || !labels.empty() || exact_.contains(labels)) {
    number = position_of(labels, loss);
  }
  if (number == 0 && text.codec->charset().min_bytes == 1) number = numbered_value(labels);
  append_little(number, value_bytes_, out);
  return loss;
}

}  // namespace rowcast::typeconv
