// Gives each default one spelling, so that DEFAULT 5 from a file equals DEFAULT '5.00' from a server.

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

template <typename Number>
Number to_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  Number number{};
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string big_endian_number(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return std::to_string(number);
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// Rounds half away from zero, in decimal digits.
std::string fixed_point(std::string_view text, std::size_t scale) {
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  constexpr int margin = 100;  // zeros before the digits, which leave room for an exponent and a carry
  std::string digits = std::string(margin, '0').append(take_digits(text));
  std::size_t point = digits.size();
  if (text.starts_with('.')) digits += take_digits(text = text.substr(1));
  if (!text.empty() && to_lower(text[0]) == 'e')
    point += std::clamp(to_number<int>(text.substr(1)), 2 - margin, margin);
  digits.resize(point + scale + 1, '0');
  bool carry = digits.back() >= '5';
  digits.pop_back();
  for (std::size_t i = digits.size(); carry && i-- > 0;) {
    carry = digits[i] == '9';
    digits[i] = carry ? '0' : static_cast<char>(digits[i] + 1);
  }
  const std::size_t first = digits.find_first_not_of('0');
  if (scale != 0) digits.insert(point, ".");
  return (negative && first != std::string::npos ? "-" : "") + digits.substr(std::min(first, point - 1));
}

std::string real_number(const std::string& text, const ColumnType& type) {
  auto value = to_number<double>(text);
  if (type.length != 0) {
    const double unit = std::pow(10.0, type.scale);
    value = std::floor(value) + std::rint((value - std::floor(value)) * unit) / unit;
    value = to_number<double>(fmt::format("{:.{}f}", value, type.scale));
  }
  if (type.is_unsigned && value <= 0) value = 0;
  return type.kind == TypeKind::float32 ? fmt::format("{}", static_cast<float>(value))
                                        : fmt::format("{}", value);
}

// The numbers in "2020-1-2 3:04:05.6", and the digits of the fraction.
struct TimeFields {
  std::vector<std::string_view> numbers;
  std::string fraction;

  TimeFields(std::string_view text, std::size_t scale) {
    const std::size_t point = text.rfind('.');
    if (point != std::string_view::npos && text.find('.') == point) {
      fraction = text.substr(point + 1);
      text = text.substr(0, point);
    }
    fraction.resize(scale, '0');
    if (scale != 0) fraction.insert(0, ".");
    while (!text.empty()) {
      if (is_digit(text[0])) {
        numbers.push_back(take_digits(text));
      } else {
        text.remove_prefix(1);
      }
    }
  }
  [[nodiscard]] unsigned operator[](std::size_t index) const {
    return index < numbers.size() ? to_number<unsigned>(numbers[index]) : 0;
  }
};

unsigned full_year(unsigned year) { return year + (year < 70 ? 2000 : year < 100 ? 1900 : 0); }

std::string date_and_time(const std::string& text, const ColumnType& type) {
  TimeFields fields{text, type.scale};
  if (fields.numbers.size() == 1) {
    const std::string_view packed = fields.numbers[0];
    fields.numbers = {packed.substr(0, packed.size() == 8 || packed.size() >= 14 ? 4 : 2)};
    for (std::size_t i = fields.numbers[0].size(); i < packed.size(); i += 2)
      fields.numbers.push_back(packed.substr(i, 2));
  }
  const bool short_year = (fields[0] | fields[1] | fields[2]) != 0 && fields.numbers[0].size() <= 2;
  std::string date =
      fmt::format("{:04}-{:02}-{:02}", short_year ? full_year(fields[0]) : fields[0], fields[1], fields[2]);
  if (type.kind == TypeKind::date) return date;
  return fmt::format("{} {:02}:{:02}:{:02}{}", date, fields[3], fields[4], fields[5], fields.fraction);
}

std::string time_of_day(const std::string& text, const ColumnType& type) {
  const TimeFields fields{text, type.scale};
  const std::string_view sign = text.starts_with('-') ? "-" : "";
  if (fields.numbers.size() == 1) {
    return fmt::format("{}{:02}:{:02}:{:02}{}", sign, fields[0] / 10000, fields[0] / 100 % 100,
                       fields[0] % 100, fields.fraction);
  }
  const std::size_t hour = text.find(' ') < text.find(':') ? 1 : 0;  // as in "2 03:04:05"
  return fmt::format("{}{:02}:{:02}:{:02}{}", sign, hour * fields[0] * 24 + fields[hour], fields[hour + 1],
                     fields[hour + 2], fields.fraction);
}

std::string year_number(const std::string& text, Literal::Kind kind) {
  const auto year = to_number<unsigned>(text);
  return year == 0 && (kind == Literal::Kind::number || text.size() == 4) ? "0000"
                                                                          : std::to_string(full_year(year));
}

std::optional<std::size_t> find_label(const ColumnType& type, std::string_view text) {
  if (type.charset != binary_charset()) text = text.substr(0, text.find_last_not_of(' ') + 1);
  auto found = std::ranges::find(type.labels, text);
  if (found == type.labels.end()) {
    found = std::ranges::find_if(type.labels,
                                 [&](const std::string& label) { return same_column_name(label, text); });
  }
  if (found == type.labels.end()) return std::nullopt;
  return found - type.labels.begin();
}

std::string enum_label(const std::string& text, const ColumnType& type) {
  const std::size_t index = find_label(type, text).value_or(to_number<std::size_t>(text) - 1);
  return index < type.labels.size() ? type.labels[index] : text;
}

std::string set_labels(const std::string& text, const ColumnType& type) {
  std::uint64_t mask = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::optional<std::size_t> index =
        find_label(type, std::string_view{text}.substr(start, end - start));
    if (!index && !is_digit(text[0])) return text;
    mask |= index ? std::uint64_t{1} << *index : to_number<std::uint64_t>(text);
    start = end + 1;
  }
  std::string list;
  for (std::size_t i = 0; i < type.labels.size(); ++i) {
    if ((mask >> i & 1) != 0) list += (list.empty() ? "" : ",") + type.labels[i];
  }
  return list;
}

