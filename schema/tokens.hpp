#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "schema/statement.hpp"
#include "schema/text.hpp"

namespace rowcast::schema {

struct Token {
  enum class Kind : std::uint8_t { end, word, quoted_name, string, number, hex, bits, symbol };
  // Comments that say something of a column which SQL has no words for.
  enum class Note : std::uint8_t { none, old_temporal, no_default };

  Kind kind = Kind::end;
  Note note = Note::none;  // of a comment just before the token
  bool after_space = false;
  std::string_view text;  // as written
  std::size_t offset = 0;

  // A keyword in any letter case, or a symbol.
  [[nodiscard]] bool is(std::string_view what) const {
    return text.size() == what.size() && equal_ignoring_case(text, what);
  }
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> choices) const {
    return std::ranges::any_of(choices, [this](std::string_view choice) { return is(choice); });
  }
  [[nodiscard]] bool is_name() const { return kind == Kind::word || kind == Kind::quoted_name; }
};

// A cursor over the tokens of one statement. It reads no further than it is asked to, passes over comments,
// and enters those versioned comments that the session's server would. Everything throws SqlError.
class Tokens {
 public:
  // Both arguments must outlive the cursor.
  Tokens(std::string_view sql, const SqlSession& session) : sql_{sql}, session_{session} {
    current_ = scan();
  }

  [[nodiscard]] const SqlSession& session() const { return session_; }
  [[nodiscard]] const Token& peek() const { return current_; }
  [[nodiscard]] Token peek_second() const { return Tokens{*this}.scan(); }
  [[nodiscard]] bool at_end() const { return current_.kind == Token::Kind::end; }
  Token take();

  bool accept(std::string_view what) { return current_.is(what) && (take(), true); }
  bool accept_all(std::initializer_list<std::string_view> sequence);  // all of them, or none
  bool accept_any(std::initializer_list<std::string_view> choices) {
    return current_.is_any(choices) && (take(), true);
  }
  void expect(std::string_view what);
  [[noreturn]] void fail(std::string_view expected) const;

  std::string name();
  TableName table_name();
  std::uint32_t number();
  std::string string();  // adjacent strings are joined
  // The bytes that a string, a quoted name, or a hex or bit literal stands for; the text of any other token.
  [[nodiscard]] std::string value(const Token& token) const;

  // What is between the parentheses that come next, without comments, and with the quoting of an empty
  // sql_mode.
  std::string parenthesized();
  // Passes over one token, or a whole group in parentheses.
  void skip();

 private:
  Token scan();
  void skip_blanks(Token& token);
  void skip_comment(Token& token);
  void scan_quoted(char quote, bool escapes);
  Token::Kind scan_word_or_number();
  [[nodiscard]] char at(std::size_t position) const { return position < sql_.size() ? sql_[position] : '\0'; }

  std::string_view sql_;
  const SqlSession& session_;
  std::size_t position_ = 0;
  bool in_versioned_comment_ = false;
  Token current_;
};

// Whether an expression names a column, and the expression once that column has another name.
[[nodiscard]] bool mentions_column(std::string_view expression, std::string_view column);
[[nodiscard]] std::string with_columns_renamed(std::string_view expression,
                                               const std::vector<RenamedColumn>& renames);

}  // namespace rowcast::schema
