#include "typeconv/values/temporal_text.hpp"

#include <optional>

#include "typeconv/byte_order.hpp"
#include "typeconv/time_zone.hpp"
#include "typeconv/values/ascii.hpp"

namespace rowcast::typeconv {
namespace {

using schema::TypeKind;

constexpr std::string_view punctuation = "-:/.!\"#$%&'()*+,;<=>?@[\\]^_`{|}~";

constexpr std::size_t shortest_datetime = 12;  // YYMMDDhhmmss

bool is_junk(char character) { return character != ' ' && punctuation.find(character) == Bytes::npos; }

std::uint32_t field_of(Bytes digits) { return std::min<std::uint64_t>(number_of(digits), 100'000'000); }

// Whether text starts with the pattern, in which 0 stands for any digit. If so, moves past it.
bool take_pattern(Bytes& text, std::string_view pattern) {
  if (text.size() < pattern.size()) return false;
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    if (pattern[index] == '0' ? !is_digit(text[index]) : text[index] != pattern[index]) return false;
  }
  text.remove_prefix(pattern.size());
  return true;
}

bool is_plain(Bytes text, TypeKind kind) {
  if (take_pattern(text, "0000-00-00")) {
    if (text.empty()) return kind != TypeKind::time;
    if (!take_one_of(text, " T")) return false;
  } else {
    if (kind != TypeKind::time) return false;
    take_one_of(text, "-");
  }
  if (!take_pattern(text, "00:00:00") && !take_pattern(text, "000:00:00")) return false;
  return text.empty() || (take_pattern(text, ".0") && std::ranges::all_of(text, is_digit));
}

class MomentParser {
 public:
  MomentParser(Bytes text, const MomentSyntax& syntax) : rest_{text}, syntax_{syntax} { take_blanks(rest_); }

  // YYYY-MM-DD [hh[:mm[:ss[.f]]]] with any punctuation and any number of digits, or YYYYMMDD[hhmmss[.f]].
  // Returns how many fields it has read, or 0 if they are not a date.
  std::size_t read_datetime() {
    const std::array fields{&moment_.year, &moment_.month,  &moment_.day,
                            &moment_.hour, &moment_.minute, &moment_.second};
    const std::size_t run = std::min(rest_.find_first_not_of("0123456789T"), rest_.size());
    const bool is_compact = run == rest_.size() || (rest_[run] == '.' && run >= shortest_datetime) ||
                            (syntax_.version.is_mariadb() && is_junk(rest_[run]));
    const std::size_t compact_year_digits = run == 4 || run == 8 || run >= 14 ? 4 : 2;
    const Bytes year = take_digits(rest_, is_compact ? compact_year_digits : Bytes::npos);
    if (year.empty()) return 0;
    moment_.year = field_of(year);
    std::size_t count = 1;
    for (; count < fields.size() && take_separator(count == 3); ++count) {
      *fields[count] = field_of(take_digits(rest_, is_compact ? 2 : Bytes::npos));
    }
    if (count == fields.size()) read_fraction();
    if (year.size() == 2 && moment_ != Moment{}) moment_.year += moment_.year < 70 ? 2000 : 1900;
    if (count < 3 || !is_valid_datetime()) return 0;
    if (count == fields.size()) read_offset();
    return count;
  }

  // [-][D ]hh[:mm[:ss]][.f], or [-]hhmmss[.f] counted from the right.
  bool read_time() {
    moment_.negative = take_one_of(rest_, "-");
    const std::uint32_t first = field_of(take_digits(rest_));
    const bool has_days = take_before_digit(" ");
    if (has_days || is_before_digit(":")) {
      moment_.hour = has_days ? first * 24 + field_of(take_digits(rest_)) : first;
      if (take_before_digit(":")) moment_.minute = field_of(take_digits(rest_));
      if (take_before_digit(":")) moment_.second = field_of(take_digits(rest_));
    } else {
      moment_.hour = first / 10000;
      moment_.minute = first / 100 % 100;
      moment_.second = first % 100;
    }
    read_fraction();
    return moment_.minute < 60 && moment_.second < 60;
  }

  [[nodiscard]] const Moment& moment() const { return moment_; }
  [[nodiscard]] bool rounded() const { return rounded_; }

 private:
  [[nodiscard]] bool is_before_digit(std::string_view characters) const {
    return rest_.size() > 1 && is_digit(rest_[1]) && characters.find(rest_.front()) != Bytes::npos;
  }

