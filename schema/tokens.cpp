#include "schema/tokens.hpp"

#include <fmt/core.h>

#include <charconv>

#include "schema/queries.hpp"

namespace rowcast::schema {
namespace {

using Kind = Token::Kind;

bool is_word_character(char c) {
  return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0;
}

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

bool server_enters_comment(ServerVersion server, bool mariadb_only, std::uint32_t version) {
  if (!server.is_mariadb()) return !mariadb_only && version <= server.number;
  const bool later_mysql = !mariadb_only && version >= 50700 && version <= 99999;
  return !later_mysql && version <= server.number;
}

std::string unquote(std::string_view text, bool escapes) {
  const char quote = text.front();
  std::string value;
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    char c = text[i];
    if (c == quote) {
      ++i;
    } else if (c == '\\' && escapes) {
      switch (c = text[++i]) {
        case '0': c = '\0'; break;
        case 'b': c = '\b'; break;
        case 'n': c = '\n'; break;
        case 'r': c = '\r'; break;
        case 't': c = '\t'; break;
        case 'Z': c = '\x1a'; break;
        case '%':
        case '_': value += '\\'; break;
        default: break;
      }
    }
    value += c;
  }
  return value;
}

// The bytes of x'0f', 0x0f, b'101' or 0b101.
std::string unpack_digits(const Token& token) {
  std::string_view digits = token.text.substr(2);
  if (digits.ends_with('\'')) digits.remove_suffix(1);
  const std::size_t per_byte = token.kind == Kind::hex ? 2 : 8;
  std::string bytes;
  while (!digits.empty()) {
    const std::size_t count = (digits.size() - 1) % per_byte + 1;
    unsigned byte = 0;
    if (std::from_chars(digits.data(), digits.data() + count, byte, token.kind == Kind::hex ? 16 : 2).ptr !=
        digits.data() + count) {
      throw SqlError{"this literal has a wrong digit", token.offset};
    }
    bytes += static_cast<char>(byte);
    digits.remove_prefix(count);
  }
  return bytes;
}

bool names_column(const Tokens& tokens, std::string_view column) {
  return tokens.peek().is_name() && same_column_name(tokens.value(tokens.peek()), column) &&
         !tokens.peek_second().is("(");
}

}  // namespace

void Tokens::skip_comment(Token& token) {
  const std::size_t start = position_;
  const bool mariadb_only = at(start + 2) == 'M';
  if (const std::size_t mark = start + (mariadb_only ? 3 : 2); at(mark) == '!') {
    std::size_t end = mark + 1;
    std::uint32_t version = 0;
    for (; end < mark + 7 && is_digit(at(end)); ++end) version = version * 10 + (at(end) - '0');
    if (end < mark + 6) {
      end = mark + 1;
      version = 0;
    }
    if (server_enters_comment(session_.version, mariadb_only, version)) {
      in_versioned_comment_ = true;
      position_ = end;
      return;
    }
  }
  const std::size_t end = sql_.find("*/", start + 2);
  if (end == std::string_view::npos) throw SqlError{"this comment is never closed", start};
  const std::string_view text = sql_.substr(start + 2, end - start - 2);
  if (text == " 5.5 binary format " || text == " mariadb-5.3 ") token.note = Token::Note::old_temporal;
  if (text == " no default ") token.note = Token::Note::no_default;
  position_ = end + 2;
}

void Tokens::skip_blanks(Token& token) {
  for (;; token.after_space = true) {
    const char c = at(position_);
    if (is_blank(c)) {
      ++position_;
    } else if (c == '#' || (c == '-' && at(position_ + 1) == '-' &&
                            static_cast<unsigned char>(at(position_ + 2)) <= ' ')) {
      position_ = std::min(sql_.find('\n', position_), sql_.size());
    } else if (c == '/' && at(position_ + 1) == '*') {
      skip_comment(token);
    } else if (c == '*' && in_versioned_comment_ && at(position_ + 1) == '/') {
      in_versioned_comment_ = false;
      position_ += 2;
    } else {
      return;
    }
  }
}

void Tokens::scan_quoted(char quote, bool escapes) {
  for (std::size_t i = position_ + 1; i < sql_.size(); ++i) {
    if (sql_[i] == quote && at(i + 1) != quote) {
      position_ = i + 1;
      return;
    }
    if (sql_[i] == quote || (sql_[i] == '\\' && escapes)) ++i;
  }
  throw SqlError{"this quotation mark is never closed", position_};
}

// A name may start with digits, as in 2fa_codes.
Kind Tokens::scan_word_or_number() {
  const std::size_t start = position_;
  const bool qualified = start > 0 && sql_[start - 1] == '.';
  const auto skip_digits = [this] {
    while (is_digit(at(position_))) ++position_;
  };
  if (!qualified && (is_digit(at(start)) || at(start) == '.')) {
    skip_digits();
    const bool has_point = at(position_) == '.';
    if (has_point) {
      ++position_;
      skip_digits();
    }
    const std::size_t sign = at(position_ + 1) == '-' || at(position_ + 1) == '+' ? 1 : 0;
    if (to_lower(at(position_)) == 'e' && is_digit(at(position_ + 1 + sign))) {
      position_ += 1 + sign;
      skip_digits();
    }
    if (has_point || !is_word_character(at(position_))) return Kind::number;
  }
  while (is_word_character(at(position_))) ++position_;
  const std::string_view word = sql_.substr(start, position_ - start);
  if (!qualified && word.size() > 2 && word[0] == '0') {
    if (to_lower(word[1]) == 'x' &&
        word.find_first_not_of("0123456789abcdefABCDEF", 2) == std::string_view::npos)
      return Kind::hex;
    if (to_lower(word[1]) == 'b' && word.find_first_not_of("01", 2) == std::string_view::npos)
      return Kind::bits;
  }
  return Kind::word;
}

