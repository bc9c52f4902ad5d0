// A value is read as an integer, a decimal, a real, a moment or text, and that is stored in the replica's
// type. Between families, and within all but numbers and temporals, the way is through text.
#include "typeconv/converter.hpp"

#include <algorithm>

#include "typeconv/log_type.hpp"
#include "typeconv/time_zone.hpp"
#include "typeconv/values/identifier.hpp"
#include "typeconv/values/number.hpp"
#include "typeconv/values/writer.hpp"
#include "typeconv/witness.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::TypeKind;

constexpr schema::ServerVersion any_mariadb{schema::Flavor::mariadb, 110500};  // holds the most times

// Only a TIMESTAMP that meets another type has anything to do with the zone.
std::shared_ptr<const TimeZone> zone_between(const ColumnType& source, const ColumnType& replica,
                                             const Target& target) {
  const bool needs_zone = (source.kind == TypeKind::timestamp) != (replica.kind == TypeKind::timestamp);
  return needs_zone && target.time_zone ? target.time_zone() : std::make_shared<const TimeZone>();
}

// Whether each string fits as it is, but for its length prefix.
bool keeps_strings(const ColumnType& source, const ColumnType& replica) {
  if (!source.is_string() || !replica.is_string() || source.compressed || replica.compressed) return false;
  const Codec& from = codec_of(source);
  const Codec& to = codec_of(replica);
  const bool is_wider_utf8 = from.form() == Form::utf8 && &to == &Codec::utf8mb4();
  if (&from != &to && !is_wider_utf8) return false;
  const bool source_is_padded = source.kind == TypeKind::fixed_string;
  const bool replica_is_padded = replica.kind == TypeKind::fixed_string;
  if (from.is_binary() ? source_is_padded != replica_is_padded : replica_is_padded && !source_is_padded)
    return false;
  const Capacity needed = capacity_of(source);
  const Capacity capacity = capacity_of(replica);
  return needed.bytes <= capacity.bytes && std::min(needed.characters, needed.bytes) <= capacity.characters;
}

// Whether the replica has the source's labels in their places.
bool keeps_positions(const ColumnType& source, const ColumnType& replica) {
  return source.has_labels() && source.kind == replica.kind && log_type_of(source) == log_type_of(replica) &&
         codec_of(source).is_binary() == codec_of(replica).is_binary() &&
         std::ranges::mismatch(source.labels, replica.labels).in1 == source.labels.end();
}

}  // namespace

class Converter::Route {
 public:
  Route(ColumnType source, ColumnType replica, const Target& target)
      : source_{std::move(source)},
        replica_{std::move(replica)},
        version_{target.version},
        zone_{zone_between(source_, replica_, target)},
        writer_{replica_, {version_, zone_.get()}},
        prefix_bytes_{width_of(log_type_of(replica_)).prefix_bytes},
        path_{choose_path()} {
    if (path_ == &Route::resize_integer) range_ = range_of(replica_);
  }

  Loss convert(Bytes value, Buffer& out) const { return (this->*path_)(value, out); }
  [[nodiscard]] bool copies() const { return path_ == &Route::copy; }

 private:
  using Path = Loss (Route::*)(Bytes, Buffer&) const;

  [[nodiscard]] Path choose_path() const {
    if (have_same_values(source_, replica_) && log_type_of(source_) == log_type_of(replica_))
      return &Route::copy;
    if (keeps_positions(source_, replica_)) return &Route::copy;
    if (keeps_strings(source_, replica_)) {
      return width_of(log_type_of(source_)).prefix_bytes == prefix_bytes_ ? &Route::copy
                                                                          : &Route::change_prefix;
    }
    if (source_.kind == TypeKind::integer && replica_.kind == TypeKind::integer)
      return &Route::resize_integer;
    const Family from = family_of(source_);
    const Family to = family_of(replica_);
    if (from == Family::number && to == Family::number) return &Route::convert_number;
    if (source_.kind == TypeKind::enumeration && replica_.kind == TypeKind::enumeration)
      return &Route::convert_enum;
    if (from == Family::temporal) return &Route::convert_moment;
    if (to == Family::string) {
      if (source_.kind == TypeKind::bit && replica_.kind == TypeKind::long_string)
        return &Route::convert_bits;
      if (from == Family::identifier && is_binary_string(replica_)) return &Route::convert_identifier;
      if (from == Family::labels && is_binary_string(replica_)) return &Route::convert_label_bytes;
      if (source_.kind == TypeKind::fixed_string && replica_.kind == TypeKind::fixed_string &&
          is_binary_string(source_) && is_binary_string(replica_)) {
        return &Route::resize_binary;
      }
    }
    return &Route::convert_text;
  }