  bool take_before_digit(std::string_view characters) {
    return is_before_digit(characters) && take_one_of(rest_, characters);
  }

  // Moves to the digits of the next field, if there is one.
  bool take_separator(bool before_time) {
    Bytes rest = rest_;
    if (!before_time || !take_one_of(rest, "T")) {
      while (take_one_of(rest, punctuation) || (before_time && take_one_of(rest, " \t\n\r"))) {
      }
    }
    if (rest.empty() || !is_digit(rest.front())) return false;
    rest_ = rest;
    return true;
  }

  // MySQL rounds at the seventh digit, which may leave a whole second for store_moment to carry.
  void read_fraction() {
    if (!take_before_digit(".")) return;
    const Bytes digits = take_digits(rest_, microsecond_digits);
    const Bytes beyond = take_digits(rest_);
    moment_.microsecond =
        field_of(digits) * power_of_ten(microsecond_digits - static_cast<int>(digits.size()));
    rounded_ = number_of(beyond) != 0;
    if (rounded_ && beyond.front() >= '5' && !syntax_.version.is_mariadb()) ++moment_.microsecond;
  }

  void read_offset() {
    Bytes offset = rest_;
    if (!syntax_.version.is_mysql_from(80019) || !moment_.is_on_calendar()) return;
    if (!take_pattern(offset, "+00:00") && !take_pattern(offset, "-00:00")) return;
    const std::int64_t seconds = field_of(rest_.substr(1, 2)) * 3600 + field_of(rest_.substr(4, 2)) * 60;
    const std::int64_t utc = moment_.seconds() + (rest_.front() == '-' ? seconds : -seconds);
    const Moment local = Moment::at(syntax_.zone->to_local(utc), moment_.microsecond);
    moment_ = local.year <= 9999 ? local : Moment{};
  }

  [[nodiscard]] bool is_valid_datetime() const {
    if (moment_.year > 9999 || moment_.month > 12 || moment_.day > 31) return false;
    if (moment_.hour > 23 || moment_.minute > 59 || moment_.second > 59) return false;
    return moment_.month == 0 || moment_.day == 0 || syntax_.allow_invalid_dates || moment_.is_on_calendar();
  }

  Bytes rest_;
  const MomentSyntax& syntax_;
  Moment moment_;
  bool rounded_ = false;
};

}  // namespace

void append_moment(const Moment& moment, TypeKind kind, int scale, Buffer& out) {
  constexpr std::size_t longest = 26;
  char* text = extend(out, longest);
  const auto write = [&text](char before, std::uint32_t field, int digits) {
    *text = before;
    text = write_digits(field, digits, text + 1);
  };
  if (kind == TypeKind::time) {
    if (moment.negative) *text++ = '-';
    text = write_digits(moment.hour, moment.hour > 99 ? 3 : 2, text);
  } else {
    text = write_digits(moment.year, 4, text);
    write('-', moment.month, 2);
    write('-', moment.day, 2);
    if (kind != TypeKind::date) write(' ', moment.hour, 2);
  }
  if (kind != TypeKind::date) {
    write(':', moment.minute, 2);
    write(':', moment.second, 2);
    if (scale > 0) write('.', moment.microsecond / power_of_ten(microsecond_digits - scale), scale);
  }
  out.resize(text - out.data());
}

Loss parse_moment(Bytes text, TypeKind kind, const MomentSyntax& syntax, Moment& moment) {
  const auto accept = [&](const MomentParser& parser) {
    moment = parser.moment();
    if (!is_plain(text, kind)) return Loss::replaced;
    return parser.rounded() ? Loss::rounded : Loss::none;
  };
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const bool is_long = text.size() >= shortest_datetime;
  if (kind != TypeKind::time || digits >= shortest_datetime ||
      (is_long && text.find_first_of(" T") != Bytes::npos)) {
    MomentParser parser{text, syntax};
    if (parser.read_datetime() > (kind == TypeKind::time ? 3 : 0)) return accept(parser);
  }
  // MySQL gives up on long text that starts like a number and goes on like nothing.
  const bool gives_up =
      is_long && digits < text.size() && is_junk(text[digits]) && !syntax.version.is_mariadb();
  if (kind == TypeKind::time && !gives_up) {
    MomentParser parser{text, syntax};
    if (parser.read_time()) {
      const Loss loss = accept(parser);
      return is_plain(text, TypeKind::datetime) ? Loss::replaced
                                                : loss;  // a bad date, whose year became the time
    }
  }
  moment = {};
  return Loss::replaced;
}

}  // namespace rowcast::typeconv
