#include "typeconv/values/writer.hpp"

#include "typeconv/time_zone.hpp"
#include "typeconv/values/identifier.hpp"
#include "typeconv/values/json_text.hpp"
#include "typeconv/values/number.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::GeometryKind;
using schema::ServerVersion;
using schema::TypeKind;

Loss store_if(bool storable, Bytes bytes, Buffer& out) {
  if (!storable) return Loss::unstorable;
  append_little(bytes.size(), 4, out);
  append(bytes, out);
  return Loss::none;
}

// A geometry is its SRID and then well-known binary: a byte for the byte order, and the kind.
bool holds_geometry(const ColumnType& type, Bytes bytes, ServerVersion version) {
  if (bytes.size() < 9) return bytes.empty() && !type.srid;  // a new NOT NULL column leaves empty values
  if (type.srid && *type.srid != load_little(bytes.data(), 4)) return false;
  const auto kind = static_cast<GeometryKind>(bytes[5]);
  if (type.geometry == GeometryKind::collection)
    return kind >= GeometryKind::multipoint || version.is_mariadb();
  return type.geometry == GeometryKind::any || type.geometry == kind;
}

bool holds_vector(const ColumnType& type, Bytes bytes) {
  constexpr std::uint32_t exponent_bits = 0x7f800000;  // all set in an infinity or a NaN
  if (bytes.empty() || bytes.size() % sizeof(float) != 0 || bytes.size() / sizeof(float) > type.length)
    return false;
  for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(float)) {
    if ((load_little(bytes.data() + offset, sizeof(float)) & exponent_bits) == exponent_bits) return false;
  }
  return true;
}

}  // namespace

Family family_of(const ColumnType& type) {
  switch (type.kind) {
    case TypeKind::fixed_string:
    case TypeKind::var_string:
    case TypeKind::long_string: return Family::string;
    case TypeKind::enumeration:
    case TypeKind::set: return Family::labels;
    case TypeKind::date:
    case TypeKind::time:
    case TypeKind::datetime:
    case TypeKind::timestamp: return Family::temporal;
    case TypeKind::json: return Family::json;
    case TypeKind::geometry: return Family::geometry;
    case TypeKind::vector: return Family::vector;
    case TypeKind::uuid:
    case TypeKind::inet4:
    case TypeKind::inet6: return Family::identifier;
    default: return Family::number;
  }
}

Text read_as_text(const ColumnType& type, Bytes value, ServerVersion version, Buffer& scratch, Loss& loss) {
  scratch.clear();
  switch (family_of(type)) {
    case Family::string: return {read_string(type, value, scratch), &codec_of(type)};
    case Family::labels: return read_labels(type, value, scratch);
    case Family::geometry:
    case Family::vector: return {payload_of(value), &Codec::binary()};
    case Family::number: loss = append_numeral(type, value, version, scratch); break;
    case Family::temporal: append_moment(read_moment(type, value), type.kind, type.scale, scratch); break;
    case Family::json:
      print_json(value, version.number < 80000 ? JsonStyle::old_server : JsonStyle::server, scratch);
      break;
    case Family::identifier: append_identifier_text(type.kind, value, scratch); break;
  }
  return {view(scratch), &Codec::utf8mb4()};
}

TextWriter::TextWriter(const ColumnType& type, const MomentSyntax& syntax)
    : type_{type}, family_{family_of(type)}, syntax_{syntax} {
  if (family_ == Family::string) strings_.emplace(type, syntax.version);
  if (family_ == Family::identifier) strings_.emplace(storage_of_identifier(type.kind), syntax.version);
  if (family_ == Family::labels) labels_.emplace(type, syntax.version);
}

Loss TextWriter::store(Text text, Buffer& out, bool from_labels) const {
  if (labels_) return labels_->store(text, from_labels, out);
  if (strings_ && family_ == Family::string) return strings_->store(text, out);
  if (strings_ && text.codec->is_binary()) {  // the bytes of an identifier
    return text.bytes.size() == storage_of_identifier(type_.kind).length ? strings_->store(text, out)
                                                                         : Loss::unstorable;
  }
  if (family_ == Family::geometry)
    return store_if(holds_geometry(type_, text.bytes, syntax_.version), text.bytes, out);
  if (family_ == Family::vector) return store_if(holds_vector(type_, text.bytes), text.bytes, out);
  thread_local Buffer scratch;
  Loss loss = Loss::none;
  const Bytes utf8 = as_utf8(text, scratch, loss);
  return first_of(loss, store_parsed(utf8, out));
}

Loss TextWriter::store_parsed(Bytes utf8, Buffer& out) const {
  if (family_ == Family::number) return store_numeral(type_, utf8, syntax_.version, out);
  if (family_ == Family::json) return parse_json(utf8, syntax_.version, out);
  if (family_ == Family::identifier) return store_identifier(utf8, out);
  Moment moment;
  const Loss loss = parse_moment(utf8, type_.kind, syntax_, moment);
  return first_of(loss, store_moment(type_, moment, syntax_.version, *syntax_.zone, out));
}

Loss TextWriter::store_identifier(Bytes utf8, Buffer& out) const {
  Buffer bytes;
  if (!parse_identifier(type_.kind, utf8, bytes)) return Loss::unstorable;
  return store({view(bytes), &Codec::binary()}, out);
}

MomentSyntax utc_syntax(ServerVersion version) {
  static const TimeZone utc;
  return {version, &utc, true};
}

}  // namespace rowcast::typeconv
