#include <fmt/core.h>

#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

struct TypeName {
  std::string_view name;
  TypeKind kind;
  std::uint32_t length = 0;
  bool binary = false;
};

using enum TypeKind;

// The usual ones first.
constexpr TypeName type_names[] = {
    {"int", integer, 4},
    {"varchar", var_string},
    {"bigint", integer, 8},
    {"datetime", datetime},
    {"tinyint", integer, 1},
    {"text", long_string, 2},
    {"decimal", decimal, 10},
    {"timestamp", timestamp},
    {"char", fixed_string, 1},
    {"date", date},
    {"enum", enumeration},
    {"json", json},
    {"smallint", integer, 2},
    {"mediumint", integer, 3},
    {"integer", integer, 4},
    {"middleint", integer, 3},
    {"int1", integer, 1},
    {"int2", integer, 2},
    {"int3", integer, 3},
    {"int4", integer, 4},
    {"int8", integer, 8},
    {"bool", integer, 1},
    {"boolean", integer, 1},
    {"serial", integer, 8},
    {"numeric", decimal, 10},
    {"dec", decimal, 10},
    {"fixed", decimal, 10},
    {"float", float32},
    {"float4", float32},
    {"double", float64},
    {"float8", float64},
    {"real", float64},
    {"bit", bit, 1},
    {"character", fixed_string, 1},
    {"nchar", fixed_string, 1},
    {"nvarchar", var_string},
    {"varcharacter", var_string},
    {"binary", fixed_string, 1, true},
    {"varbinary", var_string, 0, true},
    {"tinytext", long_string, 1},
    {"mediumtext", long_string, 3},
    {"longtext", long_string, 4},
    {"long", long_string, 3},
    {"tinyblob", long_string, 1, true},
    {"blob", long_string, 2, true},
    {"mediumblob", long_string, 3, true},
    {"longblob", long_string, 4, true},
    {"set", set},
    {"time", TypeKind::time},
    {"year", year},
    {"vector", vector, 2048},
    {"uuid", uuid},
    {"inet4", inet4},
    {"inet6", inet6},
};

void parse_type_name(Tokens& tokens, ColumnDefinition& definition) {
  ColumnType& type = definition.column.type;
  const bool national = tokens.accept("NATIONAL") || tokens.peek().is_any({"NCHAR", "NVARCHAR"});
  const Token word = tokens.peek();
  const auto* known = std::ranges::find_if(type_names, [&](const TypeName& t) { return word.is(t.name); });
  if (known == std::end(type_names)) {
    const auto* shape = std::ranges::find_if(geometry_names, [&](std::string_view name) {
      return word.is(name) || (word.is("geomcollection") && name == "geometrycollection");
    });
    if (shape == std::end(geometry_names)) tokens.fail("a column type");
    tokens.take();
    type.kind = geometry;
    type.geometry = static_cast<GeometryKind>(shape - std::begin(geometry_names));
    return;
  }
  tokens.take();
  type.kind = word.is("REAL") && tokens.session().real_as_float ? float32 : known->kind;
  type.length = known->length;
  if (known->binary) definition.charset.charset = binary_charset();
  if (national) definition.charset.charset = find_charset("utf8mb3");
  if (word.is("DOUBLE")) tokens.accept("PRECISION");
  if (type.kind == fixed_string && tokens.accept_any({"VARYING", "VARCHAR"})) type.kind = var_string;
  if (word.is("LONG")) {
    if (tokens.accept("VARBINARY")) definition.charset.charset = binary_charset();
    if (!tokens.accept("VARCHAR")) tokens.accept_all({"CHAR", "VARYING"});
  }
}

std::uint32_t bounded_number(Tokens& tokens, std::uint32_t most) {
  const std::size_t offset = tokens.peek().offset;
  const std::uint32_t number = tokens.number();
  if (number > most)
    throw SqlError{fmt::format("{} is too large here: the most is {}", number, most), offset};
  return number;
}

