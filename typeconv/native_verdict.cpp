// Which pairs a native applier accepts.

#include "typeconv/native_applier.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::Flavor;
using schema::TypeKind;

template <typename Size>
Verdict by_size(const Size& source, const Size& replica) {
  if (source == replica) return Verdict::identical;
  return source < replica ? Verdict::non_lossy : Verdict::lossy;
}

Verdict real_verdict(const ColumnType& source, const ColumnType& replica) {
  if (source.kind != replica.kind) {
    if (source.kind == TypeKind::decimal || replica.kind == TypeKind::decimal) return Verdict::lossy;
    // The servers compare display widths, and the log does not give the source's.
    const auto usual_width = [](const ColumnType& type) {
      return type.kind == TypeKind::float32 ? 12U : 22U;
    };
    return usual_width(source) <= (replica.length != 0 ? replica.length : usual_width(replica))
               ? Verdict::non_lossy
               : Verdict::lossy;
  }
  if (source.kind != TypeKind::decimal) return Verdict::identical;
  return by_size(std::pair{source.length, source.scale}, std::pair{replica.length, replica.scale});
}

Verdict string_verdict(const ColumnType& source, const ColumnType& replica) {
  const bool same_layout = source.kind == replica.kind && source.compressed == replica.compressed;
  std::uint64_t room = capacity_bytes(replica);
  // Against CHAR and VARCHAR, the servers take a TEXT's limit in bytes for one in characters.
  if (source.kind != replica.kind && replica.kind == TypeKind::long_string)
    room *= replica.charset->max_bytes;
  const Verdict verdict = by_size(capacity_bytes(source), room);
  return verdict == Verdict::identical && !same_layout ? Verdict::non_lossy : verdict;
}

Verdict fraction_verdict(const ColumnType& source, const ColumnType& replica) {
  if (source.old_temporal != replica.old_temporal)
    return source.scale <= replica.scale ? Verdict::identical : Verdict::lossy;
  if (source.scale == 0) return Verdict::identical;
  return by_size(fraction_bytes(source), fraction_bytes(replica));
}

// MariaDB logs its UUID and INET types as BINARY.
ColumnType as_logged(const ColumnType& type) {
  if (type.kind != TypeKind::uuid && type.kind != TypeKind::inet4 && type.kind != TypeKind::inet6)
    return type;
  return {.kind = TypeKind::fixed_string,
          .length = type.kind == TypeKind::inet4 ? 4U : 16U,
          .charset = schema::binary_charset()};
}

}  // namespace

std::uint64_t capacity_bytes(const ColumnType& type) {
  if (type.kind == TypeKind::long_string) return (std::uint64_t{1} << (8 * type.length)) - 1;
  return std::uint64_t{type.length} * type.charset->max_bytes;
}

Verdict native_verdict(const ColumnType& source, const ColumnType& replica, Flavor flavor) {
  if (const ColumnType logged = as_logged(source);
      logged.kind != source.kind || as_logged(replica).kind != replica.kind) {
    if (logged.kind == TypeKind::fixed_string && log_type_of(logged) == log_type_of(as_logged(replica)))
      return Verdict::identical;
    return replica.is_string() ? string_verdict(logged, replica) : Verdict::impossible;
  }
  if (source.is_string() && replica.is_string()) return string_verdict(source, replica);
  if (source.is_fractional() && replica.is_fractional()) return real_verdict(source, replica);
  if (flavor == Flavor::mariadb && source.kind == TypeKind::date && replica.kind == TypeKind::datetime)
    return Verdict::non_lossy;
  if (flavor == Flavor::mariadb && source.kind == TypeKind::datetime && replica.kind == TypeKind::date)
    return Verdict::lossy;
  if (source.kind != replica.kind) return Verdict::impossible;
  switch (source.kind) {
    case TypeKind::integer:
    case TypeKind::bit: return by_size(source.length, replica.length);
    case TypeKind::enumeration:
    case TypeKind::set: return by_size(log_type_of(source).length, log_type_of(replica).length);
    case TypeKind::time:
    case TypeKind::datetime:
    case TypeKind::timestamp: return fraction_verdict(source, replica);
    default: return Verdict::identical;
  }
}

Pairing native_pairing(const schema::Table& source, const schema::Table& replica,
                       schema::ServerVersion version) {
  const auto placed_columns = [&](const schema::Table& table, const schema::Table& other) {
    std::vector<std::size_t> columns;
    const bool own_key =
        version.is_mysql_from(80030) && has_generated_key(table) && !has_generated_key(other);
    for (std::size_t i = own_key ? 1 : 0; i < table.columns.size(); ++i) {
      if (version.is_mariadb() || table.columns[i].role != schema::ColumnRole::index_helper)
        columns.push_back(i);
    }
    return columns;
  };
  const std::vector<std::size_t> from = placed_columns(source, replica);
  const std::vector<std::size_t> to = placed_columns(replica, source);
  Pairing pairing(replica.columns.size());
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) pairing[to[i]] = from[i];
  return pairing;
}

}  // namespace rowcast::typeconv