Token Tokens::scan() {
  Token token;
  skip_blanks(token);
  token.offset = position_;
  if (position_ >= sql_.size()) return token;
  const char c = sql_[position_];
  if (c == '`' || c == '\'' || c == '"') {
    token.kind = c == '`' || (c == '"' && session_.ansi_quotes) ? Kind::quoted_name : Kind::string;
    scan_quoted(c, token.kind == Kind::string && !session_.no_backslash_escapes);
  } else if (at(position_ + 1) == '\'' && (to_lower(c) == 'x' || to_lower(c) == 'b')) {
    token.kind = to_lower(c) == 'x' ? Kind::hex : Kind::bits;
    ++position_;
    scan_quoted('\'', false);
  } else if (is_word_character(c) ||
             (c == '.' && is_digit(at(position_ + 1)) && (token.after_space || !current_.is_name()))) {
    token.kind = scan_word_or_number();
  } else {
    token.kind = Kind::symbol;
    ++position_;
  }
  token.text = sql_.substr(token.offset, position_ - token.offset);
  return token;
}

Token Tokens::take() {
  const Token taken = current_;
  current_ = scan();
  return taken;
}

bool Tokens::accept_all(std::initializer_list<std::string_view> sequence) {
  if (!current_.is(*sequence.begin())) return false;
  Tokens ahead{*this};
  for (const std::string_view what : sequence) {
    if (!ahead.accept(what)) return false;
  }
  position_ = ahead.position_;
  in_versioned_comment_ = ahead.in_versioned_comment_;
  current_ = ahead.current_;
  return true;
}

void Tokens::expect(std::string_view what) {
  if (!accept(what)) fail(what.size() == 1 ? fmt::format("'{}'", what) : std::string{what});
}

void Tokens::fail(std::string_view expected) const {
  constexpr std::size_t most_shown = 64;
  throw SqlError{at_end()
                     ? fmt::format("expected {}, but the statement ends", expected)
                     : fmt::format("expected {}, found {}", expected, current_.text.substr(0, most_shown)),
                 current_.offset};
}

std::string Tokens::value(const Token& token) const {
  switch (token.kind) {
    case Kind::quoted_name: return unquote(token.text, false);
    case Kind::string: return unquote(token.text, !session_.no_backslash_escapes);
    case Kind::hex:
    case Kind::bits: return unpack_digits(token);
    default: return std::string{token.text};
  }
}

std::string Tokens::name() {
  // Double quotes can only mean a name here, whatever the sql_mode.
  if (!current_.is_name() && !current_.text.starts_with('"')) fail("a name");
  const Token token = take();
  std::string text = token.kind == Kind::word ? std::string{token.text} : unquote(token.text, false);
  if (!is_utf8(text)) throw SqlError{"this name is not in UTF-8", token.offset};
  return text;
}

TableName Tokens::table_name() {
  std::string first = name();
  if (accept(".")) return {std::move(first), name()};
  return {session_.database, std::move(first)};
}

std::uint32_t Tokens::number() {
  std::uint32_t result = 0;
  const char* end = current_.text.data() + current_.text.size();
  if (current_.kind != Kind::number) fail("a number");
  const auto [stop, error] = std::from_chars(current_.text.data(), end, result);
  if (error != std::errc{} || stop != end) fail("a whole number below 2^32");
  take();
  return result;
}

std::string Tokens::string() {
  if (current_.kind != Kind::string) fail("a string");
  std::string text = value(take());
  while (current_.kind == Kind::string) text += value(take());
  return text;
}

std::string Tokens::parenthesized() {
  expect("(");
  std::string text;
  for (std::size_t depth = 1;;) {
    if (at_end()) fail("')'");
    const Token token = take();
    if (token.is("(")) ++depth;
    if (token.is(")") && --depth == 0) return text;
    if (token.after_space && !text.empty()) text += ' ';
    if (token.kind == Kind::string) {
      const std::string bytes = value(token);
      text += is_utf8(bytes) ? quote_text(bytes) : (token.after_space ? "" : " ") + quote_bytes(bytes);
    } else if (token.kind == Kind::quoted_name) {
      text += quote_name(value(token));
    } else {
      text += token.text;
    }
  }
}

void Tokens::skip() {
  if (current_.is("(")) {
    parenthesized();
  } else {
    take();
  }
}

bool mentions_column(std::string_view expression, std::string_view column) {
  const SqlSession session;
  for (Tokens tokens{expression, session}; !tokens.at_end(); tokens.take()) {
    if (names_column(tokens, column)) return true;
  }
  return false;
}

std::string with_columns_renamed(std::string_view expression, const std::vector<RenamedColumn>& renames) {
  const SqlSession session;
  std::string result;
  for (Tokens tokens{expression, session}; !tokens.at_end(); tokens.take()) {
    const auto rename =
        std::ranges::find_if(renames, [&](const RenamedColumn& r) { return names_column(tokens, r.from); });
    if (tokens.peek().after_space) result += ' ';
    result += rename == renames.end() ? std::string{tokens.peek().text} : quote_name(rename->to);
  }
  return result;
}

}  // namespace rowcast::schema
