#include <algorithm>

#include "typeconv/log_type.hpp"
#include "typeconv/values/ascii.hpp"
#include "typeconv/values/base64.hpp"
#include "typeconv/values/json_binary.hpp"
#include "typeconv/values/json_text.hpp"
#include "typeconv/values/number.hpp"
#include "typeconv/values/temporal_text.hpp"
#include "typeconv/values/text.hpp"

namespace rowcast::typeconv {
namespace {

using schema::TypeKind;

// Whether one of eight bytes is a control character, a quote or a backslash.
bool needs_escape(std::uint64_t word) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto has_below = [](std::uint64_t bytes, std::uint64_t limit) {
    return (bytes - ones * limit) & ~bytes;
  };
  return ((has_below(word, ' ') | has_below(word ^ ones * '"', 1) | has_below(word ^ ones * '\\', 1)) &
          ones * 0x80) != 0;
}

void append_escape(char character, Buffer& out) {
  constexpr std::string_view characters = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  out.push_back('\\');
  if (const std::size_t index = characters.find(character); index != Bytes::npos)
    return out.push_back(letters[index]);
  append("u00", out);
  append_hex({&character, 1}, out);
}

class JsonPrinter {
 public:
  JsonPrinter(std::size_t document_bytes, JsonStyle style, Buffer& out)
      : unvisited_bytes_{document_bytes}, style_{style}, out_{out} {}

  void print(JsonValue value, int depth) {
    if (value.is_container()) return print_container(value, depth + 1);
    switch (value.type) {
      case JsonType::literal: return print_literal(static_cast<JsonLiteral>(value.body.front()));
      case JsonType::int16:
      case JsonType::int32:
      case JsonType::int64:
        return append_integer(
            extend_sign(load_little(value.body.data(), value.body.size()), value.body.size()), out_);
      case JsonType::real: return print_real(read_real(value.body));
      case JsonType::string: return print_string(value.contents());
      case JsonType::opaque: return print_opaque(static_cast<TypeCode>(value.body.front()), value.contents());
      default: return print_unsigned(load_little(value.body.data(), value.body.size()));
    }
  }

 private:
  [[nodiscard]] bool is_sql() const { return style_ == JsonStyle::sql; }

  [[nodiscard]] bool is_server() const {
    return style_ == JsonStyle::server || style_ == JsonStyle::old_server;
  }

  // Members that shared their bytes could make a short document print without end.
  void visit(std::size_t bytes) {
    if (bytes > unvisited_bytes_) throw DamagedValue{"the members of a JSON value overlap"};
    unvisited_bytes_ -= bytes;
  }

  void print_container(JsonValue value, int depth) {
    if (depth > deepest_json)
      throw DamagedValue{fmt::format("a JSON value nests more than {} deep", deepest_json)};
    const JsonContainer container{value};
    visit(container.size());
    const bool is_object = value.is_object();
    const std::size_t separator_bytes = is_server() ? 2 : 1;
    append(is_sql() ? (is_object ? "JSON_OBJECT(" : "JSON_ARRAY(") : (is_object ? "{" : "["), out_);
    for (std::size_t index = 0; index < container.size(); ++index) {
      const JsonMember member = container[index];
      if (index > 0) append({", ", separator_bytes}, out_);
      if (is_object) {
        print_string(member.key);
        append({is_sql() ? ", " : ": ", separator_bytes}, out_);
      }
      print(member.value, depth);
    }
    out_.push_back(is_sql() ? ')' : is_object ? '}' : ']');
  }

  void print_literal(JsonLiteral literal) {
    if (literal > JsonLiteral::false_value)
      throw DamagedValue{"a JSON literal is none of null, true and false"};
    append(literal == JsonLiteral::null         ? "null"
           : literal == JsonLiteral::true_value ? "true"
                                                : "false",
           out_);
  }

  void print_unsigned(std::uint64_t number) {
    if (is_sql()) append("CAST(", out_);
    append_integer(number, out_);
    if (is_sql()) append(" AS UNSIGNED)", out_);
  }

  void print_real(double number) {
    const std::size_t start = out_.size();
    append_real(number, out_);
    if (style_ == JsonStyle::old_server) return;
    if (view(out_).find_first_of(is_sql() ? "e" : ".e", start) == Bytes::npos)
      append(is_sql() ? "e0" : ".0", out_);
  }

