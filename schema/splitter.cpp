#include "schema/splitter.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "schema/tokens.hpp"

namespace rowcast::schema {
namespace {

constexpr std::size_t chunk_bytes = 1 << 16;
constexpr std::size_t most_statement_bytes = 64 << 20;  // for all but INSERT and REPLACE
constexpr std::size_t most_comments = 1000;             // kept for one statement

bool starts_with_word(std::string_view text, std::string_view word) {
  return text.size() > word.size() && equal_ignoring_case(text.substr(0, word.size()), word) &&
         static_cast<unsigned char>(text[word.size()]) <= ' ';
}

std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t\r\n") {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

std::string first_word(std::string_view text) {
  text = trimmed(text);
  return std::string{text.substr(0, text.find_first_of(" \t"))};
}

}  // namespace

Splitter::Splitter(const std::string& file, const SqlSession& session)
    : name_{file}, session_{session}, file_{std::fopen(file.c_str(), "rb"), std::fclose} {
  if (!file_) throw SqlError{fmt::format("cannot read {}: {}", file, std::strerror(errno))};
  const std::string_view start = ahead(4);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    fail(1, 1, "the file is in UTF-16; save it as UTF-8");
  if (start.starts_with("\x1F\x8B")) fail(1, 1, "the file is compressed; unpack it first");
  if (start.find('\0') != std::string_view::npos)
    fail(1, 1, "the file has zero bytes, as UTF-16 has; save it as UTF-8");
}

void Splitter::fail(std::size_t line, std::size_t column, std::string_view problem) const {
  throw SqlError{fmt::format("{}:{}:{}: {}", name_, line, column, problem)};
}

std::string_view Splitter::ahead(std::size_t count) {
  if (buffer_.size() - position_ < count && std::feof(file_.get()) == 0) {
    buffer_.erase(0, position_);
    position_ = 0;
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + chunk_bytes);
    buffer_.resize(kept + std::fread(buffer_.data() + kept, 1, chunk_bytes, file_.get()));
    if (std::ferror(file_.get()) != 0)
      throw SqlError{fmt::format("cannot read {}: {}", name_, std::strerror(errno))};
    // Some editors end lines with a lone carriage return.
    if (!lines_end_in_return_)
      lines_end_in_return_ =
          buffer_.find('\n') == std::string::npos && buffer_.find('\r') != std::string::npos;
    if (*lines_end_in_return_) std::ranges::replace(buffer_, '\r', '\n');
  }
  return std::string_view{buffer_}.substr(position_, count);
}

void Splitter::advance(std::size_t count, std::string* copy) {
  const std::string_view bytes = std::string_view{buffer_}.substr(position_, count);
  for (const char c : bytes) {
    if (c == '\n') {
      ++line_;
      column_ = 1;
    } else if (!is_utf8_continuation(c)) {
      ++column_;
    }
  }
  position_ += bytes.size();
  if (copy == nullptr) return;
  copy->append(bytes);
  if (copy->size() > most_statement_bytes)
    fail(line_, column_, "a statement or comment is longer than 64 MiB");
}

std::string Splitter::take_line() {
  std::string line;
  while (!ahead(1).empty() && ahead(1) != "\n") advance(1, &line);
  return line;
}

// The client takes "--comment" for a comment only before a statement. Liquibase writes it on any line.
bool Splitter::at_line_comment(bool anywhere) {
  const std::string_view next = ahead(3);
  if (next.starts_with('#')) return true;
  return next.starts_with("--") &&
         (anywhere || column_ == 1 || next.size() == 2 || static_cast<unsigned char>(next[2]) <= ' ');
}

void Splitter::take_line_comment(ScriptText& text) {
  std::string line;
  for (const char c : take_line()) {
    line += c;
    if (line.ends_with(no_break_space))
      line.replace(line.size() - no_break_space.size(), no_break_space.size(), " ");
  }
  const std::string comment{trimmed(line, "-# \t\r")};
  const std::string lower = to_lower(comment);
  if (lower.starts_with("changeset ")) {
    constexpr std::string_view label = "enddelimiter:";
    const std::size_t at = lower.find(label);
    const std::string word =
        at == std::string::npos ? "" : first_word(std::string_view{comment}.substr(at + label.size()));
    delimiter_ = trimmed(word, "\"").empty() ? ";" : trimmed(word, "\"");
  }
  for (const std::string_view mark : {"+goose ", "+migrate ", "migrate:", "!"}) {
    if (!lower.starts_with(mark)) continue;
    const std::string word = first_word(std::string_view{lower}.substr(mark.size()));
    if (word == "down" || word == "downs" || word == "up" || word == "ups") undoing_ = word[0] == 'd';
  }
  undoing_ |= lower == "//@undo";
  if (text.comments.size() < most_comments) text.comments.push_back(comment);
}