std::string padded(std::string text, const ColumnType& type) {
  if (type.charset == binary_charset()) {
    text.resize(std::max<std::size_t>(text.size(), type.length), '\0');
  } else {
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return text;
}

std::string stored_text(const Literal& literal, const ColumnType& type) {
  const std::string& text = literal.text;
  const auto number = [&] { return literal.kind == Literal::Kind::bytes ? big_endian_number(text) : text; };
  switch (type.kind) {
    case TypeKind::integer:
    case TypeKind::decimal: return fixed_point(number(), type.scale);
    case TypeKind::float32:
    case TypeKind::float64: return real_number(number(), type);
    case TypeKind::bit:
      return literal.kind == Literal::Kind::number ? fixed_point(text, 0) : big_endian_number(text);
    case TypeKind::fixed_string: return padded(text, type);
    case TypeKind::enumeration: return enum_label(text, type);
    case TypeKind::set: return set_labels(text, type);
    case TypeKind::date:
    case TypeKind::datetime:
    case TypeKind::timestamp: return date_and_time(text, type);
    case TypeKind::time: return time_of_day(text, type);
    case TypeKind::year: return year_number(text, literal.kind);
    default: return text;
  }
}

}  // namespace

ColumnDefault resolve_default(const Literal& literal, const ColumnType& type) {
  using Stored = ColumnDefault::Kind;
  if (literal.kind == Literal::Kind::null) return {Stored::null, ""};
  if (literal.kind == Literal::Kind::expression) return {Stored::expression, literal.text};
  if (literal.kind == Literal::Kind::now) {
    const bool has_clock = type.kind == TypeKind::datetime || type.kind == TypeKind::timestamp;
    const unsigned digits =
        literal.text.empty() && has_clock ? type.scale : to_number<unsigned>(literal.text);
    return {Stored::expression,
            digits == 0 ? "CURRENT_TIMESTAMP" : fmt::format("CURRENT_TIMESTAMP({})", digits)};
  }
  if (type.charset != nullptr && type.charset != binary_charset()) {
    const bool reads_as_utf8 =
        type.charset->name.starts_with("utf8") || (type.charset->min_bytes == 1 && is_ascii(literal.text));
    if (literal.kind == Literal::Kind::bytes && !reads_as_utf8) {
      return {Stored::expression, fmt::format("_{} {}", type.charset->name, quote_bytes(literal.text))};
    }
    if (!is_utf8(literal.text)) throw SqlError{"this default is not in UTF-8"};
  }
  return {Stored::literal, stored_text(literal, type)};
}

}  // namespace rowcast::schema
