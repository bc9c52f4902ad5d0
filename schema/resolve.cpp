// Fills in what a column's definition leaves to its table and its server.

#include <fmt/core.h>

#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

constexpr std::uint64_t most_varchar_bytes = 65535;

std::uint32_t length_bytes_for(std::uint64_t bytes) {
  std::uint32_t size = 1;
  while (size < 4 && bytes >> (8 * size) != 0) ++size;
  return size;
}

void set_collation(ColumnType& type, std::string collation) {
  type.charset = charset_of_collation(collation);
  type.collation = std::move(collation);
  const std::uint64_t bytes = std::uint64_t{type.length} * type.charset->max_bytes;
  if (type.kind == TypeKind::var_string && bytes > most_varchar_bytes) {
    type.kind = TypeKind::long_string;
    type.length = length_bytes_for(bytes);
  }
}

// Servers store '?' for a character that the column cannot hold. This knows the two plain cases.
std::string narrowed(const std::string& label, const Charset& charset) {
  if (charset.max_bytes == 4 || &charset == binary_charset()) return label;
  const unsigned first_lost_lead = charset.name == "ascii" ? 0x80 : 0xF0;
  std::string result;
  bool lost = false;
  for (const char c : label) {
    if (!is_utf8_continuation(c)) {
      lost = static_cast<unsigned char>(c) >= first_lost_lead;
      result += lost ? '?' : c;
    } else if (!lost) {
      result += c;
    }
  }
  return result;
}

void tidy_labels(Column& column) {
  if (column.type.charset == binary_charset()) return;
  for (std::string& label : column.type.labels) {
    if (!is_utf8(label))
      throw SqlError{fmt::format("a label of column {} is not in UTF-8", quote_name(column.name))};
    label = narrowed(label.substr(0, label.find_last_not_of(' ') + 1), *column.type.charset);
  }
}

}  // namespace

bool has_old_timestamp_rules(const SqlSession& session) {
  const std::uint32_t first_with_new_rules = session.version.is_mariadb() ? 101000 : 80000;
  return !session.is_server_output &&
         !session.explicit_defaults_for_timestamp.value_or(session.version.number >= first_with_new_rules);
}

std::string server_collation(const SqlSession& session) {
  const Charset* charset = session.server_charset;
  if (charset == nullptr) {
    const std::uint32_t first_with_utf8 = session.version.is_mariadb() ? 110600 : 80000;
    charset = session.version.number >= first_with_utf8 ? utf8mb4_charset() : find_charset("latin1");
  }
  return std::string{default_collation(*charset, session.version)};
}

std::string resolve_collation(const CharsetChoice& choice, const std::string& inherited,
                              ServerVersion version) {
  if (choice.collation.empty() && !choice.binary_collation) {
    return choice.charset == nullptr ? inherited : std::string{default_collation(*choice.charset, version)};
  }
  if (const Charset* owner = charset_of_collation(choice.collation)) {
    if (choice.charset != nullptr && choice.charset != owner) {
      throw SqlError{
          fmt::format("collation {} is not one of character set {}", choice.collation, choice.charset->name),
          choice.offset};
    }
    return choice.collation;
  }
  const Charset* charset = choice.charset != nullptr ? choice.charset : charset_of_collation(inherited);
  if (charset == binary_charset()) return "binary";
  return fmt::format("{}_{}", charset->name, choice.collation.empty() ? "bin" : choice.collation);
}

Column resolve_column(const ColumnDefinition& definition, const std::string& table_collation,
                      const SqlSession& session) {
  Column column = definition.column;
  ColumnType& type = column.type;
  if (type.is_string() || type.has_labels()) {
    set_collation(type, resolve_collation(definition.charset, table_collation, session.version));
    if (definition.text_length && (*definition.text_length != 0 || session.version.is_mysql_from(80000))) {
      type.length = length_bytes_for(std::uint64_t{*definition.text_length} * type.charset->max_bytes);
    }
    tidy_labels(column);
  }
  const bool old_timestamp = type.kind == TypeKind::timestamp && column.generated == Generated::no &&
                             has_old_timestamp_rules(session);
  column.nullable = column.role == ColumnRole::user && definition.nullable.value_or(!old_timestamp);
  if (definition.default_value) column.default_value = resolve_default(*definition.default_value, type);
  if (type.compressed && type.kind == TypeKind::var_string && !column.nullable && !definition.default_value) {
    column.default_value = {ColumnDefault::Kind::literal, ""};
  }
  return column;
}

void convert_charset(ColumnType& type, const std::string& collation, bool holds_values) {
  if (type.charset == nullptr || type.charset == binary_charset()) return;
  if (type.kind == TypeKind::long_string && holds_values) {
    const std::uint64_t characters = ((std::uint64_t{1} << (8 * type.length)) - 1) / type.charset->max_bytes;
    type.length = length_bytes_for(characters * charset_of_collation(collation)->max_bytes);
  }
  set_collation(type, collation);
  for (std::string& label : type.labels) label = narrowed(label, *type.charset);
}

}  // namespace rowcast::schema
