#include <fmt/core.h>

#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

using Kind = Token::Kind;

std::string lower_case_setting(Tokens& tokens) {
  tokens.accept("=");
  return to_lower(tokens.peek().kind == Kind::string ? tokens.string() : tokens.name());
}

std::optional<Literal> accept_now(Tokens& tokens) {
  if (!tokens.accept_any({"CURRENT_TIMESTAMP", "NOW", "LOCALTIME", "LOCALTIMESTAMP"})) return std::nullopt;
  return Literal{Literal::Kind::now, tokens.peek().is("(") ? tokens.parenthesized() : ""};
}

// What may stand before a string: _utf8mb4'a', N'a', DATE '2020-01-01'.
bool at_string_prefix(const Tokens& tokens) {
  const Token& word = tokens.peek();
  if (word.kind != Kind::word) return false;
  if (word.text[0] != '_' && !word.is_any({"N", "DATE", "TIME", "TIMESTAMP"})) return false;
  const Kind next = tokens.peek_second().kind;
  return next == Kind::string || next == Kind::hex || next == Kind::bits;
}

std::optional<Literal> accept_constant(Tokens& tokens) {
  if (tokens.accept("NULL")) return Literal{};
  if (tokens.accept("TRUE")) return Literal{Literal::Kind::number, "1"};
  if (tokens.accept("FALSE")) return Literal{Literal::Kind::number, "0"};
  if (at_string_prefix(tokens)) tokens.take();
  std::string sign;
  if (tokens.peek().is_any({"-", "+"}) && tokens.peek_second().kind == Kind::number)
    sign = tokens.take().is("-") ? "-" : "";
  switch (tokens.peek().kind) {
    case Kind::string: return Literal{Literal::Kind::text, tokens.string()};
    case Kind::number: return Literal{Literal::Kind::number, sign + std::string{tokens.take().text}};
    case Kind::hex:
    case Kind::bits: return Literal{Literal::Kind::bytes, tokens.value(tokens.take())};
    default: return accept_now(tokens);
  }
}

// MariaDB needs no parentheses around a call or a column's name.
Literal parse_bare_expression(Tokens& tokens) {
  if (tokens.accept_all({"NEXT", "VALUE", "FOR"})) {
    return {Literal::Kind::expression, fmt::format("nextval({})", quote_name(tokens.table_name()))};
  }
  if (tokens.accept("@"))
    return {Literal::Kind::expression, (tokens.accept("@") ? "@@" : "@") + quote_name(tokens.name())};
  if (!tokens.peek().is_name()) tokens.fail("a default value");
  std::string text =
      tokens.peek().kind == Kind::word ? std::string{tokens.take().text} : quote_name(tokens.name());
  if (tokens.peek().is("(")) text += '(' + tokens.parenthesized() + ')';
  return {Literal::Kind::expression, std::move(text)};
}

class ColumnParser {
 public:
  ColumnParser(Tokens& tokens, ColumnEdit& column, TableEdit& edit)
      : tokens_{tokens},
        edit_{edit},
        source_{column},
        definition_{column.definition},
        column_{definition_.column} {}

  void parse() {
    if (parse_type(tokens_, definition_)) make_serial();
    do {
      definition_.never_defaulted |= tokens_.peek().note == Token::Note::no_default;
    } while (!tokens_.peek().is_any({",", ")"}) &&
             (accept_value_rule() || accept_charset() || accept_generation() || accept_constraint() ||
              accept_storage()));
    if (primary_) add_key(KeyKind::primary);
    if (unique_ && !(primary_ && tokens_.session().version.is_mariadb())) add_key(KeyKind::unique);
  }

 private:
  void make_serial() {
    definition_.nullable = false;
    column_.auto_increment = unique_ = true;
  }

  void add_key(KeyKind kind) {
    edit_.keys.push_back({Key{.kind = kind, .parts = {{column_.name}}}, source_.conditional, source_.offset});
  }

  bool accept_value_rule() {
    if (tokens_.accept("NOT")) {
      if (tokens_.accept("SECONDARY")) return true;
      tokens_.expect("NULL");
      definition_.nullable = false;
    } else if (tokens_.accept("NULL")) {
      definition_.nullable = true;
    } else if (tokens_.accept("DEFAULT")) {
      definition_.default_value = parse_default(tokens_);
    } else if (tokens_.accept("AUTO_INCREMENT")) {
      column_.auto_increment = true;
      if (!tokens_.session().is_server_output) definition_.nullable = false;
    } else if (tokens_.accept_all({"ON", "UPDATE"})) {
      if (!accept_now(tokens_)) tokens_.fail("CURRENT_TIMESTAMP");
      column_.on_update_now = true;
    } else if (tokens_.accept_all({"SERIAL", "DEFAULT", "VALUE"})) {
      make_serial();
    } else {
      return false;
    }
    return true;
  }

  bool accept_charset() {
    CharsetChoice& choice = definition_.charset;
    if (tokens_.accept("BINARY")) {
      choice.binary_collation = true;
    } else if (tokens_.accept("BYTE")) {
      choice.charset = binary_charset();
    } else if (tokens_.peek().is_any({"ASCII", "UNICODE"})) {
      choice.charset = find_charset(tokens_.take().is("ASCII") ? "latin1" : "ucs2");
    } else {
      return accept_charset_clause(tokens_, choice);
    }
    return true;
  }

