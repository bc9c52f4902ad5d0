#include "typeconv/values/number.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "typeconv/values/ascii.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::ServerVersion;
using schema::TypeKind;

constexpr Integer least_signed = std::numeric_limits<std::int64_t>::min();

// Whether a real type is FLOAT(M,D) or DOUBLE(M,D).
bool has_fixed_scale(const ColumnType& type) { return type.length != 0; }

Loss unless(bool kept, Loss loss) { return kept ? Loss::none : loss; }

// std::pow may be a bit off.
double real_power_of_ten(int exponent) { return Decimal{1}.shifted(exponent).to_real(); }

struct FittedReal {
  double number;
  bool clamped;
};

// What a real type makes of a number. The arithmetic for (M,D) has to be the server's, down to its last bit.
FittedReal fit_real(const ColumnType& type, double number) {
  double greatest = type.kind == TypeKind::float32 ? FLT_MAX : DBL_MAX;
  if (type.is_unsigned && number < 0) return {0, true};
  if (has_fixed_scale(type)) {
    const double unit = real_power_of_ten(type.scale);
    greatest = std::min(greatest, real_power_of_ten(static_cast<int>(type.length) - type.scale) - 1 / unit);
    if (std::isfinite(number))
      number = std::floor(number) + std::rint((number - std::floor(number)) * unit) / unit;
  }
  const double fitted = std::clamp(number, -greatest, greatest);
  return {type.kind == TypeKind::float32 ? static_cast<float>(fitted) : fitted, fitted != number};
}

void write_real(const ColumnType& type, double number, Buffer& out) {
  if (type.kind == TypeKind::float32) {
    append_little(std::bit_cast<std::uint32_t>(static_cast<float>(number)), sizeof(float), out);
  } else {
    append_little(std::bit_cast<std::uint64_t>(number), sizeof(double), out);
  }
}

bool stands_for(double number, Real real) {
  return number == real.number || fit_real(*real.type, number).number == real.number;
}

// One and two digits are years from 1970 to 2069.
Loss store_year(Integer number, Buffer& out) {
  Integer year = number;
  if (number > 0 && number < 100) year += number < 70 ? 2000 : 1900;
  if (year < 1901 || year > 2155) year = 0;
  append_little(year == 0 ? 0 : static_cast<std::uint64_t>(year - 1900), 1, out);
  return unless(year == number, Loss::replaced);
}

Loss store_whole(const ColumnType& type, Integer number, bool rounded, Buffer& out) {
  return first_of(store_number(type, number, out), unless(!rounded, Loss::rounded));
}

// Leaves in `number` what it stores.
Loss store_packed(const ColumnType& type, Decimal& number, Buffer& out) {
  const auto precision = static_cast<int>(type.length);
  Loss loss = Loss::none;
  if (type.is_unsigned && number.is_negative()) {
    number = Decimal{0};
    loss = Loss::clamped;
  }
  if (number.round(type.scale)) loss = Loss::rounded;
  if (number.point() > precision - type.scale) {
    const bool negative = number.is_negative();
    number = Decimal::greatest(precision, type.scale);
    if (negative) number.negate();
    loss = Loss::clamped;
  }
  number.pack(precision, type.scale, out);
  return loss;
}

// Whether text is a number with nothing else to it: no blanks, no plus, no leading zeros.
bool is_plain_numeral(Bytes text) {
  take_one_of(text, "-");
  const Bytes whole = take_digits(text);
  return whole.size() == 1 || (whole.size() > 1 && whole.front() != '0');
}

// Whether the column shows its value as this very text, as YEAR and ZEROFILL do with leading zeros.
bool shows_as(const ColumnType& type, Bytes value, Bytes text, ServerVersion version) {
  Buffer shown;
  append_numeral(type, value, version, shown);
  return view(shown) == text;
}

