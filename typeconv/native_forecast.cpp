// What a native applier stores for a pair that it accepts.

#include <fmt/format.h>

#include <algorithm>

#include "schema/queries.hpp"
#include "schema/text.hpp"
#include "typeconv/native_applier.hpp"
#include "typeconv/render.hpp"

namespace rowcast::typeconv {
namespace {

using schema::Charset;
using schema::ColumnType;
using schema::quote_text;
using schema::TypeKind;

__extension__ using Wide = __int128;

Wide highest(std::uint32_t bytes, bool is_unsigned) {
  return (Wide{1} << (8 * bytes - (is_unsigned ? 0 : 1))) - 1;
}
Wide lowest(std::uint32_t bytes, bool is_unsigned) { return is_unsigned ? 0 : -highest(bytes, false) - 1; }

// Whether text in one character set means the same when its bytes are read in the other.
bool reads_alike(const Charset& source, const Charset& replica) {
  if (&source == &replica || &replica == schema::binary_charset()) return true;
  if (source.name == "ascii") return replica.min_bytes == 1 && replica.name != "swe7";
  if (&source == schema::binary_charset()) return replica.name == "latin1";
  return (source.name == "utf8mb3" && replica.name == "utf8mb4") ||
         (source.name == "ucs2" && replica.name == "utf16");
}

// Text that the character set can hold and ASCII cannot, in UTF-8 and in that set.
std::pair<std::string, std::string> foreign_text(const Charset& charset, const Charset& other,
                                                 const Target& target) {
  if (&charset == schema::binary_charset()) return {"", "caf\xE9"};
  const ColumnType from{.kind = TypeKind::var_string, .length = 10, .charset = schema::utf8mb4_charset()};
  const Converter encoder{from, {.kind = TypeKind::var_string, .length = 10, .charset = &charset}, target};
  const bool same_below_emoji = other.name == "utf8mb3" || other.name == "ucs2";
  for (const std::string text :
       {same_below_emoji ? "😀" : "café", "café", "да", "中", "α", "א", "ب", "ก", "abc"}) {
    Buffer encoded;
    if (encoder.convert(static_cast<char>(text.size()) + text, encoded) == Loss::none)
      return {text, fmt::to_string(encoded).substr(1)};
  }
  return {};
}

class Model {
 public:
  Model(const ColumnType& source, const ColumnType& replica, const Policy& policy, const Target& target)
      : source_{source},
        replica_{replica},
        policy_{policy},
        target_{target},
        mariadb_{target.version.is_mariadb()},
        verdict_{native_verdict(source, replica, target.version.flavor)} {}

  [[nodiscard]] NativeForecast forecast() const {
    if (verdict_ == Verdict::impossible)
      return {Outcome::refuses, "the server converts only within a family of types"};
    if (verdict_ != Verdict::identical &&
        !(verdict_ == Verdict::lossy ? policy_.all_lossy : policy_.all_non_lossy)) {
      return {Outcome::refuses,
              fmt::format("the server counts this as a {} conversion, which the mode does not allow",
                          verdict_ == Verdict::lossy ? "lossy" : "non-lossy"),
              {altered_example(source_, replica_, target_).value, ""}};
    }
    if (source_.is_string() && replica_.is_string()) return strings();
    switch (source_.kind) {
      case TypeKind::integer: return integers();
      case TypeKind::decimal:
      case TypeKind::float32:
      case TypeKind::float64: return reals();
      case TypeKind::enumeration:
      case TypeKind::set: return labels();
      case TypeKind::time:
      case TypeKind::datetime:
      case TypeKind::timestamp: return source_.kind == replica_.kind ? fractions() : as_altered();
      case TypeKind::geometry: return shapes();
      case TypeKind::bit:
      case TypeKind::date:
      case TypeKind::vector: return as_altered();
      default: break;
    }
    if (source_.kind == replica_.kind || replica_.charset == schema::binary_charset() ||
        source_.charset == schema::binary_charset())
      return {};
    return garbled("the bytes are copied, not converted", {});
  }

 private:
  // Harm that no mode consents to.
  static NativeForecast garbled(std::string reason, Example example, bool merges = true) {
    return {Outcome::corrupts, std::move(reason), std::move(example), merges};
  }

