#include "typeconv/witness.hpp"

#include <algorithm>
#include <cfloat>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "typeconv/converter.hpp"
#include "typeconv/log_type.hpp"
#include "typeconv/time_zone.hpp"
#include "typeconv/values/ascii.hpp"
#include "typeconv/values/identifier.hpp"
#include "typeconv/values/json_binary.hpp"
#include "typeconv/values/number.hpp"
#include "typeconv/values/writer.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::GeometryKind;
using schema::TypeKind;
using Values = std::vector<std::string>;

constexpr std::size_t point_bytes = 16;

// Collects the values that a function appends to a buffer.
template <typename Write>
void add(Values& values, Write write) {
  Buffer value;
  write(value);
  values.push_back(fmt::to_string(value));
}

void add_text(Values& values, const ColumnType& type, Bytes text, const Codec& codec = Codec::utf8mb4()) {
  add(values, [&](Buffer& out) { TextWriter{type, utc_syntax({})}.store({text, &codec}, out); });
}

Values hard_integers(const ColumnType& type) {
  const IntegerRange range = range_of(type);
  Values values;
  for (const Integer number : {range.greatest, range.least, range.greatest - 1, Integer{1}}) {
    add(values, [&](Buffer& out) { store_number(type, number, out); });
  }
  return values;
}

// Where a binary fraction is too coarse for the last digit, one in a run of neighbours at the top shows it.
Values hard_decimals(const ColumnType& type) {
  const auto precision = static_cast<int>(type.length);
  std::string digits(precision, '9');
  Values values;
  for (int tail = 99; tail >= 60; --tail) {
    digits.back() = static_cast<char>('0' + tail % 10);
    if (precision > 1) digits[precision - 2] = static_cast<char>('0' + tail / 10);
    add_text(values, type, fmt::format("{}e-{}", digits, type.scale));
    if (tail == 99) add_text(values, type, fmt::format("-{}e-{}", digits, type.scale));
  }
  add_text(values, type, fmt::format("1e-{}", type.scale));
  return values;
}

Values hard_reals(const ColumnType& type) {
  Values values = type.length != 0 ? hard_decimals(type) : Values{};
  // The last two are the longest as text, with an exponent and without.
  for (const double number : {DBL_MAX, 1.0 / 3, 1234567.0, 1.2345678901234567e-300, 1.2345678901234568e-15}) {
    for (const double sign : {1, -1}) {
      add(values, [&](Buffer& out) { store_number(type, Real{sign * number, &type}, {}, out); });
    }
  }
  return values;
}

Values hard_moments(const ColumnType& type, const ColumnType& replica, const Target& target) {
  const std::uint32_t fraction = 1'000'000 - power_of_ten(microsecond_digits - type.scale);
  std::vector<Moment> moments;
  if (type.kind == TypeKind::time) {
    moments = {{0, 0, 0, 838, 59, 58, fraction, true}};
  } else if (type.kind == TypeKind::timestamp) {
    moments = {Moment::at(last_timestamp({}), fraction)};
    if (replica.kind != TypeKind::timestamp && target.time_zone) {
      if (const auto instant = target.time_zone()->repeated_instant())
        moments.push_back(Moment::at(*instant, 0));
    }
  } else {
    moments = {{9999, 12, 31, 23, 59, 59, fraction}};
  }
  Values values;
  for (const Moment& moment : moments) add(values, [&](Buffer& out) { write_moment(type, moment, out); });
  return values;
}

Values hard_labels(const ColumnType& type) {
  const std::size_t bytes = log_type_of(type).length;
  const bool is_set = type.kind == TypeKind::set;
  Values values;
  const auto add_number = [&](std::uint64_t number) {
    add(values, [&](Buffer& out) { append_little(number, bytes, out); });
  };
  for (std::size_t index = 0; index < type.labels.size(); ++index)
    add_number(is_set ? std::uint64_t{1} << index : index + 1);
  if (is_set) add_number(~std::uint64_t{0} >> (64 - type.labels.size()));
  add_number(0);
  return values;
}