  void print_string(Bytes text) {
    visit(text.size());
    if (is_sql()) return print_hex("_utf8mb4 X'", text);
    if (is_server()) return append_quoted_json(text, out_);
    // MySQL 5.7 lets surrogates through, which no reader of JSON takes.
    thread_local Buffer scratch;
    Loss loss = Loss::none;
    const Bytes well_formed = as_utf8({text, &Codec::utf8mb4()}, scratch, loss);
    if (loss == Loss::none) return append_quoted_json(well_formed, out_);
    print_base64(TypeCode::varchar, text);
  }

  void print_hex(std::string_view opening, Bytes bytes) {
    append(opening, out_);
    append_hex(bytes, out_);
    out_.push_back('\'');
  }

  void print_opaque(TypeCode code, Bytes data) {
    visit(data.size());
    switch (code) {
      case TypeCode::decimal: return print_decimal(data);
      case TypeCode::date: return print_moment(TypeKind::date, data);
      case TypeCode::time: return print_moment(TypeKind::time, data);
      case TypeCode::datetime:
      case TypeCode::timestamp: return print_moment(TypeKind::datetime, data);
      default: return is_sql() ? print_hex("_binary X'", data) : print_base64(code, data);
    }
  }

  void print_decimal(Bytes data) {
    constexpr int most_digits = 81;  // of a result, which can have more than a column
    const int precision = data.size() > 2 ? byte_at(data, 0) : 0;
    const int scale = data.size() > 2 ? byte_at(data, 1) : 0;
    if (precision == 0 || precision > most_digits || scale > precision ||
        data.size() - 2 != packed_decimal_bytes(precision, scale)) {
      throw DamagedValue{"a DECIMAL in a JSON value has the wrong size"};
    }
    Decimal::unpack(data.substr(2), precision, scale).append_text(scale, out_);
  }

  // Eight bytes: the fields above 24 bits of microseconds, negated for a negative TIME.
  void print_moment(TypeKind kind, Bytes data) {
    if (data.size() != 8) throw DamagedValue{"a date or time in a JSON value has the wrong size"};
    const std::uint64_t bits = load_little(data.data(), 8);
    const bool negative = bits >> 63 != 0;
    const std::uint64_t magnitude = negative ? -bits : bits;
    Moment moment = kind == TypeKind::time ? unpack_time(magnitude >> 24) : unpack_datetime(magnitude >> 24);
    moment.microsecond = magnitude & 0xffffff;
    moment.negative = negative;
    append(!is_sql()                ? "\""
           : kind == TypeKind::date ? "DATE'"
           : kind == TypeKind::time ? "TIME'"
                                    : "TIMESTAMP'",
           out_);
    append_moment(moment, kind, microsecond_digits, out_);
    out_.push_back(is_sql() ? '\'' : '"');
  }

  void print_base64(TypeCode code, Bytes data) {
    constexpr std::size_t line_bytes = 57;
    fmt::format_to(fmt::appender{out_}, "\"base64:type{}:", static_cast<unsigned>(code));
    for (std::size_t offset = 0; offset < data.size(); offset += line_bytes) {
      if (offset > 0) append(style_ == JsonStyle::old_server ? "\n" : "\\n", out_);
      append_base64(data.substr(offset, line_bytes), out_);
    }
    out_.push_back('"');
  }

  std::size_t unvisited_bytes_;
  JsonStyle style_;
  Buffer& out_;
};

}  // namespace

void append_quoted_json(Bytes utf8, Buffer& out) {
  out.push_back('"');
  std::size_t start = 0;
  for (std::size_t index = 0; index < utf8.size();) {
    if (index + 8 <= utf8.size() && !needs_escape(load_little(utf8.data() + index, 8))) {
      index += 8;
      continue;
    }
    for (const std::size_t end = std::min(index + 8, utf8.size()); index < end; ++index) {
      if (byte_at(utf8, index) >= ' ' && utf8[index] != '"' && utf8[index] != '\\') continue;
      append(utf8.substr(start, index - start), out);
      append_escape(utf8[index], out);
      start = index + 1;
    }
  }
  append(utf8.substr(start), out);
  out.push_back('"');
}

void print_json(Bytes value, JsonStyle style, Buffer& out) {
  const JsonValue root = read_json(payload_of(value));
  // A cast would parse a string, and takes NULL for SQL's.
  const bool needs_array = style == JsonStyle::sql && !root.is_container();
  if (needs_array) append("JSON_EXTRACT(JSON_ARRAY(", out);
  JsonPrinter{value.size(), style, out}.print(root, 0);
  if (needs_array) append("), '$[0]')", out);
}

}  // namespace rowcast::typeconv
