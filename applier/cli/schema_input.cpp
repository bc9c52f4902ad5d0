#include "cli/schema_input.hpp"

#include <fmt/core.h>

#include "cli/access.hpp"
#include "client/connection.hpp"
#include "schema/script.hpp"
#include "schema/server_catalog.hpp"

namespace rowcast::cli {

OptionGroup schema_options() {
  return {"SQL files",
          {
              {"database", Option::Takes::one, "NAME", "the database of SQL files that have no USE"},
              {"server-version", Option::Takes::one, "VERSION",
               "the server that SQL files are for, such as 5.7, 8.4 or mariadb-10.11 (default: as a dump's "
               "header "
               "says, else that of the log, else 8.4)"},
              {"default-charset", Option::Takes::one, "NAME",
               "the character set of tables for which SQL files give none (default: that server's)"},
          }};
}

schema::SqlSession schema_session(const Options& options) {
  schema::SqlSession session{.database = options.text("database")};
  if (options.has("server-version")) {
    const auto version = schema::parse_server_version(options.text("server-version"));
    if (!version) {
      throw Failure{fmt::format("--server-version: '{}' is not a version", options.text("server-version")),
                    "write it as 5.7, 8.0.33 or mariadb-10.11"};
    }
    session.version = *version;
    session.version_is_given = true;
  }
  if (options.has("default-charset")) {
    session.server_charset = schema::find_charset(options.text("default-charset"));
    if (session.server_charset == nullptr) {
      throw Failure{
          fmt::format("--default-charset: there is no character set '{}'", options.text("default-charset"))};
    }
  }
  return session;
}

schema::Catalog load_schema(const std::string& url_or_path, const std::string& side, const Options& options,
                            schema::ServerVersion default_version) {
  schema::SqlSession session = schema_session(options);
  if (!session.version_is_given) session.version = default_version;
  try {
    if (!client::is_url(url_or_path)) return schema::read_schema_files({url_or_path}, session);
    client::Connection server{read_endpoint(url_or_path, side, options)};
    return schema::read_catalog(server);
  } catch (const schema::SqlError& error) {
    throw Failure{error.what()};
  }
}

}  // namespace rowcast::cli