void Splitter::take_block_comment(ScriptText& text, std::string* copy) {
  const std::size_t line = line_;
  const std::size_t column = column_;
  std::string comment;
  advance(2, nullptr);
  while (ahead(2) != "*/") {
    if (ahead(1).empty()) fail(line, column, "this comment is never closed");
    advance(1, &comment);
  }
  advance(2, nullptr);
  if (copy != nullptr) *copy += "/*" + comment + "*/";
  if (text.comments.size() < most_comments) text.comments.emplace_back(trimmed(comment));
}

void Splitter::take_quoted(std::string* copy) {
  const std::size_t line = line_;
  const std::size_t column = column_;
  const char quote = buffer_[position_];
  const bool escapes =
      !session_.no_backslash_escapes && (quote == '\'' || (quote == '"' && !session_.ansi_quotes));
  advance(1, copy);
  for (;;) {
    if (ahead(2).empty()) fail(line, column, "this quotation mark is never closed");
    std::size_t end = position_;
    while (end < buffer_.size() && buffer_[end] != quote && buffer_[end] != '\\') ++end;
    if (end > position_) {
      advance(end - position_, copy);
    } else if (buffer_[end] == quote) {
      return advance(1, copy);
    } else {
      advance(escapes ? 2 : 1, copy);
    }
  }
}

bool Splitter::find_start(ScriptText& text) {
  for (;;) {
    const std::string_view next = ahead(std::max<std::size_t>(delimiter_.size(), 10));
    if (next.empty()) return false;
    if (next.starts_with("\xEF\xBB\xBF")) {
      position_ += 3;  // at the start of the file, or where two were joined
    } else if (next[0] == ' ' || (next[0] >= '\t' && next[0] <= '\r') || next[0] == ';') {
      advance(1, nullptr);
    } else if (next.starts_with(delimiter_)) {
      advance(delimiter_.size(), nullptr);
    } else if (starts_with_word(next, "DELIMITER")) {
      const std::size_t line = line_;
      delimiter_ = trimmed(first_word(take_line().substr(9)), "'\"`");
      if (delimiter_.empty() || delimiter_.size() > 64)
        fail(line, 1, "DELIMITER needs a delimiter of 1 to 64 bytes");
    } else if (next.starts_with("/*") && !next.starts_with("/*!") && !next.starts_with("/*M!")) {
      take_block_comment(text, nullptr);
    } else if (at_line_comment(true)) {
      take_line_comment(text);
    } else {
      return true;
    }
  }
}

void Splitter::take_line_break(ScriptText& text, std::string* copy) {
  do {
    advance(1, copy);
  } while (ahead(1) == " " || ahead(1) == "\t");
  const std::string_view line = ahead(20);
  const auto starts_line = [line](std::string_view phrase) { return starts_with_word(line, phrase); };
  if (text.inner_ddl_line == 0 && std::ranges::any_of(table_ddl_phrases, starts_line)) {
    text.inner_ddl_line = line_;
    text.inner_ddl_column = column_;
  }
}

void Splitter::take_body(ScriptText& text) {
  std::array<bool, 256> special{};
  for (const char c : {'\'', '"', '`', '#', '-', '/', '*', '\n', delimiter_[0]})
    special[static_cast<unsigned char>(c)] = true;
  std::string* copy = &text.sql;
  if (starts_with_word(ahead(8), "INSERT") || starts_with_word(ahead(8), "REPLACE")) {
    text.sql = "INSERT";
    copy = nullptr;
  }
  bool in_versioned_comment = false;
  for (;;) {
    std::size_t end = position_;
    while (end < buffer_.size() && !special[static_cast<unsigned char>(buffer_[end])]) ++end;
    advance(end - position_, copy);
    const std::string_view next = ahead(std::max<std::size_t>(delimiter_.size(), 4));
    if (next.empty()) return;
    if (next[0] == '\'' || next[0] == '"' || next[0] == '`') {
      take_quoted(copy);
    } else if (next[0] == '\n') {
      take_line_break(text, copy);
    } else if (next.starts_with("/*!") || next.starts_with("/*M!") ||
               (in_versioned_comment && next.starts_with("*/"))) {
      in_versioned_comment = next[0] == '/';
      advance(2, copy);
    } else if (next.starts_with("/*")) {
      take_block_comment(text, copy);
    } else if (next.starts_with(delimiter_) && !in_versioned_comment) {
      return advance(delimiter_.size(), nullptr);
    } else if (at_line_comment(false)) {
      take_line_comment(text);
    } else {
      advance(1, copy);
    }
  }
}

bool Splitter::next(ScriptText& text) {
  text.file = name_;
  for (bool wanted = false; !wanted;) {
    text.sql.clear();
    text.inner_ddl_line = 0;
    text.comments.clear();
    if (!find_start(text)) return false;
    text.line = line_;
    text.column = column_;
    text.has_own_delimiter = delimiter_ != ";";
    wanted = !undoing_;
    take_body(text);
    while (ahead(1) == " " || ahead(1) == "\t") advance(1, nullptr);
    if (at_line_comment(true)) take_line_comment(text);
  }
  return true;
}

}  // namespace rowcast::schema