  Loss copy(Bytes value, Buffer& out) const {
    append(value, out);
    return Loss::none;
  }

  Loss change_prefix(Bytes value, Buffer& out) const {
    const Bytes payload = payload_of(value);
    append_little(payload.size(), prefix_bytes_, out);
    return copy(payload, out);
  }

  Loss resize_integer(Bytes value, Buffer& out) const {
    const Integer number = read_integer(source_, value);
    const Integer clamped = std::clamp(number, range_.least, range_.greatest);
    append_little(static_cast<std::uint64_t>(clamped), replica_.length, out);
    return clamped == number ? Loss::none : Loss::clamped;
  }

  // Between two BINARY types, zeros at the end are only padding.
  Loss resize_binary(Bytes value, Buffer& out) const {
    const Bytes bytes = payload_of(value);
    writer_.store({bytes, &Codec::binary()}, out);
    return bytes.find_first_not_of('\0', replica_.length) == Bytes::npos ? Loss::none : Loss::cut;
  }

  Loss convert_number(Bytes value, Buffer& out) const {
    switch (source_.kind) {
      case TypeKind::decimal:
        return store_number(replica_, Decimal::unpack(value, static_cast<int>(source_.length), source_.scale),
                            version_, out);
      case TypeKind::float32:
      case TypeKind::float64: return store_number(replica_, Real{read_real(value), &source_}, version_, out);
      default: return store_number(replica_, read_integer(source_, value), out);
    }
  }

  Loss convert_moment(Bytes value, Buffer& out) const {
    Moment moment = read_moment(source_, value);
    const Loss loss = source_.kind == TypeKind::timestamp ? move_to_zone(moment, *zone_) : Loss::none;
    if (!replica_.is_string()) return first_of(loss, store_moment(replica_, moment, version_, *zone_, out));
    Buffer text;
    append_moment(moment, source_.kind, source_.scale, text);
    return first_of(loss, writer_.store({view(text), &Codec::utf8mb4()}, out));
  }

  // The value for an unknown label reads as '', but is not a label '' that the replica may have.
  Loss convert_enum(Bytes value, Buffer& out) const {
    if (load_little(value.data(), value.size()) != 0) return convert_text(value, out);
    append_little(0, log_type_of(replica_).length, out);
    return Loss::none;
  }

  // BIT goes into BLOB and TEXT as its bytes, though into shorter strings as a number.
  Loss convert_bits(Bytes value, Buffer& out) const { return writer_.store({value, &Codec::binary()}, out); }

  Loss convert_identifier(Bytes value, Buffer& out) const {
    Buffer scratch;
    return writer_.store({read_string(storage_of_identifier(source_.kind), value, scratch), &Codec::binary()},
                         out);
  }

  // A label's bytes are those of its column's character set.
  Loss convert_label_bytes(Bytes value, Buffer& out) const {
    thread_local Buffer labels;
    thread_local Buffer bytes;
    bytes.clear();
    const Loss loss = transcode(read_labels(source_, value, labels), codec_of(source_), {}, version_, bytes);
    return first_of(loss, writer_.store({view(bytes), &Codec::binary()}, out));
  }