Loss store_parsed(const ColumnType& type, Bytes text, const Decimal& number, ServerVersion version,
                  Buffer& out) {
  if (type.kind == TypeKind::year && number.integer_part() == 0 && number.scale() == 0) {
    // To YEAR, the text '0' is 2000, while '0000' and text without a number are the zero year.
    const bool has_number = text.find('0') < 2;
    store_number(type, has_number && text.size() != 4 ? 2000 : 0, out);
    return unless(text == "0000", Loss::replaced);
  }
  const bool cuts_fraction =
      type.kind == TypeKind::bit || (type.kind == TypeKind::integer && version.is_mariadb());
  if (cuts_fraction) return store_whole(type, number.integer_part(), number.scale() > 0, out);
  return store_number(type, number, version, out);
}

}  // namespace

IntegerRange range_of(const ColumnType& type) {
  if (type.kind == TypeKind::year) return {0, 2155};
  const Integer count = Integer{1} << (type.kind == TypeKind::bit ? type.length : 8 * type.length);
  if (type.kind == TypeKind::bit || type.is_unsigned) return {0, count - 1};
  return {-count / 2, count / 2 - 1};
}

double read_real(Bytes value) {
  const std::uint64_t bits = load_little(value.data(), value.size());
  const double number = value.size() == sizeof(float) ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                                      : std::bit_cast<double>(bits);
  if (!std::isfinite(number)) throw DamagedValue{"a floating-point value is not a finite number"};
  return number;
}

Loss store_number(const ColumnType& type, Integer number, Buffer& out) {
  switch (type.kind) {
    case TypeKind::year: return store_year(number, out);
    case TypeKind::decimal: {
      Decimal decimal{number};
      return store_packed(type, decimal, out);
    }
    case TypeKind::float32:
    case TypeKind::float64: {
      const FittedReal fitted = fit_real(type, static_cast<double>(number));
      write_real(type, fitted.number, out);
      if (fitted.clamped) return Loss::clamped;
      return unless(static_cast<Integer>(fitted.number) == number, Loss::rounded);
    }
    case TypeKind::bit: {
      // A negative number counts as its 64 bits.
      const Integer bits =
          std::min(number < 0 ? static_cast<std::uint64_t>(std::max(number, least_signed)) : number,
                   range_of(type).greatest);
      append_big(static_cast<std::uint64_t>(bits), (type.length + 7) / 8, out);
      return unless(bits == number, number < 0 ? Loss::replaced : Loss::clamped);
    }
    default: {
      const IntegerRange range = range_of(type);
      const Integer clamped = std::clamp(number, range.least, range.greatest);
      append_little(static_cast<std::uint64_t>(clamped), type.length, out);
      return unless(clamped == number, Loss::clamped);
    }
  }
}

Loss store_number(const ColumnType& type, Decimal number, ServerVersion version, Buffer& out) {
  if (type.kind == TypeKind::decimal) return store_packed(type, number, out);
  if (type.is_float()) {
    const FittedReal fitted = fit_real(type, number.to_real());
    write_real(type, fitted.number, out);
    if (fitted.clamped) return Loss::clamped;
    Decimal stored = Decimal::of_real(fitted.number);
    if (has_fixed_scale(type)) stored.round(type.scale);
    return unless(stored == number, Loss::rounded);
  }
  const bool rounded = number.round(0);
  if (type.kind == TypeKind::bit && version.is_mariadb() && number.is_negative()) {
    return first_of(store_number(type, 0, out), Loss::clamped);
  }
  return store_whole(type, number.integer_part(), rounded, out);
}