  [[nodiscard]] NativeForecast shortened(const std::string& reason, Example example) const {
    if (policy_.all_lossy) return {Outcome::loses, reason, std::move(example), true};
    return garbled(reason + ", though the server counts the conversion as non-lossy", std::move(example));
  }

  [[nodiscard]] NativeForecast as_altered() const {
    if (judge(source_, replica_, target_) != Verdict::lossy) return {};
    Example example = altered_example(source_, replica_, target_);
    // The server drops the time of day, where ALTER TABLE may round it.
    if (replica_.kind == TypeKind::date) example = {"'2024-01-31 12:30:00'", "'2024-01-31'"};
    return shortened("values that do not fit are clamped or rounded", std::move(example));
  }

  [[nodiscard]] NativeForecast integers() const {
    const bool copied = source_.length == replica_.length;
    const bool read_unsigned =
        copied || mariadb_ ? replica_.is_unsigned : policy_.all_unsigned && !policy_.all_signed;
    const auto clamped = [this](Wide value) {
      return std::clamp(value, lowest(replica_.length, replica_.is_unsigned),
                        highest(replica_.length, replica_.is_unsigned));
    };
    const Wide top = highest(source_.length, source_.is_unsigned);
    if (read_unsigned != source_.is_unsigned) {
      const Wide value = source_.is_unsigned ? top : -1;
      const Wide misread = source_.is_unsigned ? -1 : highest(source_.length, true);
      return garbled(
          fmt::format("the server reads the source's values as {}", read_unsigned ? "unsigned" : "signed"),
          {fmt::format("{}", value), fmt::format("{}", clamped(misread))},
          !copied && (replica_.length < source_.length || replica_.is_unsigned != read_unsigned));
    }
    for (const Wide value : {top, lowest(source_.length, source_.is_unsigned)}) {
      if (clamped(value) != value)
        return shortened("values that do not fit are clamped",
                         {fmt::format("{}", value), fmt::format("{}", clamped(value))});
    }
    return {};
  }

  [[nodiscard]] NativeForecast reals() const {
    // The bytes are copied, whatever the replica's sign or (M,D) would allow.
    if (verdict_ == Verdict::identical) return {};
    NativeForecast forecast = as_altered();
    if (forecast.outcome != Outcome::exact || source_.kind != TypeKind::float32 || replica_.length == 0)
      return forecast;
    return shortened("the binary value is rounded to the replica's decimal places", {"0.10000000149", "0.1"});
  }

  [[nodiscard]] NativeForecast labels() const {
    const auto [label, stored] = std::ranges::mismatch(source_.labels, replica_.labels);
    if (label == source_.labels.end()) return {};
    const Example example{quote_text(*label), quote_text(stored == replica_.labels.end() ? "" : *stored)};
    if (stored == replica_.labels.end() && verdict_ == Verdict::lossy)
      return shortened("labels past the replica's last are lost", example);
    return garbled("the server copies a label's position, not the label", example,
                   source_.labels.size() > replica_.labels.size());
  }

  [[nodiscard]] NativeForecast fractions() const {
    const std::string day = source_.kind == TypeKind::time ? "" : "2024-01-31 ";
    const auto moment = [&day](std::size_t digits) {
      return fmt::format("'{}12:30:00{}{}'", day, digits == 0 ? "" : ".",
                         std::string_view{"123412"}.substr(0, digits));
    };
    const bool converts = source_.old_temporal != replica_.old_temporal || (mariadb_ && source_.scale != 0);
    if (fraction_bytes(source_) != fraction_bytes(replica_) && !converts) {
      return garbled(
          "the server reads the value with the replica's width, so the rest of the row shifts: it stops on "
          "most rows, and stores wrong values for others",
          {moment(source_.scale), "a fraction and a next column made of each other's bytes"});
    }
    if (source_.scale <= replica_.scale) return {};
    if (verdict_ == Verdict::identical) {
      return garbled("the last digit is kept but never shown, so equal values compare as different",
                     {moment(source_.scale), moment(replica_.scale)}, false);
    }
    return shortened("the fraction of a second is cut", {moment(source_.scale), moment(replica_.scale)});
  }

