#pragma once

#include "schema/column_type.hpp"
#include "schema/server_version.hpp"
#include "typeconv/byte_order.hpp"
#include "typeconv/loss.hpp"
#include "typeconv/values/decimal.hpp"

// Integers, BIT, YEAR, DECIMAL, FLOAT and DOUBLE.
namespace rowcast::typeconv {

struct IntegerRange {
  Integer least;
  Integer greatest;
};

// These two are for an integer, BIT or YEAR.
[[nodiscard]] IntegerRange range_of(const schema::ColumnType& type);
[[nodiscard]] inline Integer read_integer(const schema::ColumnType& type, Bytes value) {
  if (type.kind == schema::TypeKind::bit) return load_big(value.data(), value.size());
  const std::uint64_t number = load_little(value.data(), value.size());
  if (type.kind == schema::TypeKind::year) return number == 0 ? 0 : number + 1900;
  return type.is_unsigned ? Integer{number} : Integer{extend_sign(number, value.size())};
}

// Throws DamagedValue for an infinity or a NaN.
[[nodiscard]] double read_real(Bytes value);

// A FLOAT or DOUBLE. Its type says which other numbers stand for the same value: for a FLOAT, 0.1 does.
struct Real {
  double number;
  const schema::ColumnType* type;
};

// These append what ALTER TABLE stores in a column of any of these types.
Loss store_number(const schema::ColumnType& type, Integer number, Buffer& out);
Loss store_number(const schema::ColumnType& type, Decimal number, schema::ServerVersion version, Buffer& out);
Loss store_number(const schema::ColumnType& type, Real real, schema::ServerVersion version, Buffer& out);
Loss store_numeral(const schema::ColumnType& type, Bytes text, schema::ServerVersion version, Buffer& out);

// Appends a value as ALTER TABLE writes it into a string, which for a FLOAT is with six digits.
Loss append_numeral(const schema::ColumnType& type, Bytes value, schema::ServerVersion version, Buffer& out);

void append_integer(Integer number, Buffer& out);

constexpr int any_real_width = 40;

// The servers' notation for a DOUBLE: 0.001, 1e-16, 1.5e300. An exponent is also used to stay within `width`.
void append_real(double number, Buffer& out, int significant_digits = 0, int width = any_real_width);

}  // namespace rowcast::typeconv