  bool accept_generation() {
    if (!tokens_.accept("AS") && !tokens_.accept_all({"GENERATED", "ALWAYS", "AS"})) return false;
    if (tokens_.accept("ROW")) {
      column_.role = tokens_.peek().is("START") ? ColumnRole::row_start : ColumnRole::row_end;
      if (!tokens_.accept_any({"START", "END"})) tokens_.fail("START or END");
      return true;
    }
    column_.generation = tokens_.parenthesized();
    column_.generated =
        tokens_.accept_any({"STORED", "PERSISTENT"}) ? Generated::stored : Generated::virtual_column;
    tokens_.accept("VIRTUAL");
    return true;
  }

  bool accept_constraint() {
    const ServerVersion version = tokens_.session().version;
    std::string name;
    const bool named = tokens_.accept("CONSTRAINT");
    if (named && !tokens_.peek().is_any({"CHECK", "REFERENCES"})) name = tokens_.name();
    if (tokens_.accept("CHECK")) {
      Check check = parse_check(tokens_, std::move(name));
      if (version.is_mariadb()) {
        definition_.own_check = std::move(check.expression);
      } else {
        edit_.checks.push_back({std::move(check), false, source_.offset});
      }
    } else if (tokens_.accept("REFERENCES")) {
      // MySQL before 9.0 reads this form and does nothing with it.
      TableEdit ignored;
      parse_references(tokens_,
                       {ForeignKey{std::move(name), {column_.name}}, source_.conditional, source_.offset}, "",
                       version.number >= 90000 ? edit_ : ignored);
    } else if (named) {
      tokens_.fail("CHECK or REFERENCES");
    } else if (tokens_.accept("UNIQUE")) {
      tokens_.accept("KEY");
      unique_ = true;
    } else if (tokens_.accept("KEY") || tokens_.accept_all({"PRIMARY", "KEY"})) {
      primary_ = true;
    } else {
      return false;
    }
    return true;
  }

  bool accept_storage() {
    if (tokens_.accept("COMMENT")) {
      tokens_.string();
    } else if (tokens_.peek().is_any({"INVISIBLE", "VISIBLE"})) {
      column_.invisible = tokens_.take().is("INVISIBLE");
    } else if (tokens_.accept("SRID")) {
      column_.type.srid = tokens_.number();
    } else if (tokens_.accept("COMPRESSED")) {
      column_.type.compressed = true;
      if (tokens_.accept("=")) tokens_.name();
    } else if (tokens_.accept_all({"WITH", "SYSTEM", "VERSIONING"})) {
      edit_.system_versioned = true;
    } else if (tokens_.accept_any({"COLUMN_FORMAT", "STORAGE", "ENGINE_ATTRIBUTE",
                                   "SECONDARY_ENGINE_ATTRIBUTE", "REF_SYSTEM_ID"})) {
      tokens_.accept("=");
      tokens_.take();
    } else {
      return tokens_.accept_all({"WITHOUT", "SYSTEM", "VERSIONING"});
    }
    return true;
  }

  Tokens& tokens_;
  TableEdit& edit_;
  const ColumnEdit& source_;
  ColumnDefinition& definition_;
  Column& column_;
  bool unique_ = false;
  bool primary_ = false;
};

}  // namespace

bool accept_charset_clause(Tokens& tokens, CharsetChoice& choice) {
  const std::size_t offset = tokens.peek().offset;
  if (tokens.accept("COLLATE")) {
    choice.collation = usual_collation_name(lower_case_setting(tokens));
    if (choice.collation == "default") choice.collation.clear();
    if (!choice.collation.empty() && !choice.collation.starts_with("uca1400_") &&
        charset_of_collation(choice.collation) == nullptr) {
      throw SqlError{fmt::format("there is no collation {}", choice.collation), offset};
    }
  } else if (tokens.accept("CHARSET") || tokens.accept_all({"CHARACTER", "SET"}) ||
             tokens.accept_all({"CHAR", "SET"})) {
    const std::string name = lower_case_setting(tokens);
    choice.inherit = name == "default";
    choice.charset = find_charset(name);
    if (choice.charset == nullptr && !choice.inherit)
      throw SqlError{fmt::format("there is no character set {}", name), offset};
  } else {
    return false;
  }
  choice.offset = offset;
  return true;
}

Literal parse_default(Tokens& tokens) {
  if (!tokens.peek().is("(")) {
    std::optional<Literal> constant = accept_constant(tokens);
    return constant ? std::move(*constant) : parse_bare_expression(tokens);
  }
  std::string expression = tokens.parenthesized();
  // MariaDB keeps DEFAULT (3) as DEFAULT 3, and MySQL as an expression.
  const SqlSession plain;
  Tokens inner{expression, plain};
  std::optional<Literal> constant = accept_constant(inner);
  if (constant && inner.at_end() && tokens.session().version.is_mariadb()) return std::move(*constant);
  return {Literal::Kind::expression, std::move(expression)};
}

void parse_column(Tokens& tokens, ColumnEdit& column, TableEdit& edit) {
  ColumnParser{tokens, column, edit}.parse();
}

}  // namespace rowcast::schema
