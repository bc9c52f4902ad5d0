// Prints a catalog as the schema library reads it, for the tests that compare SQL text with servers.
//
//   print_schema SCHEMA --database NAME [--table NAME] [--server-version V] ...
//
// Each table's hidden columns follow it in a comment. Exits with 1 if a table does not read back equal.

#include <fmt/core.h>

#include "cli/schema_input.hpp"
#include "client/connection.hpp"
#include "schema/server_catalog.hpp"

namespace {

using namespace rowcast;

schema::Catalog load(const cli::Options& options) {
  const std::string& input = options.operands().at(0);
  if (!client::is_url(input)) return cli::load_schema(input, "source", options);
  client::Connection server{client::parse_url(input)};
  if (!options.has("table")) return schema::read_catalog(server, {options.required("database")});
  schema::Catalog catalog{server.version()};
  for (const std::string& name : options.all("table")) {
    if (const auto table = schema::read_table(server, {options.required("database"), name}))
      catalog.tables[table->name] = *table;
  }
  return catalog;
}

}  // namespace

int main(int count, char** words) try {
  cli::Syntax syntax{"print_schema SCHEMA", {cli::schema_options()}, true};
  syntax.groups[0].options.push_back(
      {"table", cli::Option::Takes::repeated, "NAME", "read only this table of a server"});
  const auto options = cli::Options::parse(syntax, {words + 1, words + count});
  if (!options) return 0;
  const schema::Catalog catalog = load(*options);
  for (const auto& [name, table] : catalog.tables) {
    std::vector<std::string> hidden;
    for (const schema::Column& column : table.columns) {
      if (column.implicit) hidden.push_back(column.name);
    }
    fmt::print("{}; -- hidden: {}\n\n", to_sql(table), schema::quote_names(hidden));
    schema::Catalog again;
    schema::Statement{to_sql(table), {catalog.version}}.apply(again);
    if (again.tables.at(name) != table) {
      fmt::print(stderr, "{}\nreads back as\n{}\n", to_sql(table), to_sql(again.tables.at(name)));
      return 1;
    }
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