  [[nodiscard]] NativeForecast shapes() const {
    if (judge(source_, replica_, target_) == Verdict::identical ||
        judge(source_, replica_, target_) == Verdict::non_lossy)
      return {};
    return garbled("the server does not test a value's shape or SRID",
                   {altered_example(source_, replica_, target_).value,
                    mariadb_ ? "it is, against the column's type" : "an empty value, which is no geometry"});
  }

  [[nodiscard]] NativeForecast misread_text() const {
    const auto [text, bytes] = foreign_text(*source_.charset, *replica_.charset, target_);
    Buffer read;
    const bool readable =
        is_well_formed(bytes, *replica_.charset) && append_utf8(bytes, *replica_.charset, read);
    std::string stored = quote_text(view(read));
    if (!readable) {
      stored =
          fmt::format("{}, which is not {}{}", schema::quote_bytes(bytes), replica_.charset->name,
                      verdict_ == Verdict::identical ? "" : " and is cut or replaced at the first bad byte");
    }
    return garbled(fmt::format("the server does not convert {} to {}: it copies the bytes",
                               source_.charset->name, replica_.charset->name),
                   {text.empty() ? schema::quote_bytes(bytes) : quote_text(text), stored},
                   !readable && verdict_ != Verdict::identical);
  }

  // The log leaves out the padding of CHAR and BINARY, and the replica pads in its own way.
  [[nodiscard]] NativeForecast padding() const {
    const bool source_binary = source_.charset == schema::binary_charset();
    const bool replica_binary = replica_.charset == schema::binary_charset();
    const bool source_fixed = source_.kind == TypeKind::fixed_string;
    const bool same_width = source_fixed && source_binary && source_.length >= replica_.length;
    if (replica_binary &&
        ((source_fixed && !source_binary) || (replica_.kind == TypeKind::fixed_string && !same_width))) {
      return garbled("the server pads values with zero bytes", {source_binary ? "x'61'" : "'a'", "x'6100…'"},
                     false);
    }
    if (!replica_binary && source_fixed && source_binary)
      return garbled("zero bytes at the end are lost", {"x'6100…'", "'a'"}, false);
    if (!replica_binary && replica_.kind == TypeKind::fixed_string && (!source_fixed || source_binary)) {
      return shortened("CHAR drops spaces at the end", {"'a '", "'a'"});
    }
    return {};
  }

  [[nodiscard]] NativeForecast cutting() const {
    if (verdict_ == Verdict::identical) return {};
    const bool in_bytes = replica_.kind == TypeKind::long_string || replica_.charset->max_bytes == 1;
    const std::uint64_t room = in_bytes ? capacity_bytes(replica_) : replica_.length;
    std::uint64_t longest = capacity_bytes(source_);
    if (!in_bytes)
      longest = source_.kind == TypeKind::long_string ? longest / source_.charset->min_bytes : source_.length;
    if (longest <= room) return {};
    const std::string_view unit = in_bytes ? "bytes" : "characters";
    return shortened("long values are cut", {fmt::format("a value of {} {}", longest, unit),
                                             fmt::format("at most its first {}", room)});
  }

  [[nodiscard]] NativeForecast strings() const {
    if (!reads_alike(*source_.charset, *replica_.charset)) return misread_text();
    NativeForecast cut = cutting();
    NativeForecast padded = padding();
    padded.merges_values |= cut.merges_values;
    return padded.outcome > cut.outcome ? padded : cut;
  }

  const ColumnType& source_;
  const ColumnType& replica_;
  const Policy& policy_;
  const Target& target_;
  bool mariadb_;
  Verdict verdict_;
};

}  // namespace

std::string_view to_string(Outcome outcome) {
  constexpr std::string_view names[] = {"exact", "loses", "stops", "refuses", "corrupts"};
  return names[static_cast<std::size_t>(outcome)];
}

Example altered_example(const ColumnType& source, const ColumnType& replica, const Target& target) {
  const std::optional<std::string> value = example_loss(source, replica, target);
  if (!value) return {};
  Buffer stored;
  const Loss loss = Converter{source, replica, target}.convert(*value, stored);
  return {display(source, *value), loss == Loss::unstorable ? "" : display(replica, view(stored))};
}

NativeForecast forecast_native(const ColumnType& source, const ColumnType& replica, const Policy& policy,
                               const Target& target) {
  return Model{source, replica, policy, target}.forecast();
}

}  // namespace rowcast::typeconv
