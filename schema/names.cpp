#include "schema/names.hpp"

#include "schema/tokens.hpp"

namespace rowcast::schema {

std::optional<TableName> owner_of(std::string_view sql, const SqlSession& session) {
  Tokens tokens{sql, session};
  const bool creates = tokens.peek().is("CREATE");
  while (!tokens.peek().is_any(
      {"TABLE", "VIEW", "SEQUENCE", "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT", "PACKAGE"})) {
    if (tokens.at_end()) return std::nullopt;
    if (tokens.take().is_any({"=", "@"})) tokens.take();  // a definer may have any name
  }
  const Token object = tokens.take();
  tokens.accept("BODY");
  if (!tokens.accept_all({"IF", "NOT", "EXISTS"})) tokens.accept_all({"IF", "EXISTS"});
  TableName name = tokens.table_name();
  if (object.is("TRIGGER") && creates) {
    while (!tokens.at_end() && !tokens.accept("ON")) tokens.take();
    name.table = tokens.table_name().table;
  } else if (!object.is_any({"TABLE", "VIEW", "SEQUENCE"})) {
    name.table.clear();
  }
  return name;
}

std::string with_databases_renamed(std::string_view sql, const SqlSession& session,
                                   const DatabaseRenames& renames) {
  const bool is_about_database = Statement{sql, session}.kind() == StatementKind::database;
  std::string renamed;
  std::size_t copied = 0;
  Token previous;
  for (Tokens tokens{sql, session}; !tokens.at_end();) {
    const Token token = tokens.take();
    const bool names_database = is_about_database ? previous.is_any({"DATABASE", "SCHEMA", "EXISTS"})
                                                  : tokens.peek().is(".") && !previous.is_any({".", "@"});
    previous = token;
    const auto found = names_database && token.is_name() ? renames.find(tokens.value(token)) : renames.end();
    if (found == renames.end()) continue;
    renamed += std::string{sql.substr(copied, token.offset - copied)} + quote_name(found->second);
    copied = token.offset + token.text.size();
  }
  return renamed + std::string{sql.substr(copied)};
}

}  // namespace rowcast::schema
