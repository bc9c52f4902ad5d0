#include "typeconv/assumed_type.hpp"

#include <algorithm>
#include <cstring>

#include "typeconv/render.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::TypeKind;

constexpr std::string_view ask_for_schema = "give the source's definitions with --source-schema or --source";

// MariaDB logs these as BINARY.
bool is_packed_address(const ColumnType& type) {
  return type.kind == TypeKind::uuid || type.kind == TypeKind::inet4 || type.kind == TypeKind::inet6;
}

std::uint64_t little_endian(Bytes value) {
  std::uint64_t number = 0;
  std::memcpy(&number, value.data(), std::min(value.size(), sizeof number));
  return number;
}

}  // namespace

AssumedType::AssumedType(const SourceColumn& source, const schema::Column& replica, const Policy& policy,
                         const Target& target)
    : column_{replica.name},
      type_{known_type(source)},
      prefix_bytes_{width_of(source.log_type).prefix_bytes} {
  if (source.definition) return;
  const ColumnType& partner = replica.type;
  replica_type_ = to_sql(partner);
  const bool same_layout = source.log_type == log_type_of(partner);
  const bool may_be_binary = source.charset == nullptr || source.charset == schema::binary_charset();

  if (same_layout && is_packed_address(partner) && may_be_binary) {
    type_ = partner;
  } else if (type_.kind == TypeKind::integer && !source.is_unsigned) {
    assume_sign(partner, policy);
  } else if (type_.is_string() && source.charset == nullptr) {
    assume_charset(source.log_type, partner);
  } else if (type_.has_labels() && !source.labels) {
    assume_labels(source.log_type, partner);
  } else if (type_.kind == TypeKind::vector && partner.kind == TypeKind::vector && !source.dimensions) {
    type_ = partner;
  }
  if (type_.has_labels() && type_.charset == nullptr) type_.charset = schema::utf8mb4_charset();

  // A log never has a float's (M,D) or an SRID, and may lack a real number's sign and a geometry's subtype.
  const ColumnType supertype = type_;
  if (type_.is_fractional() && partner.is_fractional() && !source.is_unsigned)
    type_.is_unsigned = partner.is_unsigned;
  if (type_.kind == partner.kind && type_.is_fractional() && type_.kind != TypeKind::decimal) {
    type_.length = partner.length;
    type_.scale = partner.scale;
  }
  if (type_.kind == TypeKind::geometry && partner.kind == TypeKind::geometry) {
    type_.geometry = source.geometry.value_or(partner.geometry);
    type_.srid = partner.srid;
  }
  if (type_ != supertype) {
    from_supertype_ = std::make_shared<const Converter>(supertype, type_, target);
    test_ = Test::subtype;
  }
}

void AssumedType::assume_sign(const ColumnType& replica, const Policy& policy) {
  const bool same_width = replica.kind == TypeKind::integer && replica.length == type_.length;
  if (!same_width && (policy.all_signed || policy.all_unsigned)) {
    type_.is_unsigned = !policy.all_signed;
    return;
  }
  type_.is_unsigned = replica.is_unsigned || replica.kind == TypeKind::bit;
  assumptions_.emplace_back("signs");
  if (!same_width) test_ = Test::top_bit;
}