// The simplest geometry of a kind, with its points at the origin.
std::string well_known_binary(GeometryKind kind) {
  const auto counted = [](char count) { return count + std::string(3, '\0'); };
  const std::string header = '\1' + counted(static_cast<char>(kind));
  switch (kind) {
    case GeometryKind::point: return header + std::string(point_bytes, '\0');
    case GeometryKind::linestring: return header + counted(2) + std::string(2 * point_bytes, '\0');
    case GeometryKind::polygon: return header + counted(1) + counted(4) + std::string(4 * point_bytes, '\0');
    case GeometryKind::collection: return header + counted(0);
    default:
      return header + counted(1) + well_known_binary(static_cast<GeometryKind>(static_cast<int>(kind) - 3));
  }
}

std::string geometry_value(std::uint32_t srid, Bytes binary) {
  Buffer value;
  append_little(4 + binary.size(), 4, value);
  append_little(srid, 4, value);
  append(binary, value);
  return fmt::to_string(value);
}

Values hard_geometries(const ColumnType& type) {
  constexpr std::uint32_t wgs84 = 4326;
  Values values;
  for (int number = 1; number <= static_cast<int>(GeometryKind::collection); ++number) {
    const auto kind = static_cast<GeometryKind>(number);
    if (type.geometry != GeometryKind::any && type.geometry != kind) continue;
    for (const std::uint32_t srid : {0U, wgs84})
      values.push_back(geometry_value(type.srid.value_or(srid), well_known_binary(kind)));
  }
  return values;
}

// Their lengths are left to find_long_witness.
Values hard_strings(const ColumnType& type, const ColumnType& replica) {
  Values values;
  for (const Bytes text : {"a ", " ", "x", "", "\x7f"}) add_text(values, type, text);
  if (type.kind == TypeKind::fixed_string) add_text(values, type, std::string(type.length, ' '));  // unpadded
  if (is_binary_string(type)) add_text(values, type, "\xdc\xdc\xff\xff\xff", Codec::binary());
  if (replica.has_labels()) add_text(values, type, std::string(256, 'x'));  // longer than any label
  return values;
}

Values hard_values(const ColumnType& type, const ColumnType& replica, const Target& target) {
  Values values;
  switch (family_of(type)) {
    case Family::number:
      if (type.kind == TypeKind::decimal) return hard_decimals(type);
      return type.is_float() ? hard_reals(type) : hard_integers(type);
    case Family::temporal: return hard_moments(type, replica, target);
    case Family::string: return hard_strings(type, replica);
    case Family::labels: return hard_labels(type);
    case Family::geometry: return hard_geometries(type);
    case Family::json: add_text(values, type, "1"); break;
    case Family::vector:
      for (const std::size_t count : {type.length, 1U})
        add_text(values, type, std::string(count * sizeof(float), '\x40'), Codec::binary());
      break;
    case Family::identifier:
      add_text(values, type, std::string(storage_of_identifier(type.kind).length, '\xff'), Codec::binary());
      break;
  }
  return values;
}

// A character in the source's bytes, and its length on the replica: 0 if it has none there.
struct Sample {
  std::string character;
  std::size_t replica_bytes;
};

// One character for each pair of lengths that occurs. Codes that stand for no character are left out: they
// are no part of a type's range, and each is reported as it comes.
const std::vector<Sample>& samples(const Codec& from, const Codec& to) {
  static std::mutex mutex;
  static std::map<std::pair<const Codec*, const Codec*>, std::vector<Sample>> known;
  const std::scoped_lock lock{mutex};
  std::vector<Sample>& found = known[{&from, &to}];
  if (!found.empty()) return found;
  std::array<std::array<bool, longest_character_bytes + 1>, longest_character_bytes + 1> seen{};
  std::array<char, longest_character_bytes> source{};
  std::array<char, longest_character_bytes> replica{};
  const auto sample = [&](char32_t code_point) {
    const std::size_t bytes = from.encode(code_point, source.data());
    if (bytes == 0 || is_surrogate(code_point) || code_point == replacement_character) return;
    const std::size_t replica_bytes =
        &from == &to || to.is_binary() ? bytes : to.encode(code_point, replica.data());
    if (!std::exchange(seen[bytes][replica_bytes], true))
      found.push_back({{source.data(), bytes}, replica_bytes});
  };
  for (const char32_t legible : {U'x', U'é', U'€', U'😀'}) sample(legible);
  for (char32_t code_point = 1; code_point <= 0xffff; ++code_point) sample(code_point);
  return found;
}