void parse_labels(Tokens& tokens, ColumnType& type) {
  const std::size_t most = type.kind == set ? 64 : 65535;
  tokens.expect("(");
  do {
    const Token::Kind kind = tokens.peek().kind;
    if (kind != Token::Kind::string && kind != Token::Kind::hex && kind != Token::Kind::bits)
      tokens.fail("a label");
    if (type.labels.size() == most) tokens.fail(fmt::format("at most {} labels", most));
    type.labels.push_back(tokens.value(tokens.take()));
  } while (tokens.accept(","));
  tokens.expect(")");
}

void parse_precision_and_scale(Tokens& tokens, ColumnType& type) {
  const std::uint32_t precision = bounded_number(tokens, type.kind == decimal ? 65 : 255);
  if (tokens.accept(",")) {
    type.scale = static_cast<std::uint8_t>(bounded_number(tokens, std::min(precision, 38U)));
  } else if (type.kind != decimal) {
    type.kind = precision > 24 ? float64 : type.kind;
    return;
  }
  if (precision != 0) type.length = precision;
}

// Returns the display width of an integer.
std::uint32_t parse_arguments(Tokens& tokens, ColumnDefinition& definition) {
  ColumnType& type = definition.column.type;
  std::uint32_t width = 0;
  switch (type.kind) {
    case integer: width = bounded_number(tokens, 255); break;
    case decimal:
    case float32:
    case float64: parse_precision_and_scale(tokens, type); break;
    case bit: type.length = std::max(bounded_number(tokens, 64), 1U); break;
    case fixed_string: type.length = bounded_number(tokens, 255); break;
    case var_string: type.length = tokens.number(); break;
    case vector: type.length = bounded_number(tokens, 16383); break;
    case long_string: definition.text_length = tokens.number(); break;
    case TypeKind::time:
    case datetime:
    case timestamp: type.scale = static_cast<std::uint8_t>(bounded_number(tokens, 6)); break;
    case year: tokens.number(); break;
    default: tokens.fail("no length for this type");
  }
  tokens.expect(")");
  return width;
}

std::uint32_t usual_width(const ColumnType& type) {
  constexpr std::uint32_t integer_digits[] = {0, 3, 5, 8, 10, 0, 0, 0, 20};
  if (type.kind == integer) return integer_digits[type.length];
  if (type.kind == decimal) return type.length + (type.scale != 0 ? 1 : 0);
  if (type.length != 0) return type.length;
  return type.kind == float32 ? 12 : 22;
}

void parse_sign(Tokens& tokens, ColumnType& type, std::uint32_t width) {
  while (tokens.peek().is_any({"UNSIGNED", "SIGNED", "ZEROFILL"})) {
    const Token word = tokens.take();
    type.is_unsigned |= !word.is("SIGNED");
    if (word.is("ZEROFILL"))
      type.zerofill_width = static_cast<std::uint8_t>(width != 0 ? width : usual_width(type));
  }
}

}  // namespace

bool parse_type(Tokens& tokens, ColumnDefinition& definition) {
  ColumnType& type = definition.column.type;
  const bool serial = tokens.peek().is("SERIAL");
  parse_type_name(tokens, definition);
  type.is_unsigned = serial;
  std::uint32_t width = 0;
  if (type.has_labels()) {
    parse_labels(tokens, type);
  } else if (tokens.accept("(")) {
    width = parse_arguments(tokens, definition);
  } else if (type.kind == var_string) {
    tokens.fail("a length");
  }
  if (type.kind == integer || type.kind == decimal || type.kind == float32 || type.kind == float64) {
    parse_sign(tokens, type, width);
  }
  if (type.kind == TypeKind::time || type.kind == datetime || type.kind == timestamp) {
    type.old_temporal = tokens.peek().note == Token::Note::old_temporal;
  }
  if (type.kind == json && tokens.session().version.is_mariadb()) {
    type.kind = long_string;
    type.length = 4;
    definition.charset = {.charset = utf8mb4_charset(), .collation = "utf8mb4_bin"};
    definition.own_check = fmt::format("json_valid({})", quote_name(definition.column.name));
  }
  return serial;
}

}  // namespace rowcast::schema