void AssumedType::assume_charset(LogType logged, const ColumnType& replica) {
  const schema::Charset* charset = replica.charset;
  if (replica.kind == TypeKind::json) charset = schema::utf8mb4_charset();
  if (charset == nullptr) charset = schema::find_charset("ascii");  // numbers and dates need no more
  assumptions_.emplace_back("character sets");

  if (type_.kind != TypeKind::long_string && replica.charset != nullptr) {
    // 20 bytes against a utf8mb4 VARCHAR(20) is more likely latin1 than a VARCHAR(5). Two bytes a character
    // is left to the values to show: a length that doubles is the commonest of promotions.
    const std::uint32_t bytes = type_.length;
    const bool has_length = replica.kind == TypeKind::fixed_string || replica.kind == TypeKind::var_string;
    const auto explains = [&](std::uint32_t width) { return has_length && bytes == replica.length * width; };
    if (bytes % charset->max_bytes != 0 ||
        (!explains(charset->max_bytes) && (explains(1) || explains(3) || explains(4)))) {
      refuse(fmt::format(
          "the log gives no character set, and the source's length of {} bytes points to another", bytes));
    }
  }
  if (replica.kind == TypeKind::json && type_.kind != TypeKind::long_string) {
    const std::uint32_t bytes = type_.length;
    if (bytes % charset->max_bytes != 0) refuse("the log gives no character set, and it cannot be utf8mb4");
  }
  type_ = column_type_of(logged, charset);
  if (charset == schema::binary_charset()) return;
  // Any bytes are well-formed latin1, and a TEXT column's length tells nothing, so look for UTF-8 instead.
  const bool takes_any_bytes = charset->max_bytes == 1 && charset->name != "ascii";
  if (!takes_any_bytes) test_ = Test::well_formed;
  if (takes_any_bytes && logged != log_type_of(replica)) test_ = Test::not_utf8;
  if (takes_any_bytes && type_.kind == TypeKind::long_string) test_ = Test::not_utf8;
}

void AssumedType::assume_labels(LogType logged, const ColumnType& replica) {
  if (type_.kind == replica.kind) {
    const std::size_t most =
        type_.kind == TypeKind::set ? 8 * logged.length : (1U << (8 * logged.length)) - 1;
    type_ = replica;
    type_.labels.resize(std::min(type_.labels.size(), most));
  }
  if (type_.kind != replica.kind || log_type_of(type_) != logged) {
    refuse("the log does not give the source's ENUM or SET labels");
  }
  assumptions_.emplace_back("labels");
  test_ = Test::label_count;
}

void AssumedType::test(Bytes value, Buffer& scratch) const {
  const Bytes content = value.substr(prefix_bytes_);
  switch (test_) {
    case Test::none: return;
    case Test::top_bit:
      if (static_cast<signed char>(value.back()) < 0) {
        ColumnType signed_type = type_;
        signed_type.is_unsigned = false;
        throw Refusal{
            fmt::format("column {}: the log does not say whether the source's {} is unsigned, so the "
                        "value for the replica's {} may be {} or {}",
                        schema::quote_name(column_), to_sql(signed_type), replica_type_,
                        display(signed_type, value), little_endian(value)),
            fmt::format("{}, or add ALL_SIGNED or ALL_UNSIGNED to --slave-type-conversions", ask_for_schema)};
      }
      return;
    case Test::well_formed:
      if (!type_.compressed && !is_well_formed(content, *type_.charset)) {
        refuse(fmt::format("the log gives no character set, and {} is not {}",
                           display(column_type_of(log_type_of(type_), schema::binary_charset()), value),
                           type_.charset->name));
      }
      return;
    case Test::not_utf8:
      if (!type_.compressed && is_well_formed(content, *schema::utf8mb4_charset()) &&
          std::ranges::any_of(content, [](char byte) { return static_cast<signed char>(byte) < 0; })) {
        refuse(fmt::format("the log gives no character set, and {} looks like UTF-8", display(type_, value)));
      }
      return;
    case Test::label_count: {
      const std::uint64_t number = little_endian(value);
      const std::size_t labels = type_.labels.size();
      if (type_.kind == TypeKind::set ? labels < 64 && (number >> labels) != 0 : number > labels) {
        refuse(
            fmt::format("the log gives no labels, and the value {} needs more than the replica has", number));
      }
      return;
    }
    case Test::subtype: {
      const std::size_t used = scratch.size();
      const Loss loss = from_supertype_->convert(value, scratch);
      scratch.resize(used);
      if (loss != Loss::none) {
        refuse(fmt::format("the log gives only part of the source's type, and {} is no {}",
                           display(type_, value), to_sql(type_)));
      }
    }
  }
}

void AssumedType::refuse(std::string_view evidence) const {
  throw Refusal{
      fmt::format("column {}, {} on the replica: {}", schema::quote_name(column_), replica_type_, evidence),
      std::string{ask_for_schema}};
}

}  // namespace rowcast::typeconv
