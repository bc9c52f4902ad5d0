#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"
#include "schema/statement.hpp"

// How commands get a schema from a server, an SQL file or a folder of them.
namespace rowcast::cli {

// --database, --server-version and --default-charset, which say what SQL files leave out.
[[nodiscard]] OptionGroup schema_options();
[[nodiscard]] schema::SqlSession schema_session(const Options& options);

// Throws Failure. Tables for which neither the files nor --database name a database are in the database "".
[[nodiscard]] schema::Catalog load_schema(const std::string& url_or_path, const std::string& side,
                                          const Options& options, schema::ServerVersion default_version = {});

}  // namespace rowcast::cli