  Loss convert_text(Bytes value, Buffer& out) const {
    thread_local Buffer scratch;
    Loss loss = Loss::none;
    const Text text = read_as_text(source_, value, version_, scratch, loss);
    return first_of(loss, writer_.store(text, out, source_.has_labels()));
  }

  ColumnType source_;
  ColumnType replica_;
  schema::ServerVersion version_;
  std::shared_ptr<const TimeZone> zone_;
  TextWriter writer_;
  std::uint8_t prefix_bytes_;
  Path path_;
  IntegerRange range_{};
};

std::string_view to_string(Loss loss) {
  constexpr std::array<std::string_view, 7> names{"none",     "clamped", "rounded",   "cut",
                                                  "replaced", "null",    "unstorable"};
  return names.at(static_cast<std::size_t>(loss));
}

Converter::Converter(const ColumnType& source, const ColumnType& replica, const Target& target)
    : route_{std::make_shared<const Route>(source, replica, target)} {}

Loss Converter::convert(Bytes value, Buffer& out) const { return route_->convert(value, out); }

bool Converter::copies() const { return route_->copies(); }

std::optional<std::string> null_substitute(const ColumnType& type, const Target& /*target*/) {
  // A TIMESTAMP gets zero too. ALTER TABLE gives it the time at which it runs, which no second run could
  // repeat.
  if (type.kind == TypeKind::enumeration) return std::string(log_type_of(type).length, '\0');
  return implicit_default(type);
}

std::optional<std::string> implicit_default(const ColumnType& type) {
  if (type.kind == TypeKind::geometry) return std::nullopt;
  Buffer value;
  if (type.kind == TypeKind::enumeration) {
    append_little(1, log_type_of(type).length, value);
  } else if (family_of(type) == Family::number) {
    store_number(type, 0, value);
  } else if (family_of(type) == Family::temporal) {
    write_moment(type, {}, value);
  } else {  // no labels, or no bytes, which for JSON means null
    const Width width = width_of(log_type_of(type));
    append_little(0, width.prefix_bytes + width.fixed_bytes, value);
  }
  return fmt::to_string(value);
}

std::optional<std::string> encode_default(const ColumnType& type, std::string_view text) {
  const bool is_bytes = type.charset == schema::binary_charset();
  Buffer value;
  const Loss loss = TextWriter{type, utc_syntax(any_mariadb)}.store(
      {text, is_bytes ? &Codec::binary() : &Codec::utf8mb4()}, value, true);
  if (loss == Loss::unstorable) return std::nullopt;
  // A definition may spell a default otherwise than the column shows it: 0.1 for a FLOAT, 'a' for BINARY(4).
  if (loss == Loss::none || loss == Loss::rounded) return fmt::to_string(value);
  Buffer scratch;
  Loss ignored = Loss::none;
  const Text stored = read_as_text(type, view(value), any_mariadb, scratch, ignored);
  const Bytes padding = is_bytes ? Bytes{"\0", 1} : " ";
  const auto trimmed = [padding](Bytes bytes) {
    return bytes.substr(0, bytes.find_last_not_of(padding) + 1);
  };
  Buffer utf8;
  if (trimmed(is_bytes ? stored.bytes : as_utf8(stored, utf8, ignored)) == trimmed(text))
    return fmt::to_string(value);
  return std::nullopt;
}

bool is_well_formed(Bytes text, const schema::Charset& charset) {
  const Codec& codec = Codec::of(charset);
  if (codec.extends_ascii() && is_ascii(text)) return true;
  while (!text.empty()) {
    const Character character = codec.decode(text);
    if (character.bytes == 0) return false;
    text.remove_prefix(character.bytes);
  }
  return true;
}

bool append_utf8(Bytes text, const schema::Charset& charset, Buffer& out) {
  const Codec& codec = Codec::of(charset);
  const bool as_bytes = codec.form() == Form::utf8;  // to have them tested
  return transcode({text, as_bytes ? &Codec::binary() : &codec}, Codec::utf8mb4(), {}, any_mariadb, out) ==
         Loss::none;
}

}  // namespace rowcast::typeconv