// The shortest run of one character that the source holds and the replica does not.
std::optional<Witness> find_lost_run(const Codec& from, Capacity held, const ColumnType& replica) {
  const Codec& to = codec_of(replica);
  const Capacity capacity = capacity_of(replica);
  for (const Sample& sample : samples(from.is_binary() ? to : from, to)) {
    const std::size_t bytes = sample.character.size();
    const std::size_t most = std::min(held.characters / (from.is_binary() ? bytes : 1),
                                      std::min(held.bytes, longest_value_bytes) / bytes);
    const std::size_t fitting =
        sample.replica_bytes == 0 ? 0 : std::min(capacity.characters, capacity.bytes / sample.replica_bytes);
    if (most > fitting) return Witness{sample.character, fitting + 1};
  }
  return std::nullopt;
}

std::optional<Witness> find_long_witness(const ColumnType& source, const ColumnType& replica) {
  if (!replica.is_string()) return std::nullopt;
  if (source.is_string()) return find_lost_run(codec_of(source), capacity_of(source), replica);
  if (source.kind == TypeKind::json) return find_lost_run(Codec::utf8mb4(), {}, replica);
  const std::size_t capacity = capacity_of(replica).bytes;
  if (source.kind != TypeKind::geometry || source.geometry == GeometryKind::point ||
      capacity >= longest_value_bytes) {
    return std::nullopt;
  }
  return Witness{std::string(point_bytes, '\0'), capacity / point_bytes + 4};
}

// A geometry of this kind with at least so many points.
std::string long_well_known_binary(GeometryKind kind, std::size_t points) {
  Buffer binary;
  const auto start = [&binary](GeometryKind part, std::size_t count) {
    binary.push_back('\1');
    append_little(static_cast<std::uint64_t>(part), 4, binary);
    append_little(count, 4, binary);
  };
  if (kind == GeometryKind::multipoint) {
    start(kind, points);
    for (std::size_t index = 0; index < points; ++index)
      append(well_known_binary(GeometryKind::point), binary);
    return fmt::to_string(binary);
  }
  if (kind > GeometryKind::multipoint) start(kind, 1);
  if (kind == GeometryKind::polygon || kind == GeometryKind::multipolygon) {
    start(GeometryKind::polygon, 1);
    append_little(points, 4, binary);
  } else {
    start(GeometryKind::linestring, points);
  }
  return fmt::to_string(binary) + std::string(points * point_bytes, '\0');
}

}  // namespace

bool have_same_values(const ColumnType& one, const ColumnType& other) {
  const auto range = [](const ColumnType& type) {
    return std::tie(type.kind, type.length, type.scale, type.is_unsigned, type.geometry, type.srid,
                    type.charset, type.labels);
  };
  // COMPRESSED takes a byte from a BLOB.
  return range(one) == range(other) &&
         (one.kind != TypeKind::long_string || one.compressed == other.compressed);
}

std::string Witness::value(const ColumnType& source) const {
  if (repeats == 0) return unit;
  if (source.kind == TypeKind::geometry)
    return geometry_value(source.srid.value_or(0), long_well_known_binary(source.geometry, repeats));
  std::string run;
  for (std::size_t index = 0; index < repeats; ++index) run += unit;
  Buffer value;
  if (source.kind == TypeKind::json) {
    Buffer body;
    append_json_string_body(run, body);
    append_json_document({JsonType::string, view(body)}, value);
  } else {
    StringWriter{source, {}}.store({run, &codec_of(source)}, value);
  }
  return fmt::to_string(value);
}

std::optional<Witness> find_witness(const ColumnType& source, const ColumnType& replica,
                                    const Target& target) {
  const Converter converter{source, replica, target};
  if (converter.copies()) return std::nullopt;
  Buffer out;
  for (std::string& value : hard_values(source, replica, target)) {
    out.clear();
    if (converter.convert(value, out) != Loss::none) return Witness{std::move(value)};
  }
  return find_long_witness(source, replica);
}

}  // namespace rowcast::typeconv