Loss store_number(const ColumnType& type, Real real, ServerVersion version, Buffer& out) {
  if (type.is_float()) {
    const FittedReal fitted = fit_real(type, real.number);
    write_real(type, fitted.number, out);
    if (fitted.number == real.number) return Loss::none;
    if (fitted.clamped) return Loss::clamped;
    return unless(has_fixed_scale(type) && stands_for(fitted.number, real), Loss::rounded);
  }
  if (type.kind == TypeKind::decimal) {
    Decimal number = Decimal::of_real(real.number);
    const Loss loss = store_packed(type, number, out);
    return loss == Loss::rounded && stands_for(number.to_real(), real) ? Loss::none : loss;
  }
  constexpr double beyond_any_integer = 1e30;
  const double bounded = std::clamp(real.number, -beyond_any_integer, beyond_any_integer);
  const double whole =
      type.kind == TypeKind::year && version.is_mariadb() ? std::trunc(bounded) : std::rint(bounded);
  return store_whole(type, static_cast<Integer>(whole), whole != real.number, out);
}

Loss store_numeral(const ColumnType& type, Bytes text, ServerVersion version, Buffer& out) {
  const std::size_t start = out.size();
  Bytes trimmed = text;
  take_blanks(trimmed);
  Bytes rest = trimmed;
  const Decimal number = Decimal::parse(rest);
  Loss loss = Loss::none;
  if (type.is_float() && number.is_zero() && trimmed.starts_with("-0")) {
    loss = store_number(type, Real{-0.0, &type}, version, out);
  } else {
    loss = store_parsed(type, trimmed, number, version, out);
  }
  if (rest.empty() && is_plain_numeral(text) && loss == Loss::none) return loss;
  if (shows_as(type, view(out).substr(start), text, version)) return Loss::none;
  return first_of(loss, Loss::replaced);
}

Loss append_numeral(const ColumnType& type, Bytes value, ServerVersion version, Buffer& out) {
  const std::size_t start = out.size();
  std::size_t width = type.kind == TypeKind::year ? 4 : type.zerofill_width;
  Loss loss = Loss::none;
  if (type.kind == TypeKind::decimal) {
    Decimal::unpack(value, static_cast<int>(type.length), type.scale).append_text(type.scale, out);
    if (width > 0) width = type.length + (type.scale > 0 ? 1 : 0);
  } else if (!type.is_float()) {
    append_integer(read_integer(type, value), out);
  } else if (has_fixed_scale(type)) {
    fmt::format_to(fmt::appender{out}, "{:.{}f}", read_real(value), type.scale);
  } else {
    const bool is_float = type.kind == TypeKind::float32;
    const Real real{read_real(value), &type};
    const int mysql_width = is_float ? 12 : 24;
    append_real(real.number, out, is_float ? FLT_DIG : 0,
                version.is_mysql_from(80000) ? mysql_width : any_real_width);
    if (is_float)
      loss = unless(stands_for(Decimal::of_real(real.number, FLT_DIG).to_real(), real), Loss::rounded);
  }
  const std::size_t size = out.size() - start;
  if (size < width) {
    out.resize(start + width);
    std::memmove(&out[start + width - size], &out[start], size);
    std::memset(&out[start], '0', width - size);
  }
  return loss;
}

void append_integer(Integer number, Buffer& out) {
  if (number < 0) out.push_back('-');
  const fmt::format_int text{static_cast<std::uint64_t>(number < 0 ? -number : number)};
  append({text.data(), text.size()}, out);
}

void append_real(double number, Buffer& out, int significant_digits, int width) {
  const std::size_t start = out.size();
  if (std::signbit(number)) out.push_back('-');
  const Decimal decimal = Decimal::of_real(std::abs(number), significant_digits);
  if (decimal.point() > -DBL_DIG && (decimal.point() <= DBL_DIG || decimal.scale() > 0)) {
    const std::size_t digits_start = out.size();
    decimal.append_text(decimal.scale(), out);
    if (std::cmp_less_equal(out.size() - start, width)) return;
    out.resize(digits_start);
  }
  out.push_back(decimal.digits().front());
  if (decimal.digits().size() > 1) out.push_back('.');
  append(decimal.digits().substr(1), out);
  out.push_back('e');
  append_integer(decimal.point() - 1, out);
}

}  // namespace rowcast::typeconv
