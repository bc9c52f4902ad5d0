#include "check/compare.hpp"

#include "schema/tokens.hpp"

namespace rowcast::check {
namespace {

// Without the parentheses, backticks and character set names that servers add.
std::vector<std::string> essential_tokens(std::string_view expression) {
  using Kind = schema::Token::Kind;
  const schema::SqlSession session;
  std::vector<std::string> words;
  for (schema::Tokens tokens{expression, session}; !tokens.at_end();) {
    if (tokens.accept_all({"!", "="})) words.insert(words.end(), {"<", ">"});
    const schema::Token token = tokens.take();
    const bool introducer = token.text.starts_with('_') && tokens.peek().kind == Kind::string;
    if (introducer || token.is_any({"(", ")"})) continue;
    words.push_back(token.is_name() ? schema::to_lower(tokens.value(token)) : std::string{token.text});
  }
  return words;
}

}  // namespace

bool same_expression(std::string_view a, std::string_view b) {
  return a == b || essential_tokens(a) == essential_tokens(b);
}

std::vector<Finding> compare_catalogs(const schema::Catalog& source, const schema::Catalog& replica,
                                      const Applier& applier) {
  std::vector<Finding> findings;
  for (const auto& [name, table] : source.tables) {
    if (schema::is_system_database(name.database)) continue;
    const std::size_t first = findings.size();
    if (const schema::Table* other = replica.find(name)) {
      TablePair pair{table, *other, applier};
      if (compare_columns(pair, findings)) find_hazards(pair, findings);
    } else {
      findings.push_back({"missing-table", Outcome::refuses, "the replica has no such table",
                          "create it on the replica before the source writes to it, and drop it there last"});
    }
    for (std::size_t i = first; i < findings.size(); ++i) findings[i].table = name;
  }
  return findings;
}

}  // namespace rowcast::check
